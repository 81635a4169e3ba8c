#pragma once

#include "server/query/reply.h"
#include "zones/zone_set.h"

// The additional section. Resolvers cache it for all their clients, so nothing steered goes in it
// (RFC 7871 §7.3.1).
namespace gslb::query {

// Adds what `zone` holds for the hosts that an NS, MX, SRV, SVCB or HTTPS answer names.
void add_related_sets(const zones::ZoneSet& zones, const zones::Zone& zone, zones::NameView owner,
                      const zones::RRset& answer, Reply& reply) noexcept;

// Adds the addresses of a referral's nameservers. Those below the cut are not optional (RFC 9471).
void add_glue(const zones::ZoneSet& zones, const zones::Zone& zone, zones::NameView cut,
              const zones::RRset& nameservers, Reply& reply) noexcept;

}  // namespace gslb::query
