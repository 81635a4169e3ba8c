#include "server/query/look_ahead.h"

#include "base/fixed_list.h"
#include "server/query/lookup.h"
#include "server/query/steered_sets.h"

namespace gslb::query {

// One answer is a chain of reads, each of which needs the last and misses the cache. Taking each
// step for all of the queries before the next lets their waits overlap.
void look_ahead(const Snapshot& snapshot, std::span<Query> queries) noexcept {
  if (queries.size() < 2 || snapshot.table == nullptr) return;
  const Catalog& catalog = *snapshot.catalog;

  for (Query& query : queries) {
    if (!query.needs_lookup()) continue;
    query.lead.zone = find_zone(catalog.zones, query.name, query.type);
    if (query.lead.zone == nullptr) continue;
    query.lead.zone->prefetch(query.name);
    catalog.atlas->prefetch_index(query.client.address());
  }

  FixedList<steering::Upcoming, kMaxBatchSize> steered;
  for (Query& query : queries) {
    Lead& lead = query.lead;
    if (lead.zone == nullptr) continue;
    const zones::Match& match = lead.match.emplace(lead.zone->match(query.name));
    if (match.kind != zones::Match::Kind::kExact && match.kind != zones::Match::Kind::kWildcard) {
      continue;
    }
    if (const auto service = match.node.service()) {
      steered.add({*service, steered_family(query.type), &query.client, &lead.placement});
    }
  }
  snapshot.table->look_ahead(*catalog.atlas, steered);
}

}  // namespace gslb::query
