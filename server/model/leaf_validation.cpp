// What a pool's endpoints must be together, those of its nested pools among them.

#include <algorithm>
#include <span>

#include "base/text.h"
#include "server/model/confinement.h"
#include "server/model/failback.h"
#include "server/model/place_validation.h"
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

// Null if its rules let every client use every endpoint.
const Fence* dividing_fence(const Pool& pool) {
  for (const Fence* fence : pool.geo.fences()) {
    const auto is_within = [&](const Endpoint& one) {
      return std::ranges::binary_search(fence->regions, one.region);
    };
    if (!std::ranges::all_of(pool.endpoints, is_within)) return fence;
  }
  return nullptr;
}

// This pool or the first within it that may treat one client otherwise than another; else null.
const Pool* dividing_pool(const Pool& pool) {
  if (pool.exclusive) return nullptr;
  const std::vector<Endpoint>& declared = pool.as_declared();
  if (declared.size() > 1 || declared.front().options->max_share < 1 ||
      dividing_fence(pool) != nullptr) {
    return &pool;
  }
  return pool.nested.empty() ? nullptr : dividing_pool(*pool.nested.front());
}

class LeafChecks : Findings {
 public:
  LeafChecks(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter)
      : Findings(reporter), pool_(pool), regions_(regions) {}

  void run() {
    check_nested();
    if (has_errors()) return;
    check_locations(pool_, regions_, *this);
    if (!pool_.is_shared) check_fences();
    const std::vector<geo::RegionId> ipv4 = regions_serving(pool_, Family::kIpv4);
    const std::vector<geo::RegionId> ipv6 = regions_serving(pool_, Family::kIpv6);
    if (pool_.exclusive) {
      check_exclusive();
    } else {
      check_evenness(Family::kIpv4, ipv4, ipv6);
      check_evenness(Family::kIpv6, ipv6, ipv4);
    }
    if (pool_.failback != 0s) check_failback_within(pool_);
    if (pool_.all_down == AllDown::kFallback) check_fallback();
    if (pool_.answers != 1 && pool_.is_alias()) {
      error(Part::kAnswers, "must be 1 when the endpoints have a cname: a name has only one");
    }
    check_effects();
  }

  void check_fences() {
    const std::vector<const Fence*> fences = pool_.geo.fences();
    if (!check_reservation(pool_, regions_, *this)) return;
    if (!fences.empty()) {
      const std::vector<geo::RegionId> ipv4 = regions_serving(pool_, Family::kIpv4);
      const std::vector<geo::RegionId> ipv6 = regions_serving(pool_, Family::kIpv6);
      for (const Fence* fence : fences) check_fence(*fence, ipv4, ipv6);
    }
    if (has_errors() || !has_nested_strict_rules(pool_)) return;
    for (const Confinement& group : confinements_of(pool_)) check_confinement(group);
  }

 private:
  void check_nested() {
    const auto is_other_kind = [&](const Endpoint& one) {
      return one.cname.empty() == pool_.is_alias();
    };
    if (std::ranges::any_of(pool_.endpoints, is_other_kind)) {
      error(Part::kEndpoints, describe_mixture(pool_));
    }
    for (size_t position = 0; position < pool_.nested.size(); ++position) {
      const Pool* inner = pool_.nested_at(position);
      if (inner == nullptr) continue;
      if (inner->failback != 0s) {
        error(Part::kEndpoints,
              fmt::format("{} has a failback, which only a service's outermost pool can have",
                          inner->label()));
      }
      if (ranks_regions(pool_.policy) && inner->regions.size() > 1 &&
          pool_.declared[position].region == Endpoint::kNoRegion) {
        error(Part::kEndpoints,
              fmt::format("{} lies in several regions, so under policy {} it needs a region "
                          "to place it",
                          inner->label(), to_string(pool_.policy)));
      }
    }
  }

  void check_exclusive() {
    if (!check_open_to_all(pool_, regions_, *this)) return;
    const std::vector<Endpoint>& declared = pool_.as_declared();
    for (size_t position = 0; position < declared.size(); ++position) {
      const Pool* inner = pool_.nested_at(position);
      if (const Pool* dividing = inner != nullptr ? dividing_pool(*inner) : nullptr) {
        error(Part::kExclusive,
              fmt::format("cannot give all clients one endpoint while {} may divide them; make "
                          "that pool exclusive too",
                          dividing->label()));
      }
      for (const Family family : kFamilies) {
        const bool has =
            inner != nullptr ? inner->serves(family) : declared[position].serves(family);
        if (has == pool_.serves(family)) continue;
        error(Part::kExclusive,
              fmt::format("{} has no {} address, so those clients would get another endpoint",
                          declared[position].name, to_string(family)));
      }
    }
    if (const Fence* fence = dividing_fence(pool_)) {
      error(Part::kExclusive,
            fmt::format("cannot hold while the strict rule for {} keeps some clients from some "
                        "endpoints; give the {} geo rules of its own",
                        fence->clients, noun_for(pool_)));
    }
  }

  void check_failback_within(const Pool& outer) {
    for (const auto& inner : outer.nested) {
      if (inner == nullptr) continue;
      if (failback_reaches_into(*inner)) {
        check_failback_within(*inner);
        continue;
      }
      const Pool* unheld = nullptr;
      inner->for_each_level([&](const Pool& level) {
        const bool fails_over = level.policy == Policy::kFailover && level.as_declared().size() > 1;
        if (fails_over && level.min_healthy.count < level.as_declared().size()) unheld = &level;
      });
      if (unheld == nullptr) continue;
      warning(Part::kFailback,
              fmt::format("can hold {} only as a whole, for its {}, so {} fails back at once",
                          inner->label(), inner->min_healthy == Quorum() ? "policy" : "min_healthy",
                          unheld == inner.get() ? "a failover within it" : unheld->label()));
    }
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
    const std::string place = pool_.is_shared ? "in " + pool_.label() : reporter().place_of(fence);
    error(Part::kWhole,
          fmt::format("the strict rule for {}{} leaves its clients no {}; add one in {}",
                      fence.clients, place.empty() ? "" : " " + place, lacking,
                      region_names(fence.regions)));
  }

  // Only a warning, since the rules of several pools may describe a client that does not exist.
  void check_confinement(const Confinement& group) {
    for (const Family family : kFamilies) {
      bool is_served = !pool_.serves(family);
      for (size_t id = 0; id < pool_.endpoints.size(); ++id) {
        is_served |= group.leaves[id] && pool_.endpoints[id].serves(family);
      }
      if (is_served) continue;
      const std::string lacking =
          group.leaves.none() ? "endpoint" : fmt::format("{} address", to_string(family));
      return warning(Part::kWhole,
                     fmt::format("the strict rules of its nested pools leave {} no {}, so those "
                                 "clients get SERVFAIL",
                                 group.clients, lacking));
    }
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

  void check_effects() {
    bool has_feed = false;
    bool can_fail = false;
    for (const Endpoint& endpoint : pool_.endpoints) {
      const auto& feed = regions_[endpoint.region].load;
      has_feed = has_feed || feed;
      // A cname may have the health of a service, and an alias may have no addresses.
      can_fail = can_fail || (feed && feed->ejection) || !pool_.probes_of(endpoint).empty() ||
                 !endpoint.cname.empty() || !endpoint.options->alias.empty();
    }
    if (pool_.priority != Priority::kNormal && !has_feed) {
      has_no_effect(Part::kPriority,
                    fmt::format("since none of the {}'s regions has a load feed", noun_for(pool_)));
    }
    if (can_fail) return;
    const std::string never_down =
        fmt::format("since the {} has no probe, and so is never down", noun_for(pool_));
    if (pool_.all_down != AllDown::kOpen) has_no_effect(Part::kAllDown, never_down);
    if (pool_.min_healthy != Quorum()) has_no_effect(Part::kMinHealthy, never_down);
    if (pool_.failback != 0s) has_no_effect(Part::kFailback, never_down);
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
};

}  // namespace

std::string describe_mixture(const Pool& pool) {
  return fmt::format(
      "a {}'s endpoints must all have addresses, or all a cname: resolvers would serve one "
      "region's CNAME to the clients of every other",
      noun_for(pool));
}

void check_leaves(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter) {
  LeafChecks(pool, regions, reporter).run();
}

void check_outermost(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter) {
  LeafChecks(pool, regions, reporter).check_fences();
}

}  // namespace gslb::model
