#include "server/insight/stranding.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "base/some_of.h"
#include "base/text.h"
#include "server/insight/rule_names.h"
#include "server/model/confinement.h"

namespace gslb::insight {
namespace {

// By RegionId: the drains that take all clients.
using WholeDrains = std::vector<std::vector<const steering::Drain*>>;

WholeDrains whole_drains(const model::Model& model, std::span<const steering::Drain> drains) {
  WholeDrains by_region(model.regions.size());
  for (const steering::Drain& drain : drains) {
    const std::optional<geo::RegionId> region = model.find_region(drain.region);
    if (region && drain.percent >= 100) by_region[*region].push_back(&drain);
  }
  return by_region;
}

using LeafFilter = std::function<bool(const steering::Candidate&)>;

// The share of its clients that those leaves could take. One that is up takes none while it is held
// or in a pool below its min_healthy, and only so many under a cap.
double share_served_by(const steering::FamilyPool& pool, const LeafFilter& counts) {
  double share = 0;
  for (const steering::Candidate& one : pool.candidates) {
    if (one.standing.condition != steering::Condition::kUp) continue;
    const double within = one.nested != nullptr
                              ? share_served_by(one.nested->pool(pool.family), counts)
                              : static_cast<double>(counts(one));
    share += std::min(one.max_share(), within);
  }
  return share;
}

class ServiceAudit {
 public:
  ServiceAudit(const ServerState& state, const Cohort& cohort, const WholeDrains& causes,
               const WholeDrains& others)
      : service_(*cohort.front()),
        name_(cohort.size() == 1
                  ? service_.name
                  : fmt::format("{} services of pool {}", cohort.size(), service_.pool_name)),
        route_(*state.table->routes[service_.id]),
        causes_(causes),
        others_(others) {}

  [[nodiscard]] std::vector<std::string> strandings() const {
    const auto everyone = stranded_families([](const steering::Candidate&) { return true; });
    if (everyone) return {name_ + *everyone};
    std::vector<std::string> found = under_own_rules();
    if (!found.empty() || !has_nested_strict_rules(*service_.pool)) return found;
    for (const model::Confinement& group : confinements_of(*service_.pool)) {
      const auto families = stranded_families(
          [&](const steering::Candidate& leaf) { return group.leaves[leaf.answer.endpoint]; });
      if (!families) continue;
      found.push_back(fmt::format("{}{} for clients under a nested pool's strict rule for {}",
                                  name_, *families, group.clients));
    }
    return found;
  }

 private:
  enum class Left : uint8_t { kEnough, kTooLittle, kNothing };

  [[nodiscard]] std::vector<std::string> under_own_rules() const {
    if (!route_.has_strict_rules) return {};
    const auto others = stranded_families(
        [&](const steering::Candidate& leaf) { return !route_.geo.reserves(leaf.region); });
    if (others) return {name_ + *others + " outside its only_by_rule regions"};

    const auto stranded_under = [&](const model::GeoRule& rule) {
      return stranded_families([&](const steering::Candidate& leaf) {
        return std::ranges::count(rule.regions, leaf.region) > 0;
      });
    };
    const auto is_stranded = [&](const model::GeoRule& rule) {
      return rule.strict && stranded_under(rule);
    };
    std::vector<std::string> found;
    for (const auto& [kind, match, rule] : name_rules(route_.geo, is_stranded)) {
      const std::string_view kind_name = kind;
      found.push_back(fmt::format(
          "{}{} for clients under the strict {}", name_, *stranded_under(*rule),
          kind_name == "default" ? "geo.default" : fmt::format("rule for {} {}", kind, match)));
    }
    return found;
  }

  // Nothing if none is stranded, and otherwise what is to follow the service's name.
  [[nodiscard]] std::optional<std::string> stranded_families(const LeafFilter& allowed) const {
    std::optional<std::string> stranded;
    bool spared = false;
    bool has_some = false;
    for (const Family family : kFamilies) {
      if (!service_.pool->serves(family)) continue;
      const Left left = left_in(route_.pool(family), allowed);
      spared |= left == Left::kEnough;
      has_some |= left == Left::kTooLittle;
      if (left != Left::kEnough) stranded = fmt::format(" over {}", to_string(family));
    }
    if (!stranded) return std::nullopt;
    return (spared ? *stranded : "") +
           (has_some ? " (but for some that are held, capped or below min_healthy)" : "");
  }

  [[nodiscard]] Left left_in(const steering::FamilyPool& pool, const LeafFilter& allowed) const {
    const auto is_taken = [&](const steering::Candidate& leaf) {
      return allowed(leaf) && emptied_by(causes_, leaf);
    };
    const auto stays = [&](const steering::Candidate& leaf) {
      return allowed(leaf) && leaf.health == steering::Condition::kUp &&
             !emptied_by(causes_, leaf) && !emptied_by(others_, leaf);
    };
    const steering::Leaves leaves = pool.leaves();
    if (std::ranges::none_of(leaves, is_taken)) return Left::kEnough;
    if (std::ranges::none_of(leaves, stays)) return Left::kNothing;
    constexpr double kAllButRounding = 1 - 1e-9;
    const bool falls_short = share_served_by(pool, stays) < kAllButRounding &&
                             share_served_by(pool, is_taken) >= kAllButRounding;
    return falls_short ? Left::kTooLittle : Left::kEnough;
  }

  [[nodiscard]] bool emptied_by(const WholeDrains& drains,
                                const steering::Candidate& candidate) const {
    return std::ranges::any_of(drains[candidate.region], [&](const steering::Drain* drain) {
      return drain->covers_in_region(service_.name,
                                     service_.pool->endpoints[candidate.answer.endpoint].name);
    });
  }

  const model::Service& service_;
  std::string name_;
  const steering::Route& route_;
  const WholeDrains& causes_;
  const WholeDrains& others_;
};

}  // namespace

std::vector<Stranding> find_strandings(const ServerState& state,
                                       std::span<const steering::Drain> causes,
                                       std::span<const steering::Drain> others) {
  const WholeDrains whole_causes = whole_drains(*state.model, causes);
  const WholeDrains whole_others = whole_drains(*state.model, others);
  std::vector<Stranding> found;
  for (const Cohort& cohort : find_cohorts(*state.model, causes, others)) {
    for (std::string& description :
         ServiceAudit(state, cohort, whole_causes, whole_others).strandings()) {
      found.push_back({cohort, std::move(description)});
    }
  }
  return found;
}

std::string list_strandings(std::span<const Stranding> strandings) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> named;
  std::ranges::transform(strandings, std::back_inserter(named), &Stranding::description);
  return some_of(named, kMostNamed);
}

}  // namespace gslb::insight
