#include "server/net/rate_limiter.h"

#include <algorithm>

#include "base/hash.h"

namespace gslb::net {
namespace {

constexpr size_t kBucketSets = 16384;
constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
constexpr auto kRelaxed = std::memory_order_relaxed;

// The leading 24 or 56 bits, and the family.
uint64_t source_network(const IpAddress& source) {
  return source.is_v4() ? source.high() >> 40 : source.high() >> 8 | uint64_t{1} << 63;
}

}  // namespace

RateLimiter::RateLimiter(RateLimitSettings settings, uint64_t seed)
    : settings_(std::move(settings)),
      seed_(seed),
      token_ns_(kNanosecondsPerSecond / settings_.per_second),
      sets_(kBucketSets) {}

RateLimiter::Verdict RateLimiter::judge(const IpAddress& source, Time now) noexcept {
  // Before the bucket, so that an exempt host does not spend its neighbours' tokens.
  const auto covers_source = [&source](const Prefix& network) { return network.contains(source); };
  if (std::ranges::any_of(settings_.exempt, covers_source)) return Verdict::kAnswer;

  Bucket& bucket = bucket_of(source);
  if (take_token(bucket, now)) return Verdict::kAnswer;
  if (settings_.slip == 0) return Verdict::kDrop;
  const uint32_t refusals = bucket.refusals.fetch_add(1, kRelaxed) + 1;
  return refusals % settings_.slip == 0 ? Verdict::kSlip : Verdict::kDrop;
}

// A newcomer replaces the fullest bucket of its set. So a spray of forged sources evicts only its
// own kind, and cannot free a heavy sender. Two workers that race here misplace a token at worst.
RateLimiter::Bucket& RateLimiter::bucket_of(const IpAddress& source) noexcept {
  const uint64_t hash = mix(source_network(source) ^ seed_);
  const auto owner = static_cast<uint32_t>(hash >> 32);
  auto& buckets = sets_[hash % kBucketSets].buckets;
  Bucket* fullest = buckets.data();
  for (Bucket& bucket : buckets) {
    if (bucket.owner.load(kRelaxed) == owner) return bucket;
    if (bucket.full_at_ns.load(kRelaxed) < fullest->full_at_ns.load(kRelaxed)) fullest = &bucket;
  }
  fullest->owner.store(owner, kRelaxed);
  fullest->refusals.store(0, kRelaxed);
  fullest->full_at_ns.store(0, kRelaxed);
  return *fullest;
}

bool RateLimiter::take_token(Bucket& bucket, Time now) const noexcept {
  const int64_t now_ns = std::chrono::nanoseconds(now.time_since_epoch()).count();
  int64_t full_at = bucket.full_at_ns.load(kRelaxed);
  for (;;) {
    const int64_t after_taking = std::max(full_at, now_ns) + token_ns_;
    if (after_taking - now_ns > token_ns_ * settings_.per_second) return false;
    if (bucket.full_at_ns.compare_exchange_weak(full_at, after_taking, kRelaxed)) return true;
  }
}

}  // namespace gslb::net
