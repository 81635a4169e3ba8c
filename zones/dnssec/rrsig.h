#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/time.h"
#include "zones/dnssec/signing_key.h"
#include "zones/node.h"

// Making RRSIG records (RFC 4034 §3).
namespace gslb::zones {

// When a signature holds. Every comparison is with the wall clock, which may step either way.
struct Validity {
  // For validators whose clocks are behind.
  static constexpr Duration kBackdating = 1h;
  static constexpr Duration kRenewalAge = 2 * 24h;
  // Past this it is not served, so that it outlasts the caches that it would go into.
  static constexpr Duration kGreatestAge = 5 * 24h;
  static constexpr Duration kLifetime = 7 * 24h;

  [[nodiscard]] Time inception() const noexcept { return signed_at - kBackdating; }
  [[nodiscard]] Time renewal() const noexcept { return signed_at + kRenewalAge; }
  [[nodiscard]] Time expiry() const noexcept { return signed_at + kLifetime; }

  [[nodiscard]] bool is_usable(Time now) const noexcept {
    return now >= inception() && now < signed_at + kGreatestAge;
  }
  [[nodiscard]] bool is_fresh(Time now) const noexcept {
    return now >= inception() && now < renewal();
  }

  Time signed_at;
};

// An RRset in the form in which it is signed (RFC 4034 §6).
class CanonicalRRset {
 public:
  // `rdatas` may be in any order and letter case. `ttl` is the longest that it is served with.
  CanonicalRRset(NameView owner, RecordType type, uint32_t ttl, RdataList rdatas);

  [[nodiscard]] NameView owner() const { return owner_; }
  [[nodiscard]] RecordType type() const { return type_; }
  [[nodiscard]] uint32_t ttl() const { return ttl_; }
  [[nodiscard]] Bytes records() const { return records_; }

 private:
  Name owner_;
  RecordType type_;
  uint32_t ttl_;
  std::vector<uint8_t> records_;
};

// Keys of one zone that each sign the same RRsets.
class Signers {
 public:
  void add(std::shared_ptr<const SigningKey> key);

  [[nodiscard]] const SigningKeys& keys() const { return keys_; }
  // Equal for the same keys of the same zone, however often they were loaded.
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }
  // About how long sign() takes.
  [[nodiscard]] Duration cost() const { return cost_; }

  // The data of one RRSIG record for each key.
  [[nodiscard]] RdataBlock sign(const CanonicalRRset& rrset, Validity validity) const;

 private:
  SigningKeys keys_;
  uint64_t fingerprint_ = 0;
  Duration cost_{};
};

}  // namespace gslb::zones
