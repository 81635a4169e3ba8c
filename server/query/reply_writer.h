#pragma once

#include <cstdint>
#include <span>

#include "server/query/catalog.h"
#include "server/query/query.h"
#include "server/query/reply.h"
#include "server/query/responder.h"

namespace gslb::query {

// Writes as much as the transport and the client allow. A reply that lacks room for a set that is
// not optional keeps only its question and OPT record, and has TC set.
Outcome write_reply(const Catalog& catalog, const Query& query, const Reply& reply,
                    std::span<uint8_t> buffer) noexcept;

}  // namespace gslb::query
