#pragma once

#include <optional>

#include "base/result.h"
#include "zones/dnssec/signing_key.h"

// The .state file that BIND's dnssec-policy keeps beside a key. Under a policy the key's dates are
// only forecasts: BIND waits for caches and for the parent, and notes here how far it has come.
namespace gslb::zones {

struct PolicyState {
  // Nothing if the file holds no states, which leaves the key to its dates.
  static Result<std::optional<PolicyState>> parse(const KeyFields& fields);

  bool is_published = false;
  bool is_for_data = false;  // It is a ZSK or a CSK, whatever its flags.
  bool signs_data = false;
  bool has_cds = false;
  bool is_leaving = false;
};

}  // namespace gslb::zones
