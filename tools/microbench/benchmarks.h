#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/file.h"

namespace gslb {

// What a service has in each region.
enum class ServiceShape : uint8_t {
  kPlain,   // One endpoint.
  kPairs,   // Two, weighted 95 to 5.
  kNested,  // A weighted pool of those two, under a nearest pool, under failover to a sorry page.
};

struct AnsweredSite {
  size_t services = 1'000;
  size_t regions = 6;
  bool is_signed = false;  // And the queries set DO.
  ServiceShape shape = ServiceShape::kPlain;
  // If there are any, the policy is latency. Each gives a random order to a /24 that asks.
  size_t map_entries = 0;
};

// Steered A queries with ECS. No two services share a pool.
void register_respond(AnsweredSite site, const std::string& geo_database);

// One change, from its ChangeSet to its snapshot; and a reload of the files that makes one.
void register_changes(const std::string& geo_database);

// A file in memory that does not count towards this process's size. Its names are host2 onwards.
FileDescriptor make_zone_file(int64_t records);

// From a zone file's text to a zone that can be served.
void register_zone_load();

// The safety check of a drain, under each policy, in the largest models.
void register_drain_checks(const std::string& geo_database);

// A latency map from a full table of samples, built and then compiled.
void register_latency_build(const std::string& geo_database);

// gslb-ttl's model and simulation, each from its input file to its finished reports.
void register_failover();

}  // namespace gslb
