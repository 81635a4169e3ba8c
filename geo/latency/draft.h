#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "geo/latency/estimator.h"

namespace gslb::geo {

// What one build has decided so far for each country, block and subnet, in the estimator's order.
class MapDraft {
 public:
  struct Group {
    MapClients clients;
    Country country;
    MapLevel level;
    bool is_measured;
    bool is_admitted = false;  // It is to be served what has passed the hold.
    uint32_t row;              // Of a subnet, in the table.
    float traffic = 0;         // Of a subnet.
    // What the held first choice saves, in milliseconds, against the one served and the nearest.
    float gain_by_moving = 0;
    float gain_over_distance = 0;
  };

  // `ranked` is the length of every order that is not empty.
  explicit MapDraft(size_t ranked) : ranked_(ranked) {}

  void add(const Group& group, std::span<const RegionId> by_distance,
           std::span<const RegionId> served, std::span<const RegionId> held) {
    groups.push_back(group);
    if (groups.size() % kGroupsAChunk == 1) {
      chunks_.emplace_back().reserve(kGroupsAChunk * kOrdersAGroup * ranked_);
    }
    std::vector<RegionId>& chunk = chunks_.back();
    for (const std::span<const RegionId> order : {by_distance, served, held}) {
      chunk.insert(chunk.end(), order.begin(), order.end());
      chunk.insert(chunk.end(), ranked_ - order.size(), kNoOrder);
    }
  }

  [[nodiscard]] std::span<const RegionId> by_distance(size_t at) const { return order(at, 0); }
  // By the previous map.
  [[nodiscard]] std::span<const RegionId> served(size_t at) const { return order(at, 1); }
  // What has passed the hold.
  [[nodiscard]] std::span<const RegionId> held(size_t at) const { return order(at, 2); }

  std::deque<Group> groups;
  std::map<size_t, Evidence> evidence;            // Of the countries and blocks that are measured.
  std::map<size_t, std::vector<uint8_t>> waited;  // Of the groups that want a change.

 private:
  static constexpr size_t kGroupsAChunk = 1024;
  static constexpr size_t kOrdersAGroup = 3;
  static constexpr RegionId kNoOrder = UINT16_MAX;

  [[nodiscard]] std::span<const RegionId> order(size_t at, size_t kind) const {
    const auto found = std::span(chunks_[at / kGroupsAChunk])
                           .subspan((at % kGroupsAChunk * kOrdersAGroup + kind) * ranked_, ranked_);
    return found.empty() || found.front() == kNoOrder ? found.first(0) : found;
  }

  size_t ranked_;
  std::vector<std::vector<RegionId>> chunks_;
};

// Whether two orders begin with different regions.
inline bool first_choice_differs(std::span<const RegionId> a, std::span<const RegionId> b) {
  return a.empty() || b.empty() ? a.size() != b.size() : a.front() != b.front();
}

// Admits the subnets with the most to gain, until they have `most_moved` of the traffic, and each
// block and country once half of what is to move there has moved. One subnet can always move.
void admit_moves(MapDraft& draft, double most_moved);

LatencyReport report_on(const MapDraft& draft, const SampleTable& samples, Time now);

}  // namespace gslb::geo
