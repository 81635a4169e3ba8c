#include "server/net/shedder.h"

#include <algorithm>

namespace gslb::net {
namespace {

// Each kind is shed only while the queue is above its own mark, so the queue hovers there and
// whatever capacity is left over still goes to that kind.
constexpr double kShedJunkAbove = 0.35;
constexpr double kShedUnprovenAbove = 0.65;

// A gate holds each kind below the mark at which the worker would read it only to drop it. The fill
// of a socket falls in steps of a quarter, so the two kinds' marks must be further apart than that,
// and the lowest must be above it, or the worker would find the queue empty.
constexpr double kGateJunkAbove = 0.30;
constexpr double kGateUnprovenAbove = 0.70;
constexpr double kShedUnprovenBehindGateAbove = 0.85;

// A burst, or a worker kept off its core, fills the queue too; but that clears by itself.
constexpr Duration kBurstAllowance = 50ms;
constexpr Duration kOverloadMemory = 1s;
constexpr Duration kStaleAge = 2s;

}  // namespace

void Shedder::observe(Backlog backlog, Time now) noexcept {
  now_ = now;
  fill_ = backlog.fill;
  stale_ = backlog.age > kStaleAge;
  spare_errands_ = kSpareErrands;
  behind_since_ = fill_ > kShedJunkAbove ? std::min(behind_since_, now) : kNever;
  if (behind_since_ != kNever && (overloaded() || now - behind_since_ >= kBurstAllowance)) {
    overloaded_until_ = now + kOverloadMemory;
  }
}

// Reading a query only to drop it takes time from answering. That pays only while there is
// something better to make room for; otherwise the kernel's drops, which cost us nothing, will do.
std::optional<Drop> Shedder::judge(Worth worth) noexcept {
  if (worth >= Worth::kUnproven) real_seen_ = now_;
  if (worth == Worth::kProven) proven_seen_ = now_;
  if (worth == Worth::kJunk && fill_ > kShedJunkAbove && now_ - real_seen_ < kOverloadMemory) {
    return Drop::kShedJunk;
  }
  const double unproven_mark = has_gate_ ? kShedUnprovenBehindGateAbove : kShedUnprovenAbove;
  if (worth == Worth::kUnproven && fill_ > unproven_mark && now_ - proven_seen_ < kOverloadMemory) {
    return Drop::kShedUnproven;
  }
  return std::nullopt;
}

bool Shedder::spare_errand() noexcept {
  if (spare_errands_ == 0) return false;
  --spare_errands_;
  return true;
}

// A gate keeps the queue short, and so hides the overload. Its drops in a lone burst show none.
void Shedder::observe_gate(bool has_dropped) noexcept {
  if (has_dropped && gate_was_dropping_) overloaded_until_ = now_ + kOverloadMemory;
  gate_was_dropping_ = has_dropped;
}

Room Shedder::room() const noexcept {
  return {std::max(kGateJunkAbove - fill_, 0.0), std::max(kGateUnprovenAbove - fill_, 0.0)};
}

}  // namespace gslb::net
