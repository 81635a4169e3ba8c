#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "geo/place.h"

// What the servers are set to serve, and what they are asked.
namespace gslb::bench {

inline constexpr std::string_view kZone = "bench.example";

// Every service has an endpoint in every region.
struct Scenario {
  std::string database;
  int services = 0;
  std::vector<geo::Coordinates> regions;
  std::string policy;  // Of gslbd's services. Empty for the default.
};

// Six real cloud regions; any further ones are spread evenly over the globe.
std::vector<geo::Coordinates> make_regions(int count);

// For servers that cannot steer by distance.
struct ContinentRule {
  std::string_view continent;
  int region;
};
inline constexpr std::array<ContinentRule, 7> kContinentRules{
    {{"NA", 0}, {"EU", 2}, {"AF", 2}, {"AS", 3}, {"OC", 4}, {"AN", 4}, {"SA", 5}}};

// Labels are all of one length, and so are queries.
std::string service_label(int service);
std::string service_name(int service);
// 10.REGION.SERVICE, so that an answer shows whose it is.
std::string endpoint_address(int service, int region);

// A made-up City database, for a run that is given no real one.
std::string synthetic_database();

// A located /24.
struct ClientSubnet {
  std::string prefix;
  geo::Coordinates location;
};

// Distinct, and drawn evenly from the IPv4 addresses that `database` locates.
std::vector<ClientSubnet> sample_clients(const std::string& database, size_t count);

struct PlannedQuery {
  std::string wire;
  uint16_t service = 0;
  uint8_t nearest_region = 0;
  bool wants_signature = false;
};

using Workload = std::vector<PlannedQuery>;

// One A query with ECS for each client.
Workload steered_queries(const Scenario& scenario, const std::vector<ClientSubnet>& clients,
                         const std::string& cookie = "");
// The same with DO set.
Workload signed_queries(Workload steered);
// The same for names that do not exist.
Workload junk_queries(Workload steered);

}  // namespace gslb::bench
