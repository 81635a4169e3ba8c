#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/time.h"
#include "probes/reports.h"

namespace gslb::probes {

// At most one time for each check, earliest first. Every operation is O(log n).
class Schedule {
 public:
  void set(CheckId id, Time at);
  // Returns the time that the check had, if any.
  std::optional<Time> remove(CheckId id);
  // Removes the earliest check, if its time has come.
  std::optional<std::pair<Time, CheckId>> pop_due(Time now);
  // kNever when empty.
  [[nodiscard]] Time earliest() const;

 private:
  std::set<std::pair<Time, CheckId>> by_time_;
  std::unordered_map<CheckId, Time> by_check_;
};

// The first time later than `after` that lies a fraction `phase` of the way through an interval.
// Keeping to these slots stops checks from bunching up after a pause or an outage.
Time next_slot(Time after, Duration interval, double phase);

}  // namespace gslb::probes
