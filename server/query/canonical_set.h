#pragma once

#include <cstdint>

#include "server/query/reply.h"
#include "zones/rrsig.h"

namespace gslb {

// What a signature of `set` covers. It holds for any TTL up to `longest_ttl`.
CanonicalRRset canonical_set(const ReplySet& set, uint32_t longest_ttl);

// The longest TTL with which a steered set is served.
uint32_t longest_ttl(const Model& model, const RRset& steered) noexcept;

}  // namespace gslb
