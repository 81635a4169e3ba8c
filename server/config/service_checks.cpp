#include "server/config/service_checks.h"

#include <algorithm>

#include "base/text.h"

namespace gslb {
namespace {

// The regions in which the service has an endpoint of this family, sorted.
std::vector<RegionId> regions_serving(const Service& service, Family family) {
  std::set<RegionId> regions;
  for (const Endpoint& endpoint : service.endpoints) {
    if (endpoint.serves(family)) regions.insert(endpoint.region);
  }
  return {regions.begin(), regions.end()};
}

class ServiceChecks {
 public:
  ServiceChecks(const WrittenService& written, const Plan& plan)
      : written_(written),
        service_(written.service),
        plan_(plan),
        ipv4_(regions_serving(service_, Family::kIpv4)),
        ipv6_(regions_serving(service_, Family::kIpv6)) {}

  void run() const {
    for (const auto& kind : written_.geo.confinements) {
      for (const Confinement& confinement : kind) check_confinement(confinement);
    }
    check_evenness(Family::kIpv4, ipv4_, ipv6_);
    check_evenness(Family::kIpv6, ipv6_, ipv4_);
    if (service_.all_down == AllDown::kFallback) check_fallback();
    check_effects();
  }

 private:
  void check_confinement(const Confinement& rule) const {
    const auto reaches = [&](const std::vector<RegionId>& regions) {
      return std::ranges::any_of(
          regions, [&](RegionId id) { return std::ranges::binary_search(rule.regions, id); });
    };
    const bool has_ipv4 = reaches(ipv4_);
    const bool has_ipv6 = reaches(ipv6_);
    if (has_ipv4 != ipv4_.empty() && has_ipv6 != ipv6_.empty()) return;
    const std::string lacking =
        has_ipv4 || has_ipv6 ? fmt::format("{} address", has_ipv4 ? "IPv6" : "IPv4") : "endpoint";
    written_.whole.error(
        fmt::format("the strict rule for {} on line {} leaves its clients no {}; add one in {}",
                    rule.clients, rule.line, lacking, region_names(rule.regions)));
  }

  void check_evenness(Family family, const std::vector<RegionId>& with,
                      const std::vector<RegionId>& others) const {
    std::vector<RegionId> without;
    std::ranges::set_difference(others, with, std::back_inserter(without));
    if (with.empty() || without.empty()) return;
    written_.endpoints.warning(
        fmt::format("no {0} address in {1}, so {0} clients are sent only to {2}", to_string(family),
                    region_names(without), region_names(with)));
  }

  void check_fallback() const {
    if (service_.is_alias()) {
      written_.all_down.error("cannot give addresses when the endpoints have a cname");
      return;
    }
    for (const Family family : kFamilies) {
      const bool has = std::ranges::count(service_.fallback, family, &IpAddress::family) > 0;
      if (has == service_.serves(family)) continue;
      written_.all_down.error(
          has ? fmt::format("has an {} address, but no endpoint does", to_string(family))
              : fmt::format("needs an {} address, since the endpoints have one",
                            to_string(family)));
    }
  }

  void check_effects() const {
    bool has_feed = false;
    bool can_fail = service_.probe.has_value();
    for (const Endpoint& endpoint : service_.endpoints) {
      const auto& feed = plan_.regions[endpoint.region].load;
      has_feed = has_feed || feed;
      can_fail = can_fail || (feed && feed->ejection);
    }
    if (service_.priority != Priority::kNormal && !has_feed) {
      written_.priority.has_no_effect("since none of the service's regions has a load feed");
    }
    if (service_.all_down != AllDown::kOpen && !can_fail) {
      written_.all_down.has_no_effect("since the service has no probe, and so is never down");
    }
  }

  [[nodiscard]] std::string region_names(const std::vector<RegionId>& regions) const {
    constexpr size_t kMostShown = 5;
    std::vector<std::string> names;
    for (const RegionId id : std::span(regions).first(std::min(regions.size(), kMostShown))) {
      names.push_back(plan_.regions[id].name);
    }
    if (regions.size() > kMostShown) names.emplace_back("...");
    return join(names, ", ");
  }

  const WrittenService& written_;
  const Service& service_;
  const Plan& plan_;
  std::vector<RegionId> ipv4_;
  std::vector<RegionId> ipv6_;
};

}  // namespace

void check_service(const WrittenService& written, const Plan& plan) {
  ServiceChecks(written, plan).run();
}

}  // namespace gslb
