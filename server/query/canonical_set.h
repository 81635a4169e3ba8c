#pragma once

#include <cstdint>

#include "server/query/reply.h"
#include "zones/dnssec/rrsig.h"

namespace gslb::query {

// What a signature of `set` covers. It holds for any TTL up to `longest_ttl`.
zones::CanonicalRRset canonical_set(const ReplySet& set, uint32_t longest_ttl);

// The longest TTL with which a steered set is served.
uint32_t longest_ttl(const model::Model& model, const zones::RRset& steered) noexcept;

}  // namespace gslb::query
