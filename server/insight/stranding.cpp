#include "server/insight/stranding.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "server/insight/rule_names.h"

namespace gslb {
namespace {

class ServiceAudit {
 public:
  ServiceAudit(const Situation& situation, ServiceId id, std::span<const Drain> causes,
               std::span<const Drain> others)
      : model_(*situation.model),
        service_(model_.services[id]),
        route_(*situation.table->routes[id]),
        causes_(causes),
        others_(others) {}

  [[nodiscard]] std::vector<std::string> strandings() const {
    const auto everyone = stranded_families([](RegionId) { return true; });
    if (everyone) return {service_.name + *everyone};
    if (!route_.has_strict_rules) return {};

    const auto stranded_under = [&](const GeoRule& rule) {
      return stranded_families(
          [&](RegionId region) { return std::ranges::count(rule.regions, region) > 0; });
    };
    const auto is_stranded = [&](const GeoRule& rule) {
      return rule.strict && stranded_under(rule);
    };
    std::vector<std::string> found;
    for (const auto& [kind, match, rule] : name_rules(route_.geo, is_stranded)) {
      found.push_back(fmt::format("{}{} for clients under the strict rule for {} {}", service_.name,
                                  *stranded_under(*rule), kind, match));
    }
    return found;
  }

 private:
  using RegionFilter = std::function<bool(RegionId)>;

  // Nothing if none is stranded; empty if every family that the service has is.
  [[nodiscard]] std::optional<std::string> stranded_families(const RegionFilter& allowed) const {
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

  [[nodiscard]] bool strands(const FamilyPool& pool, const RegionFilter& allowed) const {
    bool involved = false;
    for (const Candidate& candidate : pool.candidates) {
      if (!allowed(candidate.region)) continue;
      if (emptied_by(causes_, candidate)) {
        involved = true;
      } else if (candidate.standing.condition == Condition::kUp &&
                 !emptied_by(others_, candidate)) {
        return false;
      }
    }
    return involved;
  }

  [[nodiscard]] bool emptied_by(std::span<const Drain> drains, const Candidate& candidate) const {
    return std::ranges::any_of(drains, [&](const Drain& drain) {
      return drain.percent >= 100 &&
             drain.covers(model_, service_.name,
                          service_.pool->endpoints[candidate.answer.endpoint]);
    });
  }

  const Model& model_;
  const Service& service_;
  const Route& route_;
  std::span<const Drain> causes_;
  std::span<const Drain> others_;
};

}  // namespace

std::vector<Stranding> find_strandings(const Situation& situation, std::span<const Drain> causes,
                                       std::span<const Drain> others) {
  std::vector<Stranding> found;
  for (const Service& service : situation.model->services) {
    const ServiceId id = service.id;
    for (std::string& description : ServiceAudit(situation, id, causes, others).strandings()) {
      found.push_back({id, std::move(description)});
    }
  }
  return found;
}

std::string list_strandings(std::span<const Stranding> strandings) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> named;
  for (const Stranding& stranding : strandings.first(std::min(strandings.size(), kMostNamed))) {
    named.push_back(stranding.description);
  }
  const size_t rest = strandings.size() - named.size();
  return join(named, ", ") + (rest > 0 ? fmt::format(" and {} more", rest) : "");
}

}  // namespace gslb
