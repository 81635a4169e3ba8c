#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "base/result.h"
#include "base/time.h"
#include "zones/dnssec/key_files.h"
#include "zones/dnssec/rrsig.h"
#include "zones/wire/record.h"

namespace gslb::zones {

// DNSKEY, CDS and CDNSKEY.
constexpr bool is_key_type(RecordType type) {
  return type == RecordType::kDnskey || type == RecordType::kCds || type == RecordType::kCdnskey;
}

// What each of a zone's keys does, for as long as no date in their files passes.
struct KeyRoles {
  [[nodiscard]] const Signers& signers_of(RecordType type) const {
    return is_key_type(type) ? key_signers : data_signers;
  }

  Time from;
  uint32_t ttl = 0;  // Of the key types.
  SigningKeys published;
  SigningKeys for_parent;  // Those that should have a DS record.
  SigningKeys announced;   // Those of them that CDS and CDNSKEY records name.
  // Every published entry point signs the keys, so a DS record for any of them is enough.
  Signers key_signers;
  Signers data_signers;
};

// The roles of a zone's keys from the time of loading on. Some key signs at every moment.
class KeySchedule {
 public:
  static constexpr size_t kMaxKeys = 8;

  // Fails unless a key is active `now`. Warns of a date that would leave none, or none for the
  // parent's DS record to match, and does not act on it.
  static Result<KeySchedule> make(std::span<const StoredKey> keys, Time now,
                                  Diagnostics& diagnostics);

  // Of the zone's records. A new algorithm is announced only once its signatures are that old.
  void set_longest_ttl(Duration ttl);

  [[nodiscard]] const KeyRoles& at(Time now) const;
  // kNever if there is none.
  [[nodiscard]] Time next_change(Time now) const;
  [[nodiscard]] std::span<const KeyRoles> periods() const { return periods_; }

 private:
  void plan(Time now, Duration cache_time);

  std::vector<StoredKey> keys_;
  std::vector<KeyRoles> periods_;  // In order of time.
};

}  // namespace gslb::zones
