#pragma once

#include "server/query/catalog.h"
#include "server/query/query.h"
#include "server/query/reply.h"

namespace gslb::query {

// Decides the reply to a valid question (RFC 1034 §4.3.2).
void look_up(const Snapshot& snapshot, const Query& query, OnlineSigner* signer,
             Reply& reply) noexcept;

}  // namespace gslb::query
