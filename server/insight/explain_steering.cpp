#include "server/insight/explain_steering.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "server/insight/explain_latency.h"
#include "server/insight/rule_names.h"
#include "server/steering/trace.h"

namespace gslb::insight {
namespace {

using nlohmann::json;
using Level = steering::Trace::Level;

// In the order of their enumerations.
constexpr std::array kObstacleNames{
    "none", "strict_rule", "drained",   "unprobed",      "ejected",    "down", "standby",
    "held", "unresolved",  "max_share", "partial_drain", "slow_start", "load"};
constexpr std::array kMethodNames{"only_choice", "in_order",      "by_weight", "spread",
                                  "none_admits", "all_down_rule", "several",   "excess"};
constexpr std::array kLocatorNames{"nothing", "subnet", "resolver"};

bool goes_by_latency(const Level& level) {
  return (level.route->atlas_view & geo::ViewSpec::kByLatency) != 0;
}

json text_or_null(std::string_view text) { return text.empty() ? json() : json(text); }

class SteeringExplainer {
 public:
  SteeringExplainer(const ServerState& state, model::ServiceId id, Family family,
                    const steering::Client& client, const geo::GeoDatabases* places)
      : state_(state),
        model_(*state.model),
        service_(model_.services[id]),
        table_(*state.table),
        route_(*table_.routes[id]),
        family_(family),
        client_(client),
        trace_(table_.explain(state.atlas(), id, family, client)),
        chosen_(trace_.given.empty() ? nullptr : trace_.given.front()) {
    for (const Level& level : trace_.levels) {
      if (located_by_ == steering::LocatedBy::kNothing) located_by_ = level.located_by;
      if (level.home != nullptr) home_ = level.home;
      if (goes_by_latency(level) && !latency_) latency_.emplace(state, client, level.located_by);
    }
    if (places != nullptr && located_by_ != steering::LocatedBy::kNothing) {
      location_ = places->locate(located_address(),
                                 {.uses_registered_country = model_.uses_registered_country});
      asn_ = places->asn_of(located_address());
    }
  }

  [[nodiscard]] json explain() const {
    json ranking = json::array();
    for (const steering::Trace::Step& step : trace_.steps) ranking.push_back(step_json(step));
    return {{"service", service_.name},
            {"pool", text_or_null(service_.pool_name)},
            {"policy", to_string(service_.pool->policy)},
            {"family", to_string(family_)},
            {"region", chosen_ != nullptr ? json(region_of(*chosen_).name) : json()},
            {"endpoint", chosen_ != nullptr ? json(endpoint_of(*chosen_).name) : json()},
            {"method", kMethodNames.at(static_cast<size_t>(trace_.levels.front().method))},
            {"reason", reason_for_choice() + restraints()},
            {"ttl_reason", text_or_null(reason_for_ttl())},
            {"all_down", trace_.all_down},
            {"hashed", trace_.hashed},
            {"location", location_json()},
            {"rules", rules_json()},
            {"latency", latency_ ? latency_->to_json() : json()},
            {"ranking", with_absentees(std::move(ranking))},
            {"fleet_warnings", state_.fleet_warnings}};
  }

 private:
  [[nodiscard]] const model::Region& region_of(const steering::Candidate& one) const {
    return model_.regions[one.region];
  }
  [[nodiscard]] const model::Endpoint& endpoint_of(const steering::Candidate& one) const {
    return service_.pool->endpoints[one.answer.endpoint];
  }
  [[nodiscard]] const IpAddress& located_address() const {
    return located_by_ == steering::LocatedBy::kSubnet ? client_.subnet->address : client_.resolver;
  }

  [[nodiscard]] json location_json() const {
    const bool is_needed = std::ranges::any_of(trace_.levels, [](const Level& level) {
      return level.route->policy == model::Policy::kNearest || level.route->has_strict_rules;
    });
    json where{
        {"by", is_needed ? kLocatorNames.at(static_cast<size_t>(located_by_)) : "not_needed"}};
    for (const char* key : {"address", "network", "database", "asn", "country", "continent",
                            "latitude", "longitude"}) {
      where[key] = nullptr;
    }
    if (located_by_ != steering::LocatedBy::kNothing)
      where["address"] = located_address().to_string();
    if (asn_.known()) where["asn"] = asn_.number;
    where["subdivisions"] = json::array();
    if (!location_) return where;
    for (const geo::Subdivision& part : location_->subdivisions) {
      if (part.name == geo::Subdivision::kUnknown) continue;
      where["subdivisions"].push_back(escape_controls(part.to_string()));
    }
    const geo::Place& place = location_->place;
    where.update({{"network", location_->network.to_string()},
                  {"database", location_->file},
                  {"country", text_or_null(place.country.to_string())},
                  {"continent", text_or_null(to_string(place.continent))},
                  {"latitude", std::round(place.coordinates.latitude * 100) / 100},
                  {"longitude", std::round(place.coordinates.longitude * 100) / 100}});
    return where;
  }

  [[nodiscard]] json rules_json() const {
    json rules = json::array();
    for (const Level& level : trace_.levels) add_rules(level, rules);
    return rules;
  }

  void add_rules(const Level& level, json& rules) const {
    const auto is_reserved = [&](geo::RegionId region) {
      return level.route->geo.reserves(region);
    };
    const auto applies = [&](const model::GeoRule& rule) {
      return &rule == level.rules.fence ||
             (&rule == level.rules.preferred && (level.route->policy == model::Policy::kNearest ||
                                                 std::ranges::any_of(rule.regions, is_reserved)));
    };
    for (const auto& [kind, match, rule] : name_rules(level.route->geo, applies)) {
      json regions = json::array();
      for (const geo::RegionId region : rule->regions)
        regions.push_back(model_.regions[region].name);
      json entry{{"kind", kind}, {"match", match}, {"regions", regions}, {"strict", rule->strict}};
      if (std::ranges::count(rules, entry) == 0) rules.push_back(std::move(entry));
    }
  }

  // Of this family.
  [[nodiscard]] std::vector<steering::Member> members_of(const model::Endpoint& endpoint) const {
    const model::Pool& pool = *service_.pool;
    const auto id = static_cast<model::EndpointId>(&endpoint - pool.endpoints.data());
    std::vector<steering::Member> members;
    for (const steering::Member& member : state_.health.members(pool, id)) {
      if (member.counts_for(pool, family_)) members.push_back(member);
    }
    return members;
  }

  [[nodiscard]] json votes_json(const model::Endpoint& endpoint) const {
    json votes = json::array();
    for (const steering::Member& member : members_of(endpoint)) {
      const steering::Target& target = state_.health.target(member);
      if (target.others.total() == 0) continue;
      const std::optional<IpAddress> address = member.address(*service_.pool);
      votes.push_back({{"address", address ? json(address->to_string()) : json()},
                       {"up", target.votes().up},
                       {"down", target.votes().down}});
    }
    return votes;
  }

  [[nodiscard]] json row(const model::Endpoint& endpoint, const char* obstacle,
                         const std::string& reason, bool chosen) const {
    const model::Region& region = model_.regions[endpoint.region];
    json distance;
    if (location_ && region.has_location)
      distance = std::lround(geo::distance_km(location_->place.coordinates, region.location));
    return {{"region", region.name},         {"endpoint", endpoint.name},
            {"distance_km", distance},       {"chosen", chosen},
            {"obstacle", obstacle},          {"reason", text_or_null(reason)},
            {"votes", votes_json(endpoint)}, {"bias_km", std::lround(region.position().bias_km)}};
  }

  [[nodiscard]] json step_json(const steering::Trace::Step& step) const {
    const steering::Obstacle obstacle =
        step.obstacle == steering::Obstacle::kNone ? own_trouble(*step.candidate) : step.obstacle;
    if (obstacle == steering::Obstacle::kStrictRule && region_of(*step.candidate).only_by_rule) {
      return row(endpoint_of(*step.candidate), "only_by_rule",
                 "only for clients whose geo rules send them there", false);
    }
    return row(endpoint_of(*step.candidate), kObstacleNames.at(static_cast<size_t>(obstacle)),
               describe(*step.candidate, obstacle),
               std::ranges::count(trace_.given, step.candidate) > 0);
  }

  // What is wrong with an endpoint that is in the running only because nothing is better.
  static steering::Obstacle own_trouble(const steering::Candidate& candidate) {
    if (candidate.standing.unresolved) return steering::Obstacle::kUnresolved;
    if (candidate.standing.drained) return steering::Obstacle::kDrained;
    if (candidate.standing.held && candidate.health == steering::Condition::kUp) {
      return steering::Obstacle::kHeld;
    }
    constexpr std::array kByCondition{steering::Obstacle::kNone, steering::Obstacle::kUnprobed,
                                      steering::Obstacle::kEjected, steering::Obstacle::kDown};
    return kByCondition.at(static_cast<size_t>(candidate.standing.condition));
  }

  [[nodiscard]] json with_absentees(json ranking) const {
    for (const model::Endpoint& endpoint : service_.pool->endpoints) {
      if (endpoint.serves(family_)) continue;
      ranking.push_back(
          row(endpoint, "no_address", fmt::format("has no {} address", to_string(family_)), false));
    }
    return ranking;
  }

  [[nodiscard]] std::string describe(const steering::Candidate& candidate,
                                     steering::Obstacle obstacle) const {
    const auto limited = [&](std::string_view cause, double share) {
      return fmt::format("{}: takes {:.0f}% of {}, and not this one", cause, share * 100,
                         client_.subnet ? "subnets" : "resolvers");
    };
    switch (obstacle) {
      case steering::Obstacle::kNone:
        break;
      case steering::Obstacle::kStrictRule:
        return "a strict geo rule keeps this client out";
      case steering::Obstacle::kDrained:
        return "drained" + drain_reason(candidate);
      case steering::Obstacle::kUnprobed:
        return "not probed yet";
      case steering::Obstacle::kEjected:
        return "ejected: too many of the region's requests fail";
      case steering::Obstacle::kDown:
        if (candidate.health == steering::Condition::kDown) return "down" + outage(candidate);
        return "up, but in a pool that has fewer than its min_healthy";
      case steering::Obstacle::kStandby:
        return "a standby, with weight 0";
      case steering::Obstacle::kHeld:
        return "held out since it was lost, until failback";
      case steering::Obstacle::kUnresolved:
        return fmt::format("its alias {} has no {} address yet",
                           endpoint_of(candidate).options->alias, to_string(family_));
      case steering::Obstacle::kMaxShare:
        return "this client is outside its max_share";
      case steering::Obstacle::kPartialDrain:
        return limited(candidate.undrained_share(table_.now) < candidate.kept_share(table_.now)
                           ? "warming up after a drain"
                           : "partly drained",
                       candidate.undrained_share(table_.now));
      case steering::Obstacle::kSlowStart:
        return limited("in slow start", candidate.slow_start().at(table_.now));
      case steering::Obstacle::kLoad: {
        const steering::Door& door = table_.regions[candidate.region].doors[client_.kind()];
        const double admit = door.admit[static_cast<size_t>(route_.priority)];
        const bool is_home = home_ != nullptr && home_->region == candidate.region;
        if (is_home || admit <= door.guests) return limited("shedding load", admit);
        return fmt::format(
            "short of room: takes {:.0f}% of those that others shed, and not this one",
            door.guests * 100);
      }
    }
    return "";
  }

  // Of the region that it is given, and of the one that sheds it.
  [[nodiscard]] std::string restraints() const {
    const auto of = [&](const steering::Candidate* one) -> std::string {
      if (one == nullptr || table_.regions[one->region].restraint == steering::Restraint::kNone)
        return "";
      return fmt::format("; load steering is holding back in {}: {}", region_of(*one).name,
                         steering::advice_on(table_.regions[one->region].restraint));
    };
    const bool at_home = chosen_ != nullptr && home_ != nullptr && home_->region == chosen_->region;
    return of(chosen_) + (at_home ? "" : of(home_));
  }

  [[nodiscard]] std::string drain_reason(const steering::Candidate& candidate) const {
    for (const steering::Drain& drain : state_.drains) {
      const bool in_force = drain.starts_at <= state_.now && !drain.expired(state_.now);
      if (in_force && drain.percent >= 100 && !drain.reason.empty() &&
          drain.covers(model_, service_.name, endpoint_of(candidate))) {
        return ": " + drain.reason;
      }
    }
    return "";
  }

  // As in " for 2m: connection refused", of the first address that is down.
  [[nodiscard]] std::string outage(const steering::Candidate& candidate) const {
    const model::Endpoint& endpoint = endpoint_of(candidate);
    for (const steering::Member& member : members_of(endpoint)) {
      const steering::Target& target = state_.health.target(member);
      if (target.record.condition != steering::Condition::kDown) continue;
      const probes::CheckStatus& own = target.status;
      if (!own.breaker.down()) return ": other nameservers say so";
      const auto age = std::chrono::floor<std::chrono::seconds>(state_.now - own.breaker.since);
      return " for " + format_duration(age) + (own.cause.empty() ? "" : ": " + own.cause);
    }
    return endpoint.cname.empty() ? "" : ", as " + endpoint.cname + " is";
  }

  [[nodiscard]] std::string reason_for_choice() const {
    if (chosen_ == nullptr) {
      return fmt::format("every endpoint is down, and all_down says {}",
                         trace_.decision.answer == nullptr ? "SERVFAIL" : "to give the fallback");
    }
    if (chosen_->standing.unresolved) return "no alias that it may use has an address yet";
    if (chosen_->standing.drained)
      return "every endpoint that it may use is drained, so drains are ignored";
    if (trace_.all_down)
      return "every undrained endpoint that it may use is down, so health is ignored";
    if (trace_.caps_lifted) return "nothing else is healthy, so its max_share gives way";
    std::string reason;
    const std::vector<std::string_view> path = split(endpoint_of(*chosen_).name, '/');
    for (size_t depth = 0; depth < trace_.levels.size(); ++depth) {
      if (depth > 0) reason += "; there, ";
      if (depth + 1 < trace_.levels.size()) reason += fmt::format("{}: ", path.at(depth));
      reason += reason_within(trace_.levels[depth]);
    }
    if (chosen_->forced_up) reason += "; it is forced up";
    const std::string& alias = endpoint_of(*chosen_).options->alias;
    if (alias.empty() || !state_.presumed_healthy) return reason;
    return fmt::format("{}; {} is not looked up offline, so its address here is a stand-in", reason,
                       alias);
  }

  [[nodiscard]] std::string reason_within(const Level& level) const {
    switch (level.method) {
      case steering::Method::kOnlyChoice:
        return level.route->pool(family_).is_exclusive
                   ? "every client gets the first available in the listed order"
                   : "it is the only endpoint available";
      case steering::Method::kByWeight:
        return level.route->split == model::Split::kQuery
                   ? "this query drew it, by weight, and the next may draw another"
                   : "the subnet's hash drew it, by weight";
      case steering::Method::kSeveral:
        return "it is one of the best that are available, which are given together";
      case steering::Method::kSpread:
        return "its first choice turned it away, and that overflow is being spread by capacity";
      case steering::Method::kNoneAdmits:
        if (level.chosen == level.home)
          return "it would be shed, but no other region has room for it";
        if (level.home != nullptr) return "only a region that is in slow start has room for it";
        return "every region turns this subnet away, so they share such subnets by capacity";
      case steering::Method::kExcess:
        return level.chosen->standing.healthy()
                   ? "no region has offered it room, and this one is the best able to bear the "
                     "excess, or else the smallest"
                   : "no healthy region has room for it, so it goes to the smallest that is "
                     "swamped, which keeps the others up";
      case steering::Method::kInOrder:
      case steering::Method::kAllDownRule:
        break;
    }
    return reason_in_order(level);
  }

  [[nodiscard]] std::string reason_in_order(const Level& level) const {
    if (level.route->policy == model::Policy::kFailover)
      return "it is the first available in the listed order";
    const geo::RegionId region = level.chosen->region;
    const auto by_default = level.route->geo.rare->default_regions();
    const model::GeoRule* rule = level.rules.preferred;
    if (rule != nullptr && rule->regions.data() != by_default.data() &&
        std::ranges::count(rule->regions, region) > 0) {
      return "a geo rule prefers it";
    }
    if (std::ranges::count(by_default, region) > 0)
      return "it is the first available in geo.default";
    if (level.located_by == steering::LocatedBy::kNothing) {
      return "the client is located nowhere, and it is the first available in the listed order";
    }
    if (goes_by_latency(level) && latency_->entry() != nullptr) {
      return fmt::format("it is the first region in the latency map's order{}",
                         level.favourite->region == region ? "" : " that will take this client");
    }
    if (model_.regions[region].position().tier != geo::Position::Tier::kLocated) {
      return "no rule or distance puts another available region before it";
    }
    const auto is_biased = [&](const model::Endpoint& one) {
      return model_.regions[one.region].bias_km != 0;
    };
    return fmt::format(
        "it is the nearest region{}{}",
        level.favourite->region == region ? "" : " that will take this client",
        std::ranges::any_of(service_.pool->endpoints, is_biased) ? ", counting bias" : "");
  }

  [[nodiscard]] std::string reason_for_ttl() const {
    if (trace_.decision.answer == nullptr || trace_.decision.ttl == route_.ttl) return "";
    return "min_ttl, since the endpoint is unhealthy or about to be drained";
  }

  const ServerState& state_;
  const model::Model& model_;
  const model::Service& service_;
  const steering::Table& table_;
  const steering::Route& route_;
  Family family_;
  const steering::Client& client_;
  steering::Trace trace_;
  const steering::Candidate* chosen_;          // A leaf; null when all_down decided.
  const steering::Candidate* home_ = nullptr;  // The innermost that is shedding the client.
  steering::LocatedBy located_by_ = steering::LocatedBy::kNothing;
  std::optional<geo::Location> location_;
  geo::Asn asn_;
  std::optional<LatencyExplainer> latency_;  // If a pool on the way has that policy.
};

}  // namespace

json explain_steering(const ServerState& state, model::ServiceId service, Family family,
                      const steering::Client& client, const geo::GeoDatabases* places) {
  return SteeringExplainer(state, service, family, client, places).explain();
}

}  // namespace gslb::insight
