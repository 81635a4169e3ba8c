#pragma once

#include "zones/zone_set.h"

// Whether a client that asks for a name is given anywhere to go. Names must be folded.
namespace gslb::query {

constexpr bool is_steerable(zones::RecordType type) {
  using enum zones::RecordType;
  return type == kA || type == kAaaa || type == kCname;
}

// It has addresses, a CNAME or a service, or is handed on by a cut or a DNAME.
bool leads_somewhere(zones::Node node);
// The same for what answers for `name`, which may be a wildcard. A name outside our zones does.
bool leads_somewhere(const zones::ZoneSet& all, zones::NameView name);

// Any record at or below a name takes it out of its wildcard's reach (RFC 4592 §2.2.2). Fails if
// `owner`, or a name above it, has so lost the addresses of a wildcard service.
Status check_keeps_wildcard(const zones::ZoneSet& before, const zones::ZoneSet& after,
                            zones::NameView owner);

}  // namespace gslb::query
