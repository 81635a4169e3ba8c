#pragma once

#include "server/query/catalog.h"
#include "server/query/query.h"
#include "server/query/reply.h"

namespace gslb::query {

// The zone that is to answer for a folded name, or null.
const zones::Zone* find_zone(const zones::ZoneSet& zones, zones::NameView name,
                             zones::RecordType type) noexcept;

// Decides the reply to a valid question (RFC 1034 §4.3.2).
void look_up(const Snapshot& snapshot, const Query& query, OnlineSigner* signer,
             Reply& reply) noexcept;

}  // namespace gslb::query
