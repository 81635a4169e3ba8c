#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/steering/reach.h"
#include "server/steering/region_load.h"

namespace gslb::steering {

// A region stops taking guests this far below where it starts to shed its own clients, so that no
// two regions trade clients.
inline constexpr double kMarginOverLevel = 1.03;

// What the configuration and the services say of a region.
struct RegionFacts {
  double capacity = 1;
  std::optional<double> target;  // Absent without a feed.
  Duration ttl{};                // Behind its median cached answer.
  Priorities priorities;
  geo::RegionId group = 0;  // Equal for regions that share services, directly or through a third.
  std::vector<geo::RegionId> reach;  // Where its clients can be sent now, nearest first.
};

// Judges, for one moment, how much the regions can take from each other. Amounts are in units of
// capacity.
class RoomSurvey {
 public:
  // Both are by RegionId, and must outlive this.
  RoomSurvey(std::span<const RegionFacts> facts, std::span<const RegionLoad> loads);

  // The utilization to which it should shed, given the room that others have.
  [[nodiscard]] double target(geo::RegionId id, ClientKind kind) const;
  [[nodiscard]] Door door(geo::RegionId id, ClientKind kind) const;
  // Its welcome as it should be after a reading of its own.
  [[nodiscard]] Welcome welcome(geo::RegionId id, ClientKind kind,
                                const LoadReading& reading) const;

  // From 0 to 1: how much of its part of a lost region's clients it should be given.
  [[nodiscard]] double roominess(geo::RegionId id) const;
  // From 0 to 1: how many of those it can take now. The others go to their next nearest.
  [[nodiscard]] double uptake(geo::RegionId id) const;
  // Whether the next nearest region could not take all of its load.
  [[nodiscard]] bool would_swamp_its_neighbour(geo::RegionId id) const;
  // Whether all the others together could not, with that of any that were lost just before.
  [[nodiscard]] bool would_swamp_all(geo::RegionId id, Time now) const;
  // Whether a region that it could relieve is over capacity, or may be for all that its feed shows.
  [[nodiscard]] bool is_needed_at_once(geo::RegionId id) const;
  // Whether the next nearest region that takes resolvers could bear a large one of its own.
  [[nodiscard]] bool could_place_a_lump(geo::RegionId id) const;
  // Whether the feed of a region in its reach is wrong or has fallen silent.
  [[nodiscard]] bool is_blind(geo::RegionId id) const;
  // Whether one is so late that a move would be over before it showed.
  [[nodiscard]] bool sees_too_late(geo::RegionId id) const;

  // These three are of its group. A cascade is two regions that have lately been swamped.
  [[nodiscard]] bool group_is_out(geo::RegionId id) const;
  [[nodiscard]] bool is_near_a_swamping(geo::RegionId id) const;
  [[nodiscard]] bool is_in_cascade(geo::RegionId id) const;
  // Whether it is part of one, and the clients for whom none has room are placed as the excess.
  [[nodiscard]] bool is_contained(geo::RegionId id) const;
  // Whether it can bear that excess or, if it is down, is at least seen to receive it.
  [[nodiscard]] bool takes_excess(geo::RegionId id) const;

  [[nodiscard]] Landing landing(geo::RegionId id, ClientKind kind) const;
  // Whether it and every region in its reach are.
  [[nodiscard]] bool all_above(geo::RegionId id, double utilization) const;
  // Whether all the traffic that there is could not make it so busy.
  [[nodiscard]] bool is_incredible(geo::RegionId id, double utilization) const;
  // Whether it reports next to nothing, though it is first in line for much of another's load.
  [[nodiscard]] bool ignores_its_guests(geo::RegionId id) const;

 private:
  // Load that regions turn away: as they are answering now, and as caches hold it.
  struct Overflow {
    double asked = 0;
    double held = 0;
  };

  // Null unless it is live, with a feed that is reporting and believed.
  [[nodiscard]] const Gauge* gauge(geo::RegionId id) const;
  [[nodiscard]] bool is_unknown(geo::RegionId id) const;
  [[nodiscard]] bool seems_empty(geo::RegionId id) const;
  template <typename Test>
  [[nodiscard]] int count_in_group(geo::RegionId id, Test test) const;
  [[nodiscard]] bool group_is_whole(geo::RegionId id) const;
  [[nodiscard]] double lost_load(geo::RegionId id) const;
  [[nodiscard]] double aim(geo::RegionId id, ClientKind kind) const;
  [[nodiscard]] double asked_level(geo::RegionId id) const;
  [[nodiscard]] double find_level(geo::RegionId id) const;
  [[nodiscard]] Overflow overflow(geo::RegionId id, ClientKind kind) const;
  [[nodiscard]] double limit(geo::RegionId id, ClientKind kind) const;
  [[nodiscard]] double room(geo::RegionId id, ClientKind kind) const;
  [[nodiscard]] double guest_share(geo::RegionId id, ClientKind kind) const;
  [[nodiscard]] double blind_allowance(geo::RegionId id, ClientKind kind) const;

  // What the regions that can reach one ask of it.
  struct Demands {
    bool any = false;
    bool swamped = false;  // One of them is.
    double level = 0;
    ByClientKind<Overflow> overflow;
  };

  std::span<const RegionFacts> facts_;
  std::span<const RegionLoad> loads_;
  std::vector<double> levels_;  // To which each would have the regions in its reach filled.
  std::vector<Demands> demands_;
};

}  // namespace gslb::steering
