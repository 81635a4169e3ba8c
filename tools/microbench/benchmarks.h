#pragma once

#include <cstddef>
#include <string>

namespace gslb {

// Steered A queries with ECS, for services that each have an endpoint in every region.
// With `is_signed`, the zone is signed and the queries set DO.
void register_respond(size_t services, size_t regions, bool is_signed,
                      const std::string& geo_database);

// From a zone file's text to a zone that can be served.
void register_zone_load();

// gslb-ttl's model and simulation, each from its input file to its finished reports.
void register_failover();

}  // namespace gslb
