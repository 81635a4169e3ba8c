#include "server/fleet/clocks.h"

#include <algorithm>

#include "base/clock.h"
#include "server/fleet/keys.h"

namespace gslb::fleet {
namespace {

// One write then answers all the nodes that join together.
constexpr Duration kClockReplyDelay = 200ms;

}  // namespace

void FleetClocks::join(std::span<const EtcdEntry> listing) {
  store::ClockSkews known = std::exchange(leads_, {});
  for (const EtcdEntry& entry : listing) {
    const auto node = name_in(kClockKeys, entry.key);
    if (node && node != node_) leads_[*node] = known[*node];
  }
  due_at_ = {};
  asking_ = true;
}

void FleetClocks::follow(std::span<const EtcdEntry> changes, Time now) {
  for (const EtcdEntry& entry : changes) {
    const auto node = name_in(kClockKeys, entry.key);
    if (!node) continue;
    const Result<ClockRecord> record = decode_clock(entry.value.value_or(""));
    if (node == node_) {
      if (!entry.value) due_at_ = {};
    } else if (!record) {
      leads_.erase(*node);
    } else {
      leads_[*node] = record->time - now;
      if (record->asking) due_at_ = std::min(due_at_, now + kClockReplyDelay);
    }
  }
}

void FleetClocks::add_write(EtcdWrites& writes, Time now, Duration step) {
  if (now < due_at_) return;
  const ClockRecord record{to_wall(now, step), std::exchange(asking_, false)};
  writes[key_in(kClockKeys, node_)] = {encode_clock(record), true};
  due_at_ = now + kPeriod;
}

store::ClockSkews FleetClocks::skews(Duration step) const {
  store::ClockSkews skews = leads_;
  for (auto& [node, skew] : skews) {
    if (skew) *skew -= step;
  }
  return skews;
}

}  // namespace gslb::fleet
