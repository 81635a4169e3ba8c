#include "server/net/shedder.h"

#include <algorithm>

namespace gslb::net {
namespace {

// Each kind is shed only while the queue is above its own mark, so the queue hovers there and
// whatever capacity is left over still goes to that kind.
constexpr double kShedJunkAbove = 0.35;
constexpr double kShedUnprovenAbove = 0.65;

// A burst, or a worker kept off its core, fills the queue too; but that clears by itself.
constexpr Duration kBurstAllowance = 50ms;
constexpr Duration kOverloadMemory = 1s;
constexpr Duration kStaleAge = 2s;

}  // namespace

void Shedder::observe(Backlog backlog, Time now) noexcept {
  now_ = now;
  fill_ = backlog.fill;
  stale_ = backlog.age > kStaleAge;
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
  if (worth == Worth::kUnproven && fill_ > kShedUnprovenAbove &&
      now_ - proven_seen_ < kOverloadMemory) {
    return Drop::kShedUnproven;
  }
  return std::nullopt;
}

}  // namespace gslb::net
