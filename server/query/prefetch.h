#pragma once

#include <cstddef>
#include <span>

#include "server/query/catalog.h"
#include "server/query/query.h"

namespace gslb::query {

inline constexpr size_t kMaxBatchSize = 64;

// Brings into the processor's cache what respond() will read for these queries, and changes no
// answer. There are at most kMaxBatchSize.
void prefetch_answers(const Snapshot& snapshot, std::span<const Query> queries) noexcept;

}  // namespace gslb::query
