#include "probes/health/schedule.h"

namespace gslb::probes {

void Schedule::set(CheckId id, Time at) {
  remove(id);
  by_check_.emplace(id, at);
  by_time_.emplace(at, id);
}

std::optional<Time> Schedule::remove(CheckId id) {
  const auto removed = by_check_.extract(id);
  if (!removed) return std::nullopt;
  by_time_.erase({removed.mapped(), id});
  return removed.mapped();
}

std::optional<std::pair<Time, CheckId>> Schedule::pop_due(Time now) {
  if (by_time_.empty() || earliest() > now) return std::nullopt;
  const std::pair<Time, CheckId> due = *by_time_.begin();
  remove(due.second);
  return due;
}

Time Schedule::earliest() const { return by_time_.empty() ? kNever : by_time_.begin()->first; }

Time next_slot(Time after, Duration interval, double phase) {
  const Duration offset = from_seconds(to_seconds(interval) * phase);
  const Duration into_slot = (after.time_since_epoch() + interval - offset) % interval;
  return after + interval - into_slot;
}

}  // namespace gslb::probes
