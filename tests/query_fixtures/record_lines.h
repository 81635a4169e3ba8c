#pragma once

#include <string>
#include <string_view>

#include "zones/wire/name.h"
#include "zones/zone_builder.h"

namespace gslb::test {

// Throws if it is no name.
zones::Name name_of(std::string_view text);

// Adds one record for each line, as ldns reads it, from a file called "zone". The TTL is 300 unless
// given. Throws if a line is no record.
void add_record_lines(zones::ZoneBuilder& zone, std::string_view lines);

// The SOA and NS lines that every zone needs. Its negative TTL is 60.
inline const std::string kApexLines =
    "@ SOA ns.example.net. admin.example.net. 7 7200 900 86400 60\n"
    "@ NS ns.example.net.\n";

}  // namespace gslb::test
