#include "server/sources/kubernetes/endpoint.h"

#include <algorithm>
#include <set>

#include "base/some_of.h"
#include "server/model/limits.h"

namespace gslb::kubernetes {
namespace {

bool any_matches(const Cluster::Patterns& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return pattern.matches(name); });
}

// The claims that have been taken so far, as one.
struct Combination {
  // Objects that share a load balancer, as the Ingresses of one controller do, are never at odds
  // over where the name leads.
  [[nodiscard]] Status admits(const Claim& claim) const {
    const auto is_known = [&](const std::string& address) { return addresses.contains(address); };
    const bool is_shared = (claim.alias.empty() || claim.alias == alias) &&
                           std::ranges::all_of(claim.addresses, is_known);
    const bool is_neighbour = claim.in_namespace == first.in_namespace;
    if (!is_shared && !is_neighbour) {
      return failure("the older {} has that name, from another namespace", first.object);
    }
    if (!claim.alias.empty() && !alias.empty() && claim.alias != alias) {
      return failure("an endpoint can have one alias, and the older {} has given it", first.object);
    }
    const bool defers = is_shared && (!claim.weight || (!weight && is_neighbour));
    if (!defers && claim.weight.value_or(1) != weight.value_or(1)) {
      return failure("a cluster has one weight for a name, and the older {} has made it {}",
                     first.object, weight.value_or(1));
    }
    return {};
  }

  void add(const Claim& claim) {
    addresses.insert(claim.addresses.begin(), claim.addresses.end());
    if (!weight) weight = claim.weight;
    if (!alias.empty() || claim.alias.empty()) return;
    alias = claim.alias;
    families = claim.families;
  }

  const Claim& first;
  std::set<std::string_view> addresses;
  std::string alias;
  std::array<bool, 2> families{};
  std::optional<uint32_t> weight;
};

}  // namespace

Status check_permission(const Cluster& cluster, const Claim& claim) {
  std::vector<std::string> holders;
  for (const auto& [holder, patterns] : cluster.namespaces) {
    if (!any_matches(patterns, claim.name)) continue;
    if (holder == claim.in_namespace) return {};
    holders.push_back(holder);
  }
  if (!holders.empty()) return failure("that name is kept for the namespace {}", some_of(holders));
  if (any_matches(cluster.names, claim.name)) return {};
  return failure("that name is not among kubernetes.clusters.{}.names", cluster.name);
}

Offer combine(const Cluster& cluster, std::span<const Claim* const> claims,
              std::vector<Problem>& problems) {
  Offer offer{{.name = cluster.name, .region = cluster.region}};
  Combination all{*claims.front()};
  for (const Claim* claim : claims) {
    if (const Status fits = offer.claims.empty() ? Status() : all.admits(*claim); !fits) {
      problems.push_back({claim->object, claim->name, Reason::kTaken, fits.error().message});
      continue;
    }
    all.add(*claim);
    offer.claims.push_back(claim);
  }
  model::Endpoint& endpoint = offer.endpoint;
  endpoint.weight = all.weight.value_or(1);
  for (const std::string_view text : all.addresses) {
    // Those of a retained endpoint come from the store.
    const Result<IpAddress> address = IpAddress::parse(text);
    if (address && endpoint.addresses.size() < limit::kAddresses) {
      endpoint.addresses.push_back(*address);
    }
  }
  if (!all.alias.empty()) {
    endpoint.options = model::EndpointOptions{.alias = all.alias, .families = all.families};
  }
  return offer;
}

}  // namespace gslb::kubernetes
