#pragma once

#include <cstddef>
#include <string>

#include "base/file.h"

namespace gslb {

// Steered A queries with ECS, for services that each have an endpoint in every region.
// With `is_signed`, the zone is signed and the queries set DO.
void register_respond(size_t services, size_t regions, bool is_signed,
                      const std::string& geo_database);

// One change, from its ChangeSet to its snapshot; and a reload of the files that makes one.
void register_changes(const std::string& geo_database);

// A file in memory that does not count towards this process's size. Its names are host2 onwards.
FileDescriptor make_zone_file(int64_t records);

// From a zone file's text to a zone that can be served.
void register_zone_load();

// The safety check of a drain, under each policy, in the largest models.
void register_drain_checks(const std::string& geo_database);

// gslb-ttl's model and simulation, each from its input file to its finished reports.
void register_failover();

}  // namespace gslb
