#include "server/insight/audience.h"

#include <algorithm>

#include "base/hash.h"
#include "server/insight/subnet_sample.h"

namespace gslb::insight {
namespace {

// Space that nothing locates is mostly unused. It counts only where nothing else does.
constexpr double kUnlocatedWeight = 1e-9;
constexpr size_t kMostNetworks = 64;
constexpr size_t kMostRuleGroups = 64;

// The clients of a fine rule may be too few to be found among those of their nearest region, and
// under a default there is nothing but rules to tell clients apart. Zero for all others.
uint64_t rule_group_of(const geo::Area& area, const geo::AtlasSpec& spec) {
  if (area.asn.known()) return stable_hash(area.asn.to_string());
  if (area.subdivisions[0] != geo::Area::kNoSubdivision) return mix(area.subdivisions[0] + 1);
  if (spec.by_nearest) return 0;
  if (area.country.known()) return stable_hash(area.country.to_string());
  return area.continent != geo::Continent::kUnknown ? stable_hash(to_string(area.continent)) : 0;
}

void enlist(std::vector<SampleClient>& audience, const SubnetSample& sample, double weight) {
  const double each = weight / static_cast<double>(sample.subnets().size());
  for (const Prefix& subnet : sample.subnets()) audience.push_back({client_in(subnet), each});
}

}  // namespace

std::vector<SampleClient> sample_audience(const geo::Atlas& atlas, size_t per_group) {
  const geo::AtlasSpec& spec = atlas.spec();
  std::vector<SubnetSample> by_region(spec.regions.size(), SubnetSample(per_group));
  std::vector<SubnetSample> by_rule(kMostRuleGroups, SubnetSample(per_group));
  SubnetSample unlocated(per_group);
  const geo::Atlas& by_latency = atlas.view(geo::ViewSpec::kByLatency);
  for (uint64_t next = 0; next <= UINT32_MAX;) {
    const IpAddress address = IpAddress::from_bits(Family::kIpv4, next << 32);
    geo::AreaMatch match = atlas.nearest(address);
    const geo::AreaMatch mapped = &by_latency == &atlas ? match : by_latency.nearest(address);
    match.scope = std::max(match.scope, mapped.scope);
    const auto ranking = match.area->ranking;
    if (match.area->network == geo::Area::kNoNetwork) {
      SubnetSample& by_place = ranking.empty() ? unlocated : by_region[ranking.front()];
      uint64_t group = rule_group_of(*match.area, spec);
      // Likewise those whom a latency map sends to another region.
      if (!std::ranges::equal(ranking, mapped.area->ranking)) {
        group += mix(~uint64_t{mapped.area->ranking.front()});
      } else if (mapped.area->is_only_mapped) {
        group += mix(~uint64_t{by_latency.ranked(address).area->ranking.front()});
      }
      (group != 0 ? by_rule[group % by_rule.size()] : by_place).add({address, match.scope});
    }
    next += uint64_t{1} << (32 - match.scope);
  }

  std::vector<SampleClient> audience;
  enlist(audience, unlocated, kUnlocatedWeight);
  for (const SubnetSample& sample : by_region) enlist(audience, sample, sample.coverage());
  for (const SubnetSample& sample : by_rule) enlist(audience, sample, sample.coverage());
  const size_t step = 1 + spec.networks.size() / kMostNetworks;
  for (size_t index = 0; index < spec.networks.size(); index += step) {
    SubnetSample sample(per_group);
    sample.add(spec.networks[index]);
    enlist(audience, sample, sample.coverage() * static_cast<double>(step));
  }
  return audience;
}

}  // namespace gslb::insight
