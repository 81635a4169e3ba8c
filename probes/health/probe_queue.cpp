#include "probes/health/probe_queue.h"

namespace gslb::probes {
namespace {

// A line may hold this many times the slots that are still free. So one line stops at four fifths,
// and several leave room for one more (Choudhury and Hahne's dynamic threshold).
constexpr size_t kHeldPerFreeSlot = 4;

// However many groups are lost, slow lines leave slots for the others; and endpoints that are
// already out leave most for those that are still in use.
constexpr double kSlowShare = 0.875;
constexpr double kSlowRecoveriesShare = 0.25;

}  // namespace

void ProbeQueue::push(ProbeOrder order, Time now) {
  const auto routine = lines_.find({order.group, ProbePurpose::kRoutine});
  const Line like_routine{.slow = routine != lines_.end() && routine->second.slow};
  const auto place = lines_.try_emplace({order.group, order.purpose}, like_routine).first;
  Line& line = place->second;
  if (line.waiting.empty()) turns_.push_back(place);
  line.waiting.push_back({std::move(order), now});
}

std::optional<ProbeQueue::Ticket> ProbeQueue::pop() {
  for (size_t passed_over = 0; free_ > 0 && passed_over < turns_.size(); ++passed_over) {
    const auto place = turns_.front();
    turns_.pop_front();
    auto& [key, line] = *place;
    if (!may_start(line, key.second)) {
      turns_.push_back(place);
      continue;
    }
    Ticket next = std::move(line.waiting.front());
    line.waiting.pop_front();
    if (!line.waiting.empty()) turns_.push_back(place);
    ++line.running;
    next.slow = line.slow;
    if (next.slow) ++slow_;
    if (next.slow && key.second == ProbePurpose::kTryRecovery) ++slow_recoveries_;
    --free_;
    return next;
  }
  return std::nullopt;
}

bool ProbeQueue::may_start(const Line& line, ProbePurpose purpose) const {
  if (line.running >= kHeldPerFreeSlot * free_) return false;
  if (!line.slow) return true;
  return slow_ < kSlowShare * slots_ && (purpose != ProbePurpose::kTryRecovery ||
                                         slow_recoveries_ < kSlowRecoveriesShare * slots_);
}

void ProbeQueue::finish(const Ticket& ticket, Duration latency) {
  const LineKey key{ticket.order.group, ticket.order.purpose};
  Line& line = lines_.at(key);
  line.slow = latency > ticket.order.check->probe.timing.timeout / 2;
  if (ticket.slow) --slow_;
  if (ticket.slow && key.second == ProbePurpose::kTryRecovery) --slow_recoveries_;
  ++free_;
  if (--line.running == 0 && line.waiting.empty() && !line.slow) lines_.erase(key);
}

}  // namespace gslb::probes
