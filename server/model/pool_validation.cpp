#include <algorithm>
#include <map>
#include <span>

#include "base/text.h"
#include "server/model/limits.h"
#include "server/model/names.h"
#include "server/model/validation.h"

namespace gslb::model {
namespace {

// The regions in which the pool has an endpoint of this family, sorted.
std::vector<geo::RegionId> regions_serving(const Pool& pool, Family family) {
  std::vector<geo::RegionId> regions;
  for (const Endpoint& endpoint : pool.endpoints) {
    if (endpoint.serves(family)) regions.push_back(endpoint.region);
  }
  std::ranges::sort(regions);
  regions.erase(std::unique(regions.begin(), regions.end()), regions.end());
  return regions;
}

class PoolChecks {
 public:
  PoolChecks(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter)
      : pool_(pool),
        regions_(regions),
        reporter_(reporter),
        noun_(pool.is_shared ? "pool" : "service") {}

  void run() {
    check_values();
    for (size_t position = 0; position < pool_.endpoints.size(); ++position) {
      if (const Status sound = check_endpoint(position); !sound) {
        error(Part::kEndpoint, sound.error().message, position);
      }
    }
    // The rest would only repeat those errors in other words.
    if (has_errors_) return;

    const std::vector<geo::RegionId> ipv4 = regions_serving(pool_, Family::kIpv4);
    const std::vector<geo::RegionId> ipv6 = regions_serving(pool_, Family::kIpv6);
    for (const Fence* fence : pool_.geo.fences()) check_fence(*fence, ipv4, ipv6);
    check_evenness(Family::kIpv4, ipv4, ipv6);
    check_evenness(Family::kIpv6, ipv6, ipv4);
    if (pool_.all_down == AllDown::kFallback) check_fallback();
    check_weights();
    check_effects();
  }

 private:
  void error(Part part, std::string message, size_t endpoint = 0) {
    has_errors_ = true;
    reporter_.report({Severity::kError, part, endpoint, std::move(message)});
  }
  void warning(Part part, std::string message, size_t endpoint = 0) {
    reporter_.report({Severity::kWarning, part, endpoint, std::move(message)});
  }
  void has_no_effect(Part part, std::string_view when, size_t endpoint = 0) {
    warning(part, fmt::format("has no effect {}", when), endpoint);
  }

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
    if (!pool_.probe) return;
    const probes::ProbeTiming& timing = pool_.probe->timing;
    if (std::min({timing.interval, timing.recheck, timing.timeout, timing.cooldown}) <= 0s ||
        std::min(timing.fall, timing.rise) < 1) {
      error(Part::kProbe, "a probe's times and counts must be above 0");
    }
  }

  Status check_endpoint(size_t position) {
    const Endpoint& endpoint = pool_.endpoints[position];
    if (Status sound = check_alone(endpoint); !sound) return sound;
    if (positions_.empty()) of_aliases_ = !endpoint.cname.empty();
    if (of_aliases_ == endpoint.cname.empty()) {
      return failure(
          "a {}'s endpoints must all have addresses, or all a cname: resolvers would serve one "
          "region's CNAME to the clients of every other",
          noun_);
    }
    const auto [first, added] =
        positions_.emplace(std::pair(endpoint.region, std::string_view(endpoint.name)), position);
    if (added) return {};
    const std::string place = reporter_.place_of_endpoint(first->second);
    return failure("{} already has an endpoint called \"{}\"{}; give each its own name",
                   regions_[endpoint.region].name, endpoint.name,
                   place.empty() ? "" : ", " + place);
  }

  [[nodiscard]] Status check_alone(const Endpoint& endpoint) const {
    if (endpoint.region >= regions_.size()) return failure("is in a region that does not exist");
    if (endpoint.addresses.empty() == endpoint.cname.empty()) {
      return failure("needs addresses or a cname{}", endpoint.cname.empty() ? "" : ", not both");
    }
    if (endpoint.addresses.size() > limit::kAddresses || endpoint.weight > limit::kWeight) {
      return failure("can have at most {} addresses, and a weight of {}", limit::kAddresses,
                     limit::kWeight);
    }
    for (const IpAddress& address : endpoint.addresses) {
      if (std::ranges::count(endpoint.addresses, address) == 1) continue;
      return failure("has the address {} twice", address.to_string());
    }
    if (endpoint.name != regions_[endpoint.region].name) {
      if (Status named = check_folded(endpoint.name, parse_identifier); !named) return named;
    }
    return endpoint.cname.empty() ? Status() : check_folded(endpoint.cname, parse_host_name);
  }

  void check_fence(const Fence& fence, const std::vector<geo::RegionId>& ipv4,
                   const std::vector<geo::RegionId>& ipv6) {
    const auto reaches = [&](const std::vector<geo::RegionId>& regions) {
      return std::ranges::any_of(
          regions, [&](geo::RegionId id) { return std::ranges::binary_search(fence.regions, id); });
    };
    const bool has_ipv4 = reaches(ipv4);
    const bool has_ipv6 = reaches(ipv6);
    if (has_ipv4 != ipv4.empty() && has_ipv6 != ipv6.empty()) return;
    const std::string lacking =
        has_ipv4 || has_ipv6 ? fmt::format("{} address", has_ipv4 ? "IPv6" : "IPv4") : "endpoint";
    const std::string place = reporter_.place_of(fence);
    error(Part::kWhole,
          fmt::format("the strict rule for {}{} leaves its clients no {}; add one in {}",
                      fence.clients, place.empty() ? "" : " " + place, lacking,
                      region_names(fence.regions)));
  }

  void check_evenness(Family family, const std::vector<geo::RegionId>& with,
                      const std::vector<geo::RegionId>& others) {
    std::vector<geo::RegionId> without;
    std::ranges::set_difference(others, with, std::back_inserter(without));
    if (with.empty() || without.empty()) return;
    warning(Part::kEndpoints,
            fmt::format("no {0} address in {1}, so {0} clients are sent only to {2}",
                        to_string(family), region_names(without), region_names(with)));
  }

  void check_fallback() {
    if (pool_.is_alias()) {
      return error(Part::kAllDown, "cannot give addresses when the endpoints have a cname");
    }
    for (const Family family : kFamilies) {
      const bool has = std::ranges::count(pool_.fallback, family, &IpAddress::family) > 0;
      if (has == pool_.serves(family)) continue;
      error(Part::kAllDown,
            has ? fmt::format("has an {} address, but no endpoint does", to_string(family))
                : fmt::format("needs an {} address, since the endpoints have one",
                              to_string(family)));
    }
  }

  void check_weights() {
    const std::vector<Endpoint>& endpoints = pool_.endpoints;
    for (size_t position = 0; position < endpoints.size(); ++position) {
      const Endpoint& endpoint = endpoints[position];
      if (endpoint.weight <= 1) continue;
      if (pool_.policy == Policy::kFailover) {
        has_no_effect(Part::kWeight,
                      "under policy failover, which takes endpoints in the order listed", position);
      } else if (pool_.policy == Policy::kNearest &&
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

  void check_effects() {
    bool has_feed = false;
    bool can_fail = pool_.probe.has_value();
    for (size_t position = 0; position < pool_.endpoints.size(); ++position) {
      const Endpoint& endpoint = pool_.endpoints[position];
      const auto& feed = regions_[endpoint.region].load;
      has_feed = has_feed || feed;
      can_fail = can_fail || (feed && feed->ejection);
      if (endpoint.probe_address && !pool_.probe) {
        has_no_effect(Part::kProbeAddress, fmt::format("since the {} has no probe", noun_),
                      position);
      }
    }
    if (pool_.priority != Priority::kNormal && !has_feed) {
      has_no_effect(Part::kPriority,
                    fmt::format("since none of the {}'s regions has a load feed", noun_));
    }
    if (pool_.all_down != AllDown::kOpen && !can_fail) {
      has_no_effect(Part::kAllDown,
                    fmt::format("since the {} has no probe, and so is never down", noun_));
    }
    const probes::ProbeRequest* request = pool_.probe ? &pool_.probe->request : nullptr;
    if (request != nullptr && request->tls && request->tls->verify && request->host.empty() &&
        !pool_.is_alias()) {
      warning(Part::kProbe, "has no host, so each certificate must be for the address probed");
    }
  }

  [[nodiscard]] std::string region_names(const std::vector<geo::RegionId>& regions) const {
    constexpr size_t kMostShown = 5;
    std::vector<std::string> names;
    for (const geo::RegionId id : std::span(regions).first(std::min(regions.size(), kMostShown))) {
      names.push_back(regions_[id].name);
    }
    if (regions.size() > kMostShown) names.emplace_back("...");
    return join(names, ", ");
  }

  const Pool& pool_;
  const std::vector<Region>& regions_;
  Reporter& reporter_;
  std::string_view noun_;  // What the operator calls it.
  bool has_errors_ = false;
  // Of the sound endpoints so far.
  std::map<std::pair<geo::RegionId, std::string_view>, size_t> positions_;
  bool of_aliases_ = false;
};

}  // namespace

void check_pool(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter) {
  PoolChecks(pool, regions, reporter).run();
}

}  // namespace gslb::model
