#include "zones/dnssec/rrsig.h"

#include <set>

#include "base/hash.h"
#include "zones/wire/rdata.h"

namespace gslb::zones {
namespace {

// The type, class, TTL and data length.
constexpr size_t kRecordFieldsSize = 10;
// All that comes before the signer's name.
constexpr size_t kRrsigFieldsSize = 18;

// A leading "*" does not count (RFC 4034 §3.1.3).
uint8_t signed_labels(NameView owner) {
  uint8_t labels = 0;
  for (NameView name = owner; !name.is_root(); name = name.parent()) ++labels;
  return owner.is_wildcard() ? labels - 1 : labels;
}

// It wraps in 2106, as RFC 4034 §3.1.5 intends.
uint32_t signature_time(Time time) {
  return static_cast<uint32_t>(
      std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count());
}

}  // namespace

CanonicalRRset::CanonicalRRset(NameView owner, RecordType type, uint32_t ttl, RdataList rdatas)
    : owner_(Name::folded(owner)), type_(type), ttl_(ttl) {
  std::set<std::string> sorted;
  for (const Bytes rdata : rdatas) sorted.insert(canonical_rdata(type, rdata));
  size_t size = 0;
  for (const std::string& rdata : sorted) size += owner.size() + kRecordFieldsSize + rdata.size();

  records_.resize(size);
  WireWriter writer(records_);
  for (const std::string& rdata : sorted) {
    writer.put(owner_.wire());
    writer.numbers(static_cast<uint16_t>(type), kClassIn, ttl);
    writer.sized(to_bytes(rdata));
  }
}

void Signers::add(std::shared_ptr<const SigningKey> key) {
  const PublicKey& half = key->public_key();
  fingerprint_ = mix(fingerprint_ + stable_hash(to_chars(half.owner.wire()))) ^
                 stable_hash(to_chars(half.rdata));
  cost_ += key->cost();
  keys_.push_back(std::move(key));
}

RdataBlock Signers::sign(const CanonicalRRset& rrset, Validity validity) const {
  RdataBlock rrsigs;
  for (const auto& key : keys_) {
    const PublicKey& half = key->public_key();
    const size_t head_size = kRrsigFieldsSize + half.owner.wire().size();
    std::vector<uint8_t> bytes(head_size + rrset.records().size());
    WireWriter writer(bytes);
    writer.numbers(static_cast<uint16_t>(rrset.type()), static_cast<uint8_t>(half.algorithm()),
                   signed_labels(rrset.owner()), rrset.ttl(), signature_time(validity.expiry()),
                   signature_time(validity.inception()), key->tag());
    writer.put(half.owner.wire());
    writer.put(rrset.records());

    // In the record, the signature takes the place of what was signed.
    const std::vector<uint8_t> signature = key->sign(bytes);
    bytes.resize(head_size);
    bytes.insert(bytes.end(), signature.begin(), signature.end());
    rrsigs.add(bytes);
  }
  return rrsigs;
}

}  // namespace gslb::zones
