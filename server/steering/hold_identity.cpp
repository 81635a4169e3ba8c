#include "server/steering/hold_identity.h"

#include <algorithm>

namespace gslb::steering {
namespace {

// How surely an endpoint is the one that was held. Hosts outrank names, which may be swapped.
struct Likeness {
  bool has_same_hosts = false;
  bool shares_a_host = false;
  bool has_same_name = false;

  auto operator<=>(const Likeness&) const = default;
};

}  // namespace

std::vector<std::string> hosts_of(const model::Endpoint& endpoint) {
  if (!endpoint.cname.empty()) return {endpoint.cname};
  if (!endpoint.options->alias.empty()) return {endpoint.options->alias};
  std::vector<std::string> hosts;
  hosts.reserve(endpoint.addresses.size());
  for (const IpAddress& address : endpoint.addresses) hosts.push_back(address.to_string());
  std::ranges::sort(hosts);
  return hosts;
}

std::vector<Drain> follow_hold(const Drain& hold, const model::Model& model) {
  const model::Service* service = model.find_service(hold.service);
  if (service == nullptr) return {};
  const std::optional<geo::RegionId> region = model.find_region(hold.region);
  std::vector<Drain> followed;
  Likeness best;
  for (const model::Endpoint& endpoint : service->pool->endpoints) {
    // Regions may share an anycast address, so only a hold whose region is gone looks in others.
    if (region && endpoint.region != *region) continue;
    std::vector<std::string> hosts = hosts_of(endpoint);
    const Likeness likeness{hosts == hold.hosts,
                            std::ranges::find_first_of(hosts, hold.hosts) != hosts.end(),
                            region && endpoint.name == hold.endpoint};
    if (likeness == Likeness() || likeness < best) continue;
    if (likeness > best) followed.clear();
    best = likeness;
    Drain& own = followed.emplace_back(hold);
    own.region = model.regions[endpoint.region].name;
    own.endpoint = endpoint.name;
    own.hosts = std::move(hosts);
  }
  return followed;
}

}  // namespace gslb::steering
