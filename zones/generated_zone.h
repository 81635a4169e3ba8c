#pragma once

#include <span>
#include <vector>

#include "base/ip.h"
#include "zones/wire/name.h"
#include "zones/zone_builder.h"

namespace gslb::zones {

struct Nameserver {
  Name name;
  std::vector<IpAddress> addresses;  // Only for a name within the zone.
};

// Adds the SOA, NS and nameserver addresses of a zone that has no file. They depend on nothing but
// the arguments, so every nameserver serves the same. There must be at least one nameserver.
void add_generated_records(ZoneBuilder& zone, std::span<const Nameserver> nameservers);

// Adds NS records at `owner`, the apex or a cut, and the nameservers' addresses.
void add_nameservers(ZoneBuilder& zone, NameView owner, std::span<const Nameserver> nameservers);

}  // namespace gslb::zones
