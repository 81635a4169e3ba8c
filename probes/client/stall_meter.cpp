#include "probes/client/stall_meter.h"

#include <algorithm>

namespace gslb::probes {
namespace {

constexpr Duration kBeat = 10ms;
constexpr Duration kTimerSlack = 5ms;

// A stall delays an exchange only while it is our turn to act. Even one with a lookup and a TLS
// handshake has fewer turns than this.
constexpr int kMostStallsThatDelay = 16;

}  // namespace

StallMeter::StallMeter(Loop& loop) : timer_(loop, [this] { beat(); }) {}

StallMeter::Wait StallMeter::begin(Duration timeout) {
  const Time now = steady_now();
  if (timeout > Duration{}) watch_until(now + 2 * timeout);
  return {now, timeout, total_ + unrecorded(now)};
}

Duration StallMeter::extend(const Wait& wait) {
  const Duration worst = longest(wait);
  if (worst > wait.timeout) return {};
  const Time deadline =
      wait.started_at + wait.timeout + std::min(total(wait), kMostStallsThatDelay * worst);
  watch_until(deadline + wait.timeout);
  return std::max(deadline - steady_now(), Duration{});
}

Duration StallMeter::total(const Wait& wait) const {
  return total_ + unrecorded(steady_now()) - wait.stalls_before;
}

Duration StallMeter::longest(const Wait& wait) const {
  const Time now = steady_now();
  Duration worst = std::min(unrecorded(now), now - wait.started_at);
  for (auto peak = peaks_.rbegin(); peak != peaks_.rend() && peak->ended_at > wait.started_at;
       ++peak) {
    worst = std::max(worst, std::min(peak->length, peak->ended_at - wait.started_at));
  }
  return worst;
}

void StallMeter::watch_until(Time until) {
  until_ = std::max(until_, until);
  if (next_beat_ == kNever) beat();
}

Duration StallMeter::unrecorded(Time now) const {
  return now - kTimerSlack > next_beat_ ? now - next_beat_ : Duration{};
}

void StallMeter::beat() {
  const Time now = steady_now();
  if (const Duration length = unrecorded(now); length > Duration{}) {
    total_ += length;
    while (!peaks_.empty() && peaks_.back().length <= length) peaks_.pop_back();
    peaks_.push_back({now, length});
  }
  next_beat_ = now < until_ ? now + kBeat : kNever;
  if (next_beat_ != kNever) timer_.start(kBeat);
}

}  // namespace gslb::probes
