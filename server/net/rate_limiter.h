#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "base/ip.h"
#include "base/time.h"
#include "server/net/counter.h"
#include "server/net/settings.h"

namespace gslb::net {

// A token bucket for each source /24 or /56, in one megabyte. All workers share it, because the
// kernel spreads a source's ports over all of them. It never locks or allocates.
class RateLimiter {
 public:
  enum class Verdict : uint8_t { kAnswer, kSlip, kDrop };

  // With a secret `seed`, nobody can choose sources that share a victim's bucket.
  RateLimiter(RateLimitSettings settings, uint64_t seed);

  [[nodiscard]] const RateLimitSettings& settings() const { return settings_; }

  // `now` is from a clock that never steps.
  Verdict judge(const IpAddress& source, Time now) noexcept;

 private:
  // A bucket is kept as the time at which it will be full again, so that taking a token is one
  // compare-and-swap and refilling is free.
  struct Bucket {
    std::atomic<uint32_t> owner{0};
    std::atomic<uint32_t> refusals{0};
    std::atomic<int64_t> full_at_ns{0};
  };
  struct alignas(kCacheLineSize) BucketSet {
    std::array<Bucket, 4> buckets;
  };

  Bucket& bucket_of(const IpAddress& source) noexcept;
  bool take_token(Bucket& bucket, Time now) const noexcept;

  RateLimitSettings settings_;
  uint64_t seed_;
  int64_t token_ns_;  // How long one token takes to come back.
  std::vector<BucketSet> sets_;
};

}  // namespace gslb::net
