#pragma once

#include <atomic>
#include <bitset>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/ip.h"
#include "base/random.h"
#include "tests/support/dns_client.h"
#include "tools/bench/scenario.h"

namespace gslb::bench {

// What the server may believe. While it learns of a change, it may believe either side of it.
struct Belief {
  using Regions = std::bitset<64>;

  Regions usable;
  Regions unusable;
  std::set<uint32_t> ttls;

  void include(const Belief& other);
};

// Asks about 2,000 questions a second over UDP and TCP, from a thread of its own, and holds each
// reply against the client's distance to each region. It stops at the first that is wrong or lost.
class Examiner {
 public:
  Examiner(const SocketAddress& server, const Scenario& scenario,
           const std::vector<ClientSubnet>& clients, Belief first);
  ~Examiner();

  void expect(Belief belief);

  // The subnet of some client whose nearest region this is.
  [[nodiscard]] const std::string& neighbour_of(int region) const;
  [[nodiscard]] uint64_t right_answers() const { return right_answers_; }
  // Empty while there has been none.
  [[nodiscard]] std::string mistake() const;

 private:
  struct Client {
    std::string subnet;
    std::vector<int> ranking;  // Regions, the nearest first.
  };
  struct Item {
    const Client* client;
    int service;  // One past the last stands for a name that does not exist.
  };

  void run();
  void examine(test::Over transport, int count);
  [[nodiscard]] bool is_right(const Item& item, const test::DnsReply& reply,
                              const Belief& belief) const;

  const std::string server_;
  const int services_;
  std::vector<Client> clients_;
  Random random_{4};

  mutable std::mutex mutex_;
  Belief latest_;
  Belief since_asking_;  // Every belief that has held while the present questions were out.
  std::string mistake_;

  std::atomic<uint64_t> right_answers_ = 0;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace gslb::bench
