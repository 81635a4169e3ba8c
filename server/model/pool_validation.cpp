// What makes a pool valid as it is declared.

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "server/model/limits.h"
#include "server/model/names.h"
#include "server/model/validation.h"

namespace gslb::model {
namespace {

bool is_pool(const Endpoint& endpoint) { return !endpoint.options->pool.empty(); }

Status check_probes(const Probes& probes) {
  if (probes.size() > limit::kProbes) return failure("can have at most {} probes", limit::kProbes);
  for (const auto& [request, timing] : probes) {
    if (std::min({timing.interval, timing.recheck, timing.timeout, timing.cooldown}) <= 0s ||
        std::min(timing.fall, timing.rise) < 1) {
      return failure("a probe's times and counts must be above 0");
    }
  }
  return {};
}

bool can_be_met(Quorum quorum, size_t total) {
  return quorum.count >= 1 && quorum.count <= std::max<size_t>(total, 1) && quorum.share >= 0 &&
         quorum.share <= 1;
}

Status check_options(const Endpoint& endpoint) {
  const EndpointOptions& options = *endpoint.options;
  const bool has_addresses = !endpoint.addresses.empty() || !options.alias.empty();
  const int kinds = int{has_addresses} + int{!endpoint.cname.empty()} + int{is_pool(endpoint)};
  if (kinds != 1) {
    return failure("needs addresses, an alias, a cname or a pool{}",
                   kinds == 0 ? "" : ", and only addresses and an alias go together");
  }
  if (endpoint.options.is_default()) return {};

  if (!(options.max_share > 0 && options.max_share <= 1)) {
    return failure("needs a max_share above 0%, and at most 100%");
  }
  if (is_pool(endpoint) && (options.probes || endpoint.probe_address)) {
    return failure("is a pool, which has its own probes");
  }
  if (options.min_healthy != Quorum() && (!has_addresses || endpoint.probe_address)) {
    return failure("can have min_healthy only if it has addresses that are probed one by one");
  }
  const size_t most = options.alias.empty() ? endpoint.addresses.size() : limit::kAddresses;
  if (!can_be_met(options.min_healthy, most)) {
    return failure("has too few addresses ever to meet min_healthy: {}",
                   to_string(options.min_healthy));
  }
  if (!options.alias.empty()) {
    if (options.families == std::array{false, false}) return failure("needs an address family");
    if (Status named = check_folded(options.alias, parse_host_name); !named) return named;
  }
  return options.probes ? check_probes(*options.probes) : Status();
}

class PoolChecks : Findings {
 public:
  PoolChecks(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter)
      : Findings(reporter), pool_(pool), regions_(regions) {}

  bool run() {
    check_values();
    for (size_t position = 0; position < pool_.endpoints.size(); ++position) {
      if (const Status sound = check_endpoint(position); !sound) {
        error(Part::kEndpoint, sound.error().message, position);
      }
    }
    // The rest would only repeat those errors in other words.
    if (has_errors()) return false;

    check_weights();
    check_choice();
    check_shares();
    check_probe_use();
    return !has_errors();
  }

 private:
  void check_values() {
    const Status named = pool_.is_shared ? check_folded(pool_.name, parse_identifier) : Status();
    if (!named) error(Part::kWhole, named.error().message);
    if (pool_.endpoints.empty() || pool_.endpoints.size() > limit::kEndpoints) {
      error(Part::kEndpoints, fmt::format("needs 1 to {} endpoints", limit::kEndpoints));
    }
    pool_.geo.for_each_kind([&](const auto& rules) {
      if (rules.has_empty_rule || rules.regions_needed > regions_.size()) {
        error(Part::kWhole, "each geo rule needs regions that exist");
      }
    });
    const bool wants_fallback = pool_.all_down == AllDown::kFallback;
    if (wants_fallback == pool_.fallback.empty() || pool_.fallback.size() > limit::kAddresses) {
      error(Part::kAllDown, fmt::format("a fallback needs 1 to {} addresses", limit::kAddresses));
    }
    if (const Status sound = check_probes(pool_.probes); !sound) {
      error(Part::kProbe, sound.error().message);
    }
    if (!can_be_met(pool_.min_healthy, pool_.endpoints.size())) {
      error(Part::kMinHealthy,
            "can never be met by " + counted(pool_.endpoints.size(), "endpoint"));
    }
  }

  Status check_endpoint(size_t position) {
    const Endpoint& endpoint = pool_.endpoints[position];
    if (Status sound = check_alone(endpoint); !sound) return sound;
    if (!is_pool(endpoint)) {
      if (!of_cnames_) of_cnames_ = !endpoint.cname.empty();
      if (*of_cnames_ == endpoint.cname.empty()) return Error{describe_mixture(pool_)};
    }
    // A nested pool's name begins those of its endpoints, in whichever regions they are.
    const geo::RegionId region = is_pool(endpoint) ? Endpoint::kNoRegion : endpoint.region;
    const auto [first, added] =
        positions_.emplace(std::pair(region, std::string_view(endpoint.name)), position);
    if (added) return {};
    const std::string place = reporter().place_of_endpoint(first->second);
    return failure("{} already has an endpoint called \"{}\"{}; give each its own name",
                   is_pool(endpoint) ? "it" : regions_[endpoint.region].name, endpoint.name,
                   place.empty() ? "" : ", " + place);
  }

  [[nodiscard]] Status check_alone(const Endpoint& endpoint) const {
    const bool is_unplaced = is_pool(endpoint) && endpoint.region == Endpoint::kNoRegion;
    if (!is_unplaced && endpoint.region >= regions_.size()) {
      return failure("is in a region that does not exist");
    }
    if (Status sound = check_options(endpoint); !sound) return sound;
    if (endpoint.addresses.size() > limit::kAddresses || endpoint.weight > limit::kWeight) {
      return failure("can have at most {} addresses, and a weight of {}", limit::kAddresses,
                     limit::kWeight);
    }
    for (const IpAddress& address : endpoint.addresses) {
      if (std::ranges::count(endpoint.addresses, address) == 1) continue;
      return failure("has the address {} twice", address.to_string());
    }
    if (is_unplaced || endpoint.name != regions_[endpoint.region].name) {
      if (Status named = check_folded(endpoint.name, parse_identifier); !named) return named;
    }
    return endpoint.cname.empty() ? Status() : check_folded(endpoint.cname, parse_host_name);
  }

  void check_weights() {
    const std::vector<Endpoint>& endpoints = pool_.endpoints;
    for (size_t position = 0; position < endpoints.size(); ++position) {
      const Endpoint& endpoint = endpoints[position];
      if (endpoint.weight <= 1) continue;
      if (pool_.policy == Policy::kFailover) {
        has_no_effect(Part::kWeight,
                      "under policy failover, which takes endpoints in the order listed", position);
      } else if (ranks_regions(pool_.policy) && endpoint.region != Endpoint::kNoRegion &&
                 std::ranges::count(endpoints, endpoint.region, &Endpoint::region) == 1) {
        has_no_effect(Part::kWeight,
                      "on a region's only endpoint; to share between regions, use policy: weighted",
                      position);
      }
    }
    if (std::ranges::all_of(endpoints, [](const Endpoint& each) { return each.weight == 0; })) {
      warning(Part::kEndpoints, "every weight is 0, so none is a standby and all count equally");
    }
  }

  void check_choice() {
    const auto has_cap = [](const Endpoint& one) { return one.options->max_share < 1; };
    if (pool_.exclusive && pool_.policy != Policy::kFailover) {
      error(Part::kExclusive, "needs policy: failover, which says which endpoint comes first");
    } else if (pool_.exclusive && (pool_.answers != 1 || pool_.split != Split::kSubnet ||
                                   std::ranges::any_of(pool_.endpoints, has_cap))) {
      error(Part::kExclusive,
            "cannot stand beside answers, split or max_share, which divide clients");
    }
    if (pool_.failback != 0s && (pool_.policy != Policy::kFailover || pool_.failback < 0s)) {
      error(Part::kFailback, "needs policy: failover, which says which endpoint comes first");
    }
    if (pool_.answers == 0) error(Part::kAnswers, "must be at least 1");
  }

  void check_shares() {
    for (size_t position = 0; position < pool_.endpoints.size(); ++position) {
      const Endpoint& endpoint = pool_.endpoints[position];
      if (endpoint.options->max_share >= 1 || pool_.policy == Policy::kFailover) continue;
      double peers = 0;
      for (const Endpoint& peer : pool_.endpoints) {
        if (pool_.policy == Policy::kWeighted || peer.region == endpoint.region)
          peers += peer.weight;
      }
      if (peers == endpoint.weight || endpoint.weight <= endpoint.options->max_share * peers)
        continue;
      warning(Part::kMaxShare,
              fmt::format("is below the {:.3g}% that its weight asks for, so it gets less",
                          100 * endpoint.weight / peers),
              position);
    }
  }

  void check_probe_use() {
    bool names_no_host = false;
    for (size_t position = 0; position < pool_.endpoints.size(); ++position) {
      const Endpoint& endpoint = pool_.endpoints[position];
      if (is_pool(endpoint)) continue;
      const Probes& probes = pool_.probes_of(endpoint);
      if (endpoint.probe_address && probes.empty()) {
        has_no_effect(Part::kProbeAddress,
                      fmt::format("since the {} has no probe", noun_for(pool_)), position);
      }
      for (const auto& [request, timing] : probes) {
        names_no_host |=
            request.tls && request.tls->verify && request.host.empty() && endpoint.cname.empty();
      }
    }
    if (names_no_host) {
      warning(Part::kProbe, "has no host, so each certificate must be for the address probed");
    }
    if (!pool_.probes.empty() && std::ranges::all_of(pool_.endpoints, is_pool)) {
      has_no_effect(Part::kProbe, "on nested pools, which have their own");
    }
  }

  const Pool& pool_;
  const std::vector<Region>& regions_;
  // Of the sound endpoints so far.
  std::map<std::pair<geo::RegionId, std::string_view>, size_t> positions_;
  std::optional<bool> of_cnames_;
};

}  // namespace

void check_pool(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter) {
  if (PoolChecks(pool, regions, reporter).run() && std::ranges::none_of(pool.endpoints, is_pool)) {
    check_leaves(pool, regions, reporter);
  }
}

}  // namespace gslb::model
