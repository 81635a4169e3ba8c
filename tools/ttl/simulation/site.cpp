#include "tools/ttl/simulation/site.h"

#include <algorithm>

namespace gslb::ttl {
namespace {

constexpr double kColdCapacity = 0.25;

}  // namespace

Fate Site::serve(double arrivals, Duration timeout, Time now, Duration step) {
  utilization_ = arrivals / capacity(now);
  const bool overloaded = settings_.collapse && utilization_ > settings_.collapse->above;
  overloaded_for_ = overloaded ? overloaded_for_ + step : Duration{};

  const double arrived = arrivals * to_seconds(step);
  const Duration working = step - std::clamp(paused_until_ - now, Duration{}, step);
  const double unserved = std::max(0.0, backlog_ + arrived - capacity(now) * to_seconds(working));
  backlog_ = std::min(unserved, capacity(now) * to_seconds(settings_.queue));

  const double rejected = arrived > 0 ? std::min(1.0, (unserved - backlog_) / arrived) : 0;
  return {rejected, wait(now + step) > timeout ? 1 - rejected : 0};
}

void Site::restart(Duration warm_up, Time now) {
  warmth_ = {now, warm_up, kColdCapacity, 1};
  backlog_ = 0;
  overloaded_for_ = {};
}

Duration Site::wait(Time now) const {
  return std::max(paused_until_ - now, Duration{}) + from_seconds(backlog_ / capacity(now));
}

bool Site::collapses() const {
  return settings_.collapse && overloaded_for_ > settings_.collapse->after;
}

}  // namespace gslb::ttl
