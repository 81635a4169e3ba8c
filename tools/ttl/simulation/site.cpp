#include "tools/ttl/simulation/site.h"

#include <algorithm>

namespace gslb::ttl {
namespace {

constexpr double kColdCapacity = 0.25;

}  // namespace

Fate Site::serve(double arrivals, Duration timeout, Time now, Duration step) {
  last_capacity_ = capacity(now);
  utilization_ = load_of(arrivals);
  const bool overloaded = settings_.collapse && utilization_ > settings_.collapse->above;
  overloaded_for_ = overloaded ? overloaded_for_ + step : Duration{};

  const double arrived = arrivals * to_seconds(step);
  const Duration working = step - std::clamp(paused_until_ - now, Duration{}, step);
  const double served = std::min(backlog_ + arrived, capacity(now) * to_seconds(working));
  const double unserved = backlog_ + arrived - served;
  backlog_ = std::min(unserved, capacity(now) * to_seconds(settings_.queue));

  const double rejected = arrived > 0 ? std::min(1.0, (unserved - backlog_) / arrived) : 0;
  const bool in_time = wait(now + step) <= timeout;
  if (arrived > 0) queue_.push_back({arrived * (1 - rejected), in_time});
  goodput_ = finish(served) / to_seconds(step);
  if (backlog_ == 0) queue_.clear();  // Of what rounding has left.
  return {rejected, in_time ? 0 : 1 - rejected};
}

double Site::finish(double requests) {
  double in_time = 0;
  while (requests > 0 && !queue_.empty()) {
    Batch& head = queue_.front();
    const double taken = std::min(head.requests, requests);
    if (head.in_time) in_time += taken;
    requests -= taken;
    head.requests -= taken;
    if (head.requests == 0) queue_.pop_front();
  }
  return in_time;
}

void Site::restart(Duration warm_up, Time now) {
  warmth_ = {now, warm_up, kColdCapacity, 1};
  queue_.clear();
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
