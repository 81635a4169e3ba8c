#pragma once

#include <atomic>
#include <bitset>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "tests/support/dns_client.h"
#include "tools/bench/scenario.h"
#include "tools/bench/soak/repeater.h"
#include "tools/bench/soak/zone_keys.h"

namespace gslb::bench {

// A query that has no reply for this long is lost.
inline constexpr Duration kLostAfter = 10s;

// What a server may believe. While it learns of a change, it may believe either side of it.
struct Belief {
  using Regions = std::bitset<64>;

  Regions usable;
  Regions unusable;
  std::set<uint32_t> ttls;
  // If so it may close a TCP connection, whose unanswered queries must then be sent again.
  bool being_replaced = false;

  void include(const Belief& other);
};

// Asks the servers about 2,000 questions a second over UDP and TCP, from a thread of its own, and
// holds each reply against the client's distance to each region.
class Examiner {
 public:
  Examiner(std::vector<std::string> servers, const ZoneKeys& keys, const Scenario& scenario,
           const std::vector<ClientSubnet>& clients, Belief first);

  void expect(Belief belief);
  // Throws if an answer has been wrong or lost.
  void check() { asking_.check(); }

  // The subnet of some client whose nearest region this is.
  [[nodiscard]] const std::string& neighbour_of(int region) const;
  [[nodiscard]] uint64_t right_answers() const { return right_answers_; }

 private:
  struct Client {
    std::string subnet;
    std::vector<int> ranking;  // Regions, the nearest first.
  };
  struct Item {
    const Client* client;
    int service;  // One past the last stands for a name that does not exist.
    bool is_signed;
  };

  static std::vector<Client> rank_regions(const Scenario& scenario,
                                          const std::vector<ClientSubnet>& clients);
  void ask_next_server();
  [[nodiscard]] std::vector<Item> draw(int count);
  // False if a reply did not come.
  bool examine(const std::string& server, test::Over transport, const std::vector<Item>& items);
  [[nodiscard]] bool is_right(const Item& item, const test::DnsReply& reply) const;
  [[nodiscard]] Belief since_asking() const;

  const std::vector<std::string> servers_;
  const ZoneKeys& keys_;
  const int services_;
  const std::vector<Client> clients_;
  Random random_{4};
  size_t turns_ = 0;

  mutable std::mutex mutex_;
  Belief latest_;
  Belief since_asking_;  // Every belief that has held while the present questions were out.

  std::atomic<uint64_t> right_answers_ = 0;
  Repeater asking_{[this] { ask_next_server(); }};
};

}  // namespace gslb::bench
