#pragma once

#include <cstdint>
#include <optional>

#include "server/query/catalog.h"
#include "server/query/query.h"
#include "server/query/reply.h"

namespace gslb::query {

// An alias is decided as IPv4.
constexpr Family steered_family(zones::RecordType type) {
  return type == zones::RecordType::kAaaa ? Family::kIpv6 : Family::kIpv4;
}

// Puts the client's version of a steered RRset in the answer and sets the scope, or else makes the
// reply a SERVFAIL. A steered set always ends its answer, so a reply has at most one.
// Returns the fingerprint of that version.
std::optional<uint64_t> add_steered_set(const Snapshot& snapshot, const Query& query,
                                        zones::NameView owner, const zones::RRset& rrset,
                                        Reply& reply) noexcept;

}  // namespace gslb::query
