#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/steering/health_record.h"

namespace gslb::steering {

enum class Vote : uint8_t {
  kAbstain,
  kUp,
  kWavering,  // It counts as up, and asks the others to look for themselves.
  kDown,
};

struct Tally {
  int up = 0;
  int wavering = 0;  // Of those up.
  int down = 0;

  void add(Vote vote, int times = 1);
  [[nodiscard]] int total() const { return up + down; }
  [[nodiscard]] int alarms() const { return wavering + down; }

  bool operator==(const Tally&) const = default;
};

// Down if more than `down_share` of the votes say so, up if fewer do, and otherwise `own`.
Condition verdict(Condition own, const Tally& votes, double down_share);

// As in "2 of 3 nodes say so".
std::string describe_majority(Condition verdict, const Tally& votes);
// Why an endpoint is not as this node's own probes find it. `cause` is why those fail, if they do.
std::string describe_outvoting(std::string_view cause, Condition verdict, const Tally& votes);

}  // namespace gslb::steering
