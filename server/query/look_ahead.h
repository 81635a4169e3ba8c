#pragma once

#include <cstddef>
#include <span>

#include "server/query/catalog.h"
#include "server/query/query.h"

namespace gslb::query {

inline constexpr size_t kMaxBatchSize = 64;

// Gives the queries their Leads, and brings into the processor's cache the rest of what respond()
// will read. It changes no answer. There are at most kMaxBatchSize, and they must then be answered
// from this snapshot.
void look_ahead(const Snapshot& snapshot, std::span<Query> queries) noexcept;

}  // namespace gslb::query
