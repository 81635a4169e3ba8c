#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/steering/reach.h"
#include "server/steering/region_load.h"

namespace gslb {

// A region stops taking guests this far below where it starts to shed its own clients, so that no
// two regions trade clients.
inline constexpr double kMarginOverLevel = 1.03;

// What the configuration and the services say of a region.
struct RegionFacts {
  double capacity = 1;
  std::optional<double> target;  // Absent without a feed.
  Duration ttl{};                // Behind its median cached answer.
  Priorities priorities;
  RegionId group = 0;  // Equal for regions that share services, directly or through a third.
  std::vector<RegionId> reach;  // Where its clients can be sent now, nearest first.
};

// Judges, for one moment, how much the regions can take from each other. Amounts are in units of
// capacity.
class RoomSurvey {
 public:
  // Both are by RegionId, and must outlive this.
  RoomSurvey(std::span<const RegionFacts> facts, std::span<const RegionLoad> loads);

  // The utilization to which it should shed, given the room that others have.
  [[nodiscard]] double target(RegionId id, ClientKind kind) const;
  [[nodiscard]] Door door(RegionId id, ClientKind kind) const;
  // Its welcome as it should be after a reading of its own.
  [[nodiscard]] Welcome welcome(RegionId id, ClientKind kind, const LoadReading& reading) const;

  // From 0 to 1: how much of its part of a lost region's clients it should be given.
  [[nodiscard]] double roominess(RegionId id) const;
  // Whether the next nearest region could not take all of its load.
  [[nodiscard]] bool would_swamp_its_neighbour(RegionId id) const;
  // Whether all the others together could not, with that of any that were lost just before.
  [[nodiscard]] bool would_swamp_all(RegionId id, Time now) const;
  // Whether a region that it could relieve is over capacity.
  [[nodiscard]] bool is_needed_at_once(RegionId id) const;

  [[nodiscard]] Landing landing(RegionId id, ClientKind kind) const;
  // Whether it and every region in its reach are.
  [[nodiscard]] bool all_above(RegionId id, double utilization) const;
  // Whether all the traffic that there is could not make it so busy.
  [[nodiscard]] bool is_incredible(RegionId id, double utilization) const;
  // Whether it reports next to nothing, though it is first in line for much of another's load.
  [[nodiscard]] bool ignores_its_guests(RegionId id) const;

 private:
  // Load that regions turn away: as they are answering now, and as caches hold it.
  struct Overflow {
    double asked = 0;
    double held = 0;
  };

  // Null unless it is live, with a feed that is reporting and believed.
  [[nodiscard]] const Gauge* gauge(RegionId id) const;
  [[nodiscard]] bool is_unknown(RegionId id) const;
  [[nodiscard]] bool seems_empty(RegionId id) const;
  [[nodiscard]] double lost_load(RegionId id) const;
  [[nodiscard]] double aim(RegionId id, ClientKind kind) const;
  [[nodiscard]] double asked_level(RegionId id) const;
  [[nodiscard]] double find_level(RegionId id) const;
  [[nodiscard]] Overflow overflow(RegionId id, ClientKind kind) const;
  [[nodiscard]] double limit(RegionId id, ClientKind kind) const;
  [[nodiscard]] double room(RegionId id, ClientKind kind) const;
  [[nodiscard]] double guest_share(RegionId id, ClientKind kind) const;
  [[nodiscard]] double blind_allowance(RegionId id, ClientKind kind) const;

  // What the regions that can reach one ask of it.
  struct Demands {
    bool any = false;
    bool urgent = false;  // One of them has been over capacity.
    double level = 0;
    ByClientKind<Overflow> overflow;
  };

  std::span<const RegionFacts> facts_;
  std::span<const RegionLoad> loads_;
  std::vector<double> levels_;  // To which each would have the regions in its reach filled.
  std::vector<Demands> demands_;
};

}  // namespace gslb
