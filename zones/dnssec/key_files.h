#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/result.h"
#include "base/time.h"
#include "zones/dnssec/policy_state.h"
#include "zones/dnssec/signing_key.h"

// Keys as BIND keeps them: Kexample.com.+013+12345.key, a .private file of the same name, and
// perhaps a .state file.
namespace gslb::zones {

enum class KeyState : uint8_t {
  kUnused,   // Not published yet, or not any more.
  kStandby,  // Published, and yet to sign.
  kActive,
  kRetired,  // Published, and done with signing.
};

std::string_view to_string(KeyState state);

// The dates in a .private file.
struct KeyTiming {
  [[nodiscard]] KeyState state_at(Time now) const;
  [[nodiscard]] Time published_at() const;

  Time created = kNever;
  Time publish = kNever;
  Time activate = kNever;
  Time revoke = kNever;
  Time inactive = kNever;
  Time remove = kNever;
  // Of its CDS and CDNSKEY records.
  Time sync_publish = kNever;
  Time sync_remove = kNever;
};

struct StoredKey {
  [[nodiscard]] std::string public_path() const { return stem + ".key"; }
  [[nodiscard]] std::string private_path() const { return stem + ".private"; }
  [[nodiscard]] std::string state_path() const { return stem + ".state"; }

  std::string stem;  // The path of its files, without their endings.
  std::shared_ptr<const SigningKey> key;
  KeyTiming timing;  // Under a policy, dates that say what its state does.
  std::optional<PolicyState> policy;
};

// A folder as it was when listed. It may hold the keys of many zones, and other files.
class KeyFolder {
 public:
  static Result<KeyFolder> list(const std::string& path);

  // Reports each key that is unsound. Those that are gone for good are passed over.
  std::vector<StoredKey> read(NameView zone, Time now, Diagnostics& diagnostics) const;

 private:
  std::map<std::string, std::set<std::string>> stems_;  // By zone, as file names spell it.
};

// Makes the folder if need be. Only the owner can read the files, and none is ever overwritten.
Result<StoredKey> store_new_key(const std::string& folder, std::shared_ptr<const SigningKey> key,
                                const KeyTiming& timing);

// Rewrites the dates in the key's .private file. A .state file is left with nothing to override
// them.
Status store_timing(const StoredKey& key);

}  // namespace gslb::zones
