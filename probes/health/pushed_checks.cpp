#include "probes/health/pushed_checks.h"

#include <fmt/format.h>

#include <algorithm>

namespace gslb::probes {

void PushedChecks::take(const std::string& name, PushedReport report) {
  PushedReport& latest = reports_[name];
  if (report.at >= latest.at) latest = std::move(report);
}

void PushedChecks::set_cut_off(bool cut_off, Time now) {
  in_touch_since_ = cut_off ? kNever : std::min(in_touch_since_, now);
}

ProbeResult PushedChecks::answer(const ProbeOrder& order, Time now) {
  const std::string& name = order.check->probe.request.name;
  const Duration expires = order.check->probe.request.expires;
  Time listening_since = first_ordered_[name].try_emplace(order.id, now).first->second;

  const auto found = reports_.find(name);
  const PushedReport* report = found == reports_.end() ? nullptr : &found->second;
  if (report != nullptr && !report->healthy) {
    const std::string why = report->reason.empty() ? "" : ": " + report->reason;
    return {order.id, Verdict::kFailed, fmt::format("check {} is unhealthy{}", name, why)};
  }
  if (report != nullptr && now < report->at + expires) return {order.id, Verdict::kPassed};

  if (report == nullptr || report->relayed) {
    listening_since = std::max(listening_since, in_touch_since_);
  }
  if (listening_since == kNever) {
    return {order.id, Verdict::kInconclusive,
            fmt::format("reports of check {} cannot reach this node without etcd", name)};
  }
  if (now < listening_since + expires) {
    return {order.id, Verdict::kInconclusive, fmt::format("check {} has yet to report", name)};
  }
  return {order.id, Verdict::kFailed,
          fmt::format("check {} has not reported for {}", name, format_duration(expires))};
}

bool PushedChecks::is_wanted(std::string_view name, const InUse& in_use) const {
  const auto checks = first_ordered_.find(name);
  return checks != first_ordered_.end() &&
         std::ranges::any_of(checks->second, [&](const auto& one) { return in_use(one.first); });
}

void PushedChecks::forget_unwanted(const InUse& in_use) {
  for (auto& [name, checks] : first_ordered_) {
    std::erase_if(checks, [&](const auto& one) { return !in_use(one.first); });
  }
  std::erase_if(first_ordered_, [](const auto& named) { return named.second.empty(); });
  std::erase_if(reports_, [&](const auto& named) { return !first_ordered_.contains(named.first); });
}

}  // namespace gslb::probes
