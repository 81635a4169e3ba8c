#include "server/query/online_signer.h"

#include <sodium.h>

#include <algorithm>

namespace gslb::query {

bool SigningBudget::spend(Duration cost, bool is_proven, Time now) noexcept {
  // The wall clock may step back.
  const double earned = share_ * std::max(0.0, to_seconds(now - counted_until_));
  seconds_ = std::min(seconds_ + earned, kBurstSeconds);
  counted_until_ = now;
  if (seconds_ <= (is_proven ? 0 : kReservedSeconds)) return false;
  seconds_ -= to_seconds(cost);
  return true;
}

const SignatureCache::Entry* SignatureCache::find(const Digest& digest) {
  const auto found = by_digest_.find(digest);
  if (found == by_digest_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return &entries_.front();
}

const SignatureCache::Entry& SignatureCache::put(Entry entry) {
  if (find(entry.digest) != nullptr) return entries_.front() = std::move(entry);
  if (entries_.size() == capacity_) {
    by_digest_.erase(entries_.back().digest);
    entries_.pop_back();
  }
  entries_.push_front(std::move(entry));
  by_digest_.emplace(entries_.front().digest, entries_.begin());
  return entries_.front();
}

OnlineSigner::OnlineSigner()
    : lanes_{{{SigningBudget(0.4), SignatureCache(65536)},
              {SigningBudget(0.2), SignatureCache(16384)},
              {SigningBudget(0.2), SignatureCache(4096)}}} {
  CHECK(sodium_init() >= 0);
  randombytes_buf(secret_.data(), sizeof secret_);
}

zones::RdataList OnlineSigner::sign(const zones::CanonicalRRset& rrset,
                                    const zones::Signers& signers, const Order& order) {
  Lane& own = lanes_[static_cast<size_t>(order.need)];
  const SignatureCache::Digest wanted = digest(rrset, signers);
  const SignatureCache::Entry* kept = own.cache.find(wanted);
  if (kept != nullptr && kept->validity.is_fresh(order.now)) return kept->rrsigs.list();

  if (own.budget.spend(signers.cost(), order.is_proven, order.now)) {
    ++own.made;
    const zones::Validity validity{order.now};
    return own.cache.put({wanted, validity, signers.sign(rrset, validity)}).rrsigs.list();
  }
  if (kept != nullptr && kept->validity.is_usable(order.now)) return kept->rrsigs.list();
  ++own.refused;
  return {};
}

SignatureCache::Digest OnlineSigner::digest(const zones::CanonicalRRset& rrset,
                                            const zones::Signers& signers) const {
  const std::array key{secret_[0], secret_[1] ^ signers.fingerprint()};
  static_assert(sizeof key == crypto_shorthash_siphashx24_KEYBYTES);
  SignatureCache::Digest result;
  crypto_shorthash_siphashx24(result.data(), rrset.records().data(), rrset.records().size(),
                              reinterpret_cast<const uint8_t*>(key.data()));
  return result;
}

}  // namespace gslb::query
