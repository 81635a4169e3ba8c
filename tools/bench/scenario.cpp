#include "tools/bench/scenario.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_set>

#include "base/random.h"
#include "geo/databases.h"
#include "server/query/protocol.h"
#include "tests/support/dns_message.h"
#include "tests/support/must.h"
#include "tools/geo_bundle/mmdb_writer.h"

namespace gslb::bench {
namespace {

constexpr std::array<geo::Coordinates, 6> kCloudRegions{
    {{38.9, -77.4}, {45.8, -119.7}, {53.3, -6.3}, {19.1, 72.9}, {35.7, 139.7}, {-23.5, -46.6}}};

constexpr size_t kUnicastSubnets = 224 << 16;

Prefix subnet_number(uint64_t number, uint8_t length) {
  return {IpAddress::from_bits(Family::kIpv4, number << (64 - length)), length};
}

uint8_t nearest_of(const std::vector<geo::Coordinates>& regions, geo::Coordinates client) {
  const auto distance = [client](geo::Coordinates region) {
    return geo::distance_km(region, client);
  };
  return std::ranges::min_element(regions, {}, distance) - regions.begin();
}

}  // namespace

std::vector<geo::Coordinates> make_regions(int count) {
  std::vector<geo::Coordinates> regions(kCloudRegions.begin(), kCloudRegions.end());
  // A Fibonacci lattice, short of the poles.
  for (int i = std::ssize(regions); i < count; ++i) {
    const double latitude = std::asin(1.6 * i / count - 0.75) * 180 / std::numbers::pi;
    regions.push_back({latitude, std::fmod(i * 360 / std::numbers::phi, 360) - 180});
  }
  return regions;
}

std::string service_label(int service) { return fmt::format("s{:05}", service); }

std::string service_name(int service) {
  return fmt::format("{}.{}", service_label(service), kZone);
}

std::string endpoint_address(int service, int region) {
  return fmt::format("10.{}.{}.{}", region, service >> 8, service & 0xff);
}

std::string synthetic_database() {
  MmdbWriter writer({.type = "Synthetic-City", .description = "Random places"});
  Random random(1);
  for (uint64_t block = 11 << 8; block < 100 << 8; ++block) {
    const geo::Country country =
        *geo::parse_country(std::array{"US", "DE", "IN", "BR"}[random.below(4)]);
    const geo::Coordinates centre = geo::centre_of(country);
    const auto near = [&random](double degrees) {
      return MmdbValue::float64(degrees + static_cast<double>(random.below(30)) - 15);
    };
    using Value = MmdbValue;
    writer.insert(
        subnet_number(block, 16),
        Value::map({{"continent",
                     Value::map({{"code", Value::text(to_string(geo::continent_of(country)))}})},
                    {"country", Value::map({{"iso_code", Value::text(country.to_string())}})},
                    {"location", Value::map({{"latitude", near(centre.latitude)},
                                             {"longitude", near(centre.longitude)}})}}));
  }
  return writer.bytes();
}

std::vector<ClientSubnet> sample_clients(const std::string& database, size_t count) {
  const geo::GeoDatabases databases = test::must(geo::GeoDatabases::open({&database, 1}));
  Random random(1);
  std::unordered_set<uint64_t> tried;
  std::vector<ClientSubnet> clients;
  while (clients.size() < count) {
    if (tried.size() > 100 * count) throw std::runtime_error(database + " locates too little IPv4");
    const uint64_t number = random.below(kUnicastSubnets);
    if (!tried.insert(number).second) continue;
    const Prefix subnet = subnet_number(number, 24);
    if (const auto located = databases.locate(subnet.address)) {
      clients.push_back({subnet.to_string(), located->place.coordinates});
    }
  }
  return clients;
}

Workload steered_queries(const Scenario& scenario, const std::vector<ClientSubnet>& clients,
                         const std::string& cookie) {
  Random random(2);
  Workload workload;
  for (const ClientSubnet& client : clients) {
    const auto service = static_cast<uint16_t>(random.below(scenario.services));
    workload.push_back({test::encode_query({service_name(service), "A", client.prefix, cookie}),
                        service, nearest_of(scenario.regions, client.location)});
  }
  return workload;
}

Workload signed_queries(Workload steered) {
  // The question's type and class, and the OPT record's owner, type, size, rcode and version.
  constexpr size_t kFieldsBeforeFlags = 11;
  for (PlannedQuery& query : steered) {
    const size_t name_end = query.wire.find('\0', query::kHeaderSize) + 1;
    query.wire[name_end + kFieldsBeforeFlags] = '\x80';
    query.wants_signature = true;
  }
  return steered;
}

Workload junk_queries(Workload steered) {
  Random random(3);
  for (PlannedQuery& query : steered) {
    std::generate_n(&query.wire[query::kHeaderSize + 1], service_label(0).size(),
                    [&random] { return 'a' + random.below(26); });
  }
  return steered;
}

}  // namespace gslb::bench
