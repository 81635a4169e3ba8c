#pragma once

#include <span>

#include "base/diagnostics.h"
#include "zones/dnssec/key_files.h"

// No date may take away the last key that the parent's DS records can match. We cannot see those
// records, so an entry point stays until another could be among them.
namespace gslb::zones {

// The key's dates, with Revoke and Delete put off for as long as none of `keys` can succeed it.
KeyTiming timing_in_force(const StoredKey& key, std::span<const StoredKey> keys);

// Of each date that is put off until after `now`, and of a last entry point that was revoked by
// hand.
void warn_of_missing_successors(std::span<const StoredKey> keys, Time now,
                                Diagnostics& diagnostics);

}  // namespace gslb::zones
