#include "server/model/service.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace gslb::model {

bool Region::operator==(const Region& other) const {
  const auto settings = [](const Region& one) {
    return std::tie(one.name, one.location.latitude, one.location.longitude, one.capacity,
                    one.load);
  };
  return settings(*this) == settings(other);
}

bool Endpoint::operator==(const Endpoint& other) const {
  const auto settings = [](const Endpoint& one) {
    return std::tie(one.name, one.region, one.weight, one.addresses, one.cname);
  };
  const bool probed_alike = probe_address && other.probe_address
                                ? *probe_address == *other.probe_address
                                : probe_address == other.probe_address;
  return settings(*this) == settings(other) && probed_alike;
}

bool Endpoint::serves(Family family) const {
  return !cname.empty() ||
         std::ranges::find(addresses, family, &IpAddress::family) != addresses.end();
}

bool Pool::serves(Family family) const {
  return std::ranges::any_of(endpoints, [&](const Endpoint& one) { return one.serves(family); });
}

bool Pool::needs_geography() const { return policy == Policy::kNearest || geo.any_strict(); }

bool same_settings(const Pool& a, const Pool& b) {
  const auto settings = [](const Pool& one) {
    return std::tie(one.policy, one.priority, one.geo, one.all_down, one.fallback, one.probe,
                    one.endpoints);
  };
  return settings(a) == settings(b);
}

bool same_settings(const Service& a, const Service& b) {
  const auto settings = [](const Service& one) {
    return std::tie(one.ttl, one.min_ttl, one.address_hints, one.pool_name);
  };
  return settings(a) == settings(b) && (!a.pool_name.empty() || same_settings(*a.pool, *b.pool));
}

std::string_view to_string(Policy policy) {
  return std::array{"nearest", "failover", "weighted"}.at(static_cast<size_t>(policy));
}

std::string_view to_string(Priority priority) {
  return std::array{"low", "normal", "high"}.at(static_cast<size_t>(priority));
}

}  // namespace gslb::model
