#include "probes/client/stall_meter.h"

#include <algorithm>

namespace gslb::probes {
namespace {

constexpr Duration kBeat = 10ms;
constexpr Duration kTimerSlack = 5ms;

}  // namespace

StallMeter::StallMeter(Loop& loop) : timer_(loop, [this] { beat(); }) {}

void StallMeter::watch_until(Time until) {
  until_ = std::max(until_, until);
  if (next_beat_ == kNever) beat();
}

Duration StallMeter::total(Time now) const {
  return now - kTimerSlack > next_beat_ ? total_ + (now - next_beat_) : total_;
}

void StallMeter::beat() {
  const Time now = steady_now();
  total_ = total(now);
  next_beat_ = now < until_ ? now + kBeat : kNever;
  if (next_beat_ != kNever) timer_.start(kBeat);
}

}  // namespace gslb::probes
