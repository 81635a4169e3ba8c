#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/random.h"
#include "geo/latency/builder.h"
#include "tools/latency_eval/paths.h"

namespace gslb::latency_eval {

inline constexpr Time kStart{std::chrono::days(20'000)};

// The sites PROVIDER-CITY.
struct RegionSet {
  std::string_view provider;
  std::string_view cities;

  [[nodiscard]] std::vector<std::string> names() const;
};

enum class Database : uint8_t { kCountry, kCity };

// By RegionId: the milliseconds of one page view.
using View = std::vector<double>;

// Each anchor is one /20, of which `subnets_a_block` /24s are in use and share its paths. Clients
// are located by a real database, and steered by a real atlas.
class World {
 public:
  // `paths` must have every site of the set.
  World(const Paths& paths, const RegionSet& set, size_t subnets_a_block, Database database);

  [[nodiscard]] size_t subnets() const { return paths_.size() * subnets_a_block_; }
  [[nodiscard]] size_t block_of(size_t subnet) const { return subnet / subnets_a_block_; }
  [[nodiscard]] IpAddress address_of(size_t subnet) const;
  [[nodiscard]] const std::vector<double>& paths_of(size_t subnet) const {
    return paths_[block_of(subnet)];
  }
  [[nodiscard]] geo::RegionId best_for(size_t subnet) const;
  [[nodiscard]] double regret(size_t subnet, geo::RegionId region) const {
    return paths_of(subnet)[region] - paths_of(subnet)[best_for(subnet)];
  }
  void slow_down(geo::RegionId region, double ms);

  // The paths, and the delay of access, jitter, queues and lost packets.
  [[nodiscard]] View draw_view(size_t subnet, double access_ms, Random& random) const;
  // It claims 1 ms for the worst region, and 900 for the rest.
  [[nodiscard]] View forge_view(size_t subnet) const;

  [[nodiscard]] geo::SampleTable empty_table() const;
  // A region with a negative value is left out.
  void report(geo::SampleTable& table, size_t subnet, const View& view, Time time) const;
  [[nodiscard]] const geo::Geography& geography() const { return geography_; }

  void serve(std::shared_ptr<const geo::LatencyMap> map);
  [[nodiscard]] std::span<const geo::RegionId> ranking(size_t subnet) const;
  // What it would have without an entry of its own. A map must be served.
  [[nodiscard]] std::vector<geo::RegionId> ranking_of_block(size_t subnet) const;

 private:
  size_t subnets_a_block_;
  std::vector<std::vector<double>> paths_;  // By block, and then by RegionId.
  geo::Geography geography_;
  std::shared_ptr<const geo::Atlas> atlas_;
};

// Of a subnet's typical user.
double draw_access_ms(Random& random);

}  // namespace gslb::latency_eval
