#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <map>

#include "server/query/signing_need.h"
#include "zones/dnssec/rrsig.h"

namespace gslb::query {

// Limits the share of a thread's time that goes to one kind of signing.
class SigningBudget {
 public:
  explicit SigningBudget(double share) : share_(share) {}

  // Part of the budget is kept for sources that cannot be forged.
  bool spend(Duration cost, bool is_proven, Time now) noexcept;

 private:
  static constexpr double kBurstSeconds = 0.1;
  static constexpr double kReservedSeconds = 0.05;

  double share_;
  double seconds_ = kBurstSeconds;
  Time counted_until_{};
};

// The signatures that were used last.
class SignatureCache {
 public:
  using Digest = std::array<uint8_t, 16>;

  struct Entry {
    Digest digest;
    zones::Validity validity;
    zones::RdataBlock rrsigs;
  };

  explicit SignatureCache(size_t capacity) : capacity_(capacity) {}

  // An entry stays where it is until `capacity` others have been used.
  const Entry* find(const Digest& digest);
  const Entry& put(Entry entry);
  [[nodiscard]] size_t size() const { return entries_.size(); }

 private:
  size_t capacity_;
  std::list<Entry> entries_;  // The latest used comes first.
  std::map<Digest, std::list<Entry>::iterator> by_digest_;
};

// Signs, while the query waits, what was not signed ahead. It belongs to one thread.
class OnlineSigner {
 public:
  struct Order {
    SigningNeed need;
    bool is_proven;  // The query came over TCP, or with a valid cookie.
    Time now;
  };

  OnlineSigner();

  // Empty when the budget is spent. They last until the next query.
  zones::RdataList sign(const zones::CanonicalRRset& rrset, const zones::Signers& signers,
                        const Order& order);

  // In RRsets. Any thread may ask for these two.
  [[nodiscard]] uint64_t made(SigningNeed need) const { return lane(need).made; }
  [[nodiscard]] uint64_t refused(SigningNeed need) const { return lane(need).refused; }

 private:
  struct Lane {
    SigningBudget budget;
    SignatureCache cache;
    std::atomic<uint64_t> made = 0;
    std::atomic<uint64_t> refused = 0;
  };

  [[nodiscard]] const Lane& lane(SigningNeed need) const {
    return lanes_[static_cast<size_t>(need)];
  }
  [[nodiscard]] SignatureCache::Digest digest(const zones::CanonicalRRset& rrset,
                                              const zones::Signers& signers) const;

  std::array<Lane, kSigningNeedNames.size()> lanes_;
  // Clients choose the names, so they must not be able to make two digests collide.
  std::array<uint64_t, 2> secret_;
};

}  // namespace gslb::query
