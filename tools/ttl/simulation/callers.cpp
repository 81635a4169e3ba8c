#include "tools/ttl/simulation/callers.h"

#include <algorithm>
#include <cmath>

namespace gslb::ttl {
namespace {

constexpr double kTrialShare = 0.05;
constexpr double kNegligibleRate = 1e-12;

}  // namespace

double attempts_per_request(const RetrySettings& retries) {
  return std::pow(retries.attempts, retries.tiers);
}

double Circuit::passes(Time now) const {
  if (now < open_until_) return 0;
  return on_trial_ ? kTrialShare : 1;
}

void Circuit::observe(const CircuitSettings& settings, double sent, double failed, Time now) {
  if (sent_ == 0) window_start_ = now;
  sent_ += sent;
  failed_ += failed;
  if (now - window_start_ < settings.window) return;
  on_trial_ = failed_ >= settings.threshold * sent_;
  if (on_trial_) open_until_ = now + settings.cooldown;
  sent_ = failed_ = 0;
}

double Callers::send(double new_requests, Time now) {
  double retries = 0;
  for (Cohort& cohort : std::span(cohorts_).subspan(1)) {
    if (cohort.changes.empty()) continue;
    cohort.due = cohort.changes.size() == 1 ? 0 : std::max(0.0, cohort.due + cohort.changes[0]);
    cohort.changes.pop_front();
    retries += cohort.due;
  }
  const double allowed =
      settings_.budget ? std::min(retries, *settings_.budget * new_requests) : retries;
  const double passes = circuit_.passes(now);

  for (Cohort& cohort : cohorts_) {
    cohort.sending = retries > 0 ? passes * cohort.due * allowed / retries : 0;
  }
  cohorts_.front().sending = passes * new_requests;
  sent_ = passes * (new_requests + allowed);
  withheld_ = new_requests + retries - sent_;
  return sent_;
}

double Callers::settle(Fate fate, Time now) {
  if (settings_.breaker) circuit_.observe(*settings_.breaker, sent_, sent_ * fate.failed(), now);
  double lost = withheld_;
  if (fate.failed() == 0) return lost;

  const auto most = static_cast<size_t>(attempts_per_request(settings_));
  for (size_t failures = cohorts_.size(); failures > 0; --failures) {
    const double sent = cohorts_[failures - 1].sending;
    if (failures == most) {
      lost += sent * fate.failed();
    } else {
      retry(failures, sent * fate.rejected, step_);
      retry(failures, sent * fate.timed_out, settings_.timeout);
    }
  }
  return lost;
}

void Callers::retry(size_t failures, double requests, Duration failed_after) {
  if (requests < kNegligibleRate) return;
  const Duration latest = std::max(failed_after, step_) + backoff_after(failures);
  const auto end = static_cast<size_t>(latest / step_);
  const size_t begin = (settings_.jitter ? std::max<size_t>(failed_after / step_, 1) : end) - 1;

  if (cohorts_.size() == failures) cohorts_.emplace_back();
  std::deque<double>& changes = cohorts_[failures].changes;
  if (changes.size() <= end) changes.resize(end + 1);
  const double in_each_step = requests / static_cast<double>(end - begin);
  changes[begin] += in_each_step;
  changes[end] -= in_each_step;
}

// Written in base `attempts`, the count of failures has a digit for each tier. The tier that
// retries is the innermost with attempts left: the last digit that is not zero.
Duration Callers::backoff_after(size_t failures) const {
  while (failures % settings_.attempts == 0) failures /= settings_.attempts;
  const int doublings = static_cast<int>(failures % settings_.attempts) - 1;
  return from_seconds(std::min(std::ldexp(to_seconds(settings_.backoff), doublings),
                               to_seconds(settings_.max_backoff)));
}

}  // namespace gslb::ttl
