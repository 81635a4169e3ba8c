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

// Visits each with whether it, and every pool around it, is up and may take any number of clients.
template <typename Visit>
void for_each_leaf(const steering::FamilyPool& pool, bool is_sound, const Visit& visit) {
  for (const steering::Candidate& one : pool.candidates) {
    const bool is_too =
        is_sound && one.standing.condition == steering::Condition::kUp && one.max_share() >= 1;
    if (one.nested == nullptr) {
      visit(one, is_too);
    } else {
      for_each_leaf(one.nested->pool(pool.family), is_too, visit);
    }
  }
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
  using LeafFilter = std::function<bool(const steering::Candidate&)>;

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

  // Nothing if none is stranded; empty if every family that the service has is.
  [[nodiscard]] std::optional<std::string> stranded_families(const LeafFilter& allowed) const {
    std::optional<std::string> stranded;
    bool spared = false;
    for (const Family family : kFamilies) {
      if (!service_.pool->serves(family)) continue;
      if (strands(route_.pool(family), allowed)) {
        stranded = fmt::format(" over {}", to_string(family));
      } else {
        spared = true;
      }
    }
    return stranded && !spared ? "" : stranded;
  }

  // One that is up but held, capped or in a pool below its min_healthy is no place for the clients
  // of one that is none of those.
  [[nodiscard]] bool strands(const steering::FamilyPool& pool, const LeafFilter& allowed) const {
    bool involved = false;
    bool takes_a_sound_one = false;
    bool leaves_one_up = false;
    bool leaves_a_sound_one = false;
    for_each_leaf(pool, /*is_sound=*/true, [&](const steering::Candidate& leaf, bool is_sound) {
      if (!allowed(leaf)) return;
      if (emptied_by(causes_, leaf)) {
        involved = true;
        takes_a_sound_one |= is_sound;
      } else if (leaf.health == steering::Condition::kUp && !emptied_by(others_, leaf)) {
        leaves_one_up = true;
        leaves_a_sound_one |= is_sound;
      }
    });
    return involved && (takes_a_sound_one ? !leaves_a_sound_one : !leaves_one_up);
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
