#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/random.h"
#include "server/steering/table.h"
#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// Everything between the nameserver and a request. Each stream of traffic has a resolver's cache,
// a client's cache and a connection, which renew in turn, each to a phase of its own.
class Caches {
 public:
  // Whether a region resets the connections of a service.
  using Resets = std::function<bool(model::ServiceId, geo::RegionId)>;

  // Every cache starts with the answer of `table`, at a random point in its life.
  Caches(const Scenario& scenario, const geo::Atlas& atlas, const steering::Table& table,
         Resets resets);

  // Renews whatever is due in that step. Steps must come in order.
  void advance(size_t step, const steering::Table& table);

  // Of the population's traffic. What no region has was given SERVFAIL or a fallback address.
  [[nodiscard]] double share(size_t population, geo::RegionId region) const;
  // While this count stands, so does every share.
  [[nodiscard]] uint64_t moves() const { return moves_; }
  // By ServiceId, since the start.
  [[nodiscard]] const std::vector<uint64_t>& queries() const { return queries_; }

 private:
  // The streams of one class of one population.
  struct Group {
    size_t population;
    model::ServiceId service;
    Family family;
    const ClientClass* clients;
    double share_of_stream;
    std::vector<uint32_t> streams_at;  // By RegionId, and last those that go to none.
  };

  struct Stream {
    Duration expires{};
    uint32_t group = 0;
    uint32_t cache = 0;  // Within its population.
    geo::RegionId resolved = 0;
    geo::RegionId known = 0;
    geo::RegionId connected = 0;
  };

  enum class Stage : uint8_t { kResolver, kClient, kConnection };
  struct Renewal {
    uint32_t stream;
    Stage stage;
  };

  void add_population(size_t id, const steering::Table& table);
  void add_stream(uint32_t cache, const steering::Table& table);
  // Stores the table's answer, and returns how long the resolver would keep it.
  Duration ask(Stream& stream, const steering::Table& table);
  void renew_resolver(uint32_t id, const steering::Table& table);
  void renew_client(uint32_t id);
  void renew_connection(uint32_t id);
  void schedule(Duration at, Renewal renewal);
  void schedule_periodic(Duration period, Renewal renewal);
  Duration random_wait(double mean_seconds);

  const Scenario& scenario_;
  const geo::Atlas& atlas_;
  Resets resets_;
  Random random_;
  Duration now_{};
  uint64_t asked_ = 0;
  uint64_t moves_ = 0;
  std::vector<Group> groups_;
  std::vector<size_t> first_group_;  // By population, and one past the last.
  std::vector<Stream> streams_;
  std::vector<std::vector<Renewal>> calendar_;  // By step.
  std::vector<uint64_t> queries_;
};

}  // namespace gslb::ttl
