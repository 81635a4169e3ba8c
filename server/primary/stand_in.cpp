#include "server/primary/stand_in.h"

#include <algorithm>

#include "server/model/limits.h"

namespace gslb::primary {
namespace {

using Leaves = std::vector<model::EndpointId>;

// A region that is for some clients only may well have private addresses.
bool is_for_everyone(const model::Model& model, const model::Endpoint& endpoint) {
  return endpoint.region == model::Endpoint::kNoRegion ||
         !model.regions[endpoint.region].only_by_rule;
}

bool has_answer(const model::Endpoint& leaf, Family family) {
  return !leaf.cname.empty() || std::ranges::count(leaf.addresses, family, &IpAddress::family) > 0;
}

// Under `weighted`, its share of the clients. Otherwise all rank alike that may have most of them.
double rank_in(const model::Pool& pool, const model::Endpoint& endpoint, double total_weight) {
  if (endpoint.weight == 0) return 0;
  const double cap = endpoint.options->max_share;
  if (pool.policy != model::Policy::kWeighted) return cap > 0.5 ? 1 : cap;
  return std::min(endpoint.weight / total_weight, cap);
}

// A secondary shares its clients evenly, so a standby or a canary must not be among these.
Leaves standing_in(const model::Model& model, const model::Pool& pool, Family family) {
  const bool takes_one = pool.policy == model::Policy::kFailover || pool.exclusive;
  double total_weight = 0;
  for (const model::Endpoint& endpoint : pool.as_declared()) total_weight += endpoint.weight;
  Leaves chosen;
  double best_rank = 0;
  size_t next_leaf = 0;
  for (size_t position = 0; position < pool.as_declared().size(); ++position) {
    const model::Endpoint& endpoint = pool.as_declared()[position];
    const model::Pool* inner = pool.nested_at(position);
    const size_t first_leaf = next_leaf;
    next_leaf += inner != nullptr ? inner->endpoints.size() : 1;
    if (!is_for_everyone(model, endpoint)) continue;

    Leaves leaves;
    if (inner != nullptr) {
      leaves = standing_in(model, *inner, family);
    } else if (has_answer(pool.endpoints[first_leaf], family)) {
      leaves = {0};
    }
    const double rank = rank_in(pool, endpoint, total_weight);
    if (leaves.empty() || rank < best_rank) continue;
    if (rank > std::exchange(best_rank, rank)) chosen.clear();
    if (takes_one && !chosen.empty()) continue;
    for (const size_t leaf : leaves) {
      chosen.push_back(static_cast<model::EndpointId>(first_leaf + leaf));
    }
  }
  return chosen;
}

void visit_stand_in(const model::Model& model, zones::NameView owner, const zones::RRset& rrset,
                    const RecordVisitor& visit) {
  const model::Service& service = model.services[rrset.service];
  const model::Pool& pool = *service.pool;
  const auto ttl = static_cast<uint32_t>(service.ttl.count());
  if (rrset.type == zones::RecordType::kCname) {
    const Leaves leaves = standing_in(model, pool, Family::kIpv4);
    if (!leaves.empty()) visit({owner, rrset.type, ttl, pool.cname_targets[leaves.front()]});
    return;
  }
  const Family family = rrset.type == zones::RecordType::kA ? Family::kIpv4 : Family::kIpv6;
  for (const IpAddress& address : stand_in_addresses(model, pool, family)) {
    visit({owner, rrset.type, ttl, address.bytes()});
  }
}

}  // namespace

std::vector<IpAddress> stand_in_addresses(const model::Model& model, const model::Pool& pool,
                                          Family family) {
  std::vector<IpAddress> addresses;
  const auto add = [&](const std::vector<IpAddress>& more) {
    std::ranges::copy_if(more, std::back_inserter(addresses),
                         [&](const IpAddress& address) { return address.family() == family; });
  };
  for (const model::EndpointId leaf : standing_in(model, pool, family)) {
    add(pool.endpoints[leaf].addresses);
  }
  if (addresses.empty()) add(pool.fallback);
  std::ranges::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  addresses.resize(std::min(addresses.size(), limit::kAddresses));
  return addresses;
}

void for_each_transferred(const model::Model& model, zones::NameView owner, zones::Node node,
                          const RecordVisitor& visit) {
  for (const zones::RRset rrset : node.rrsets()) {
    if (rrset.type == zones::RecordType::kSoa) continue;
    if (rrset.is_steered() && rrset.type != zones::RecordType::kHttps) {
      visit_stand_in(model, owner, rrset, visit);
      continue;
    }
    for (const zones::Bytes rdata : rrset.rdatas) visit({owner, rrset.type, rrset.ttl, rdata});
  }
}

}  // namespace gslb::primary
