#include "server/net/answer_ledger.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace gslb {
namespace {

AnswerCounts no_answers(const std::shared_ptr<const AnswerSlots>& slots) {
  return {slots, std::vector<uint64_t>(slots->size())};
}

std::optional<EndpointId> find_endpoint(const Plan& plan, ServiceId service,
                                        std::string_view region, std::string_view name,
                                        size_t likely_position) {
  const std::vector<Endpoint>& endpoints = plan.services[service].endpoints;
  for (size_t step = 0; step < endpoints.size(); ++step) {
    const size_t i = (likely_position + step) % endpoints.size();
    if (endpoints[i].name == name && plan.regions[endpoints[i].region].name == region) {
      return static_cast<EndpointId>(i);
    }
  }
  return std::nullopt;
}

void add_service(const AnswerCounts& from, ServiceId source, AnswerCounts& into, ServiceId target) {
  constexpr EndpointId kFallback = SteeredAnswer::kFallback;
  into.totals[into.slots->of(target, kFallback)] += from.of(source, kFallback);
  const std::vector<Endpoint>& endpoints = from.plan().services[source].endpoints;
  for (size_t i = 0; i < endpoints.size(); ++i) {
    const uint64_t count = from.of(source, i);
    if (count == 0) continue;
    const std::string& region = from.plan().regions[endpoints[i].region].name;
    if (const auto same = find_endpoint(into.plan(), target, region, endpoints[i].name, i)) {
      into.totals[into.slots->of(target, *same)] += count;
    }
  }
}

void add_by_name(const AnswerCounts& from, AnswerCounts& into) {
  std::unordered_map<std::string_view, ServiceId> targets;
  for (const Service& service : into.plan().services) targets.emplace(service.name, targets.size());
  for (ServiceId source = 0; source < from.plan().services.size(); ++source) {
    const auto target = targets.find(from.plan().services[source].name);
    if (target != targets.end()) add_service(from, source, into, target->second);
  }
}

}  // namespace

AnswerSlots::AnswerSlots(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {
  for (const Service& service : plan_->services) {
    fallbacks_.push_back(size_);
    size_ += 1 + service.endpoints.size();
  }
}

AnswerTally::AnswerTally(std::shared_ptr<const Plan> plan, unsigned workers)
    : slots_(std::make_shared<AnswerSlots>(std::move(plan))),
      stride_(slots_->size() + kCacheLineSize / sizeof(Counter)),
      counters_(stride_ * workers) {}

AnswerCounts AnswerTally::sum() const {
  AnswerCounts counts = no_answers(slots_);
  for (size_t row = 0; row < counters_.size(); row += stride_) {
    for (size_t slot = 0; slot < slots_->size(); ++slot) {
      counts.totals[slot] += counters_[row + slot].value();
    }
  }
  return counts;
}

AnswerLedger::AnswerLedger(std::shared_ptr<const Plan> plan, unsigned workers)
    : workers_(workers),
      current_(std::make_shared<AnswerTally>(std::move(plan), workers)),
      settled_(no_answers(current_->slots())) {}

std::shared_ptr<AnswerTally> AnswerLedger::open(const std::shared_ptr<const Plan>& plan) {
  if (plan.get() != &settled_.plan()) {
    earlier_.push_back(std::exchange(current_, std::make_shared<AnswerTally>(plan, workers_)));
    const AnswerCounts before = std::exchange(settled_, no_answers(current_->slots()));
    add_by_name(before, settled_);
  }
  return current_;
}

void AnswerLedger::settle() {
  std::erase_if(earlier_, [this](const std::shared_ptr<AnswerTally>& tally) {
    const bool finished = tally.use_count() == 1;
    if (finished) add_by_name(tally->sum(), settled_);
    return finished;
  });
}

AnswerCounts AnswerLedger::counts() const {
  AnswerCounts counts = current_->sum();
  std::ranges::transform(counts.totals, settled_.totals, counts.totals.begin(), std::plus());
  for (const auto& tally : earlier_) add_by_name(tally->sum(), counts);
  return counts;
}

}  // namespace gslb
