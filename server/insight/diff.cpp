#include "server/insight/diff.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "server/insight/moves.h"
#include "zones/dnssec/key_schedule.h"
#include "zones/wire/rdata.h"

namespace gslb::insight {
namespace {

using nlohmann::json;

// What each side has under each name.
template <typename Item>
using Pairs = std::map<std::string, std::array<std::optional<Item>, 2>>;

template <typename Item>
const char* kind_of_change(const std::array<std::optional<Item>, 2>& sides) {
  if (!sides[0]) return "added";
  return sides[1] ? "changed" : "removed";
}

std::string address_list(const std::vector<IpAddress>& addresses) {
  std::vector<std::string> texts;
  texts.reserve(addresses.size());
  for (const IpAddress& address : addresses) texts.push_back(address.to_string());
  std::ranges::sort(texts);
  return join(texts, " ");
}

struct VisibleSetting {
  VisibleSetting(std::string words, uint32_t share = 1) : text(std::move(words)), weight(share) {}

  [[nodiscard]] std::string in_full() const {
    return weight == 1 ? text : fmt::format("{} weight {}", text, weight);
  }
  bool operator==(const VisibleSetting&) const = default;

  std::string text;
  uint32_t weight;  // Of an endpoint.
};

using VisibleSettings = std::map<std::string, VisibleSetting>;

// These two give the settings that clients can notice.
VisibleSettings own_settings(ServiceIn side) {
  const model::Service& service = side.service();
  return {{"ttl", format_duration(service.ttl)},
          {"min_ttl", format_duration(service.min_ttl)},
          {"address_hints", std::string(service.address_hints ? "true" : "false")}};
}

// As it was declared, so without the addresses that its alias happens to have.
std::string describe_endpoint(const model::Endpoint& endpoint) {
  const model::EndpointOptions& options = *endpoint.options;
  std::string text = endpoint.cname + address_list(endpoint.addresses);
  if (!options.pool.empty()) text = "pool " + options.pool;
  for (const Family family : kFamilies) {
    if (options.alias.empty() || !options.families[static_cast<size_t>(family)]) continue;
    text += fmt::format(" {} of {}", to_string(family), options.alias);
  }
  if (options.min_healthy != model::Quorum())
    text += " min_healthy " + to_string(options.min_healthy);
  if (options.max_share < 1) text += fmt::format(" max_share {:g}%", options.max_share * 100);
  return std::string(trim(text));
}

std::string describe_failback(Duration failback) {
  if (failback == model::kManualFailback) return "manual";
  return failback == 0s ? "auto" : format_duration(failback);
}

// Of one pool and those that lie in it, each under the path that leads there.
void add_level(const model::Model& model, const model::Pool& pool, const std::string& path,
               VisibleSettings& settings) {
  const auto add = [&](const std::string& name, std::string_view text) {
    settings.try_emplace(path.empty() ? name : name + " in " + path, std::string(text));
  };
  add("policy", to_string(pool.policy));
  add("min_healthy", to_string(pool.min_healthy));
  add("split", to_string(pool.split));
  add("answers", pool.answers == model::kAllAnswers ? "all" : std::to_string(pool.answers));
  add("exclusive", pool.exclusive ? "true" : "false");
  add("failback", describe_failback(pool.failback));
  // These may move nobody until a region fails.
  const auto add_regions = [&](const char* name, std::span<const geo::RegionId> regions) {
    std::vector<std::string> names;
    for (const geo::RegionId region : regions) names.push_back(model.regions[region].name);
    if (!names.empty()) add(name, join(names, ", "));
  };
  add_regions("geo.default", pool.geo.rare->default_regions());
  if (pool.geo.rare->reservation) add_regions("only_by_rule", pool.geo.rare->reservation->regions);
  for (size_t position = 0; position < pool.as_declared().size(); ++position) {
    const model::Endpoint& endpoint = pool.as_declared()[position];
    const std::string own_path = path.empty() ? endpoint.name : path + "/" + endpoint.name;
    const bool is_placed = endpoint.region != model::Endpoint::kNoRegion;
    const std::string region = is_placed ? model.regions[endpoint.region].name : own_path;
    settings.try_emplace(
        "endpoint " + (own_path == region ? region : fmt::format("{}/{}", region, own_path)),
        describe_endpoint(endpoint), endpoint.weight);
    if (const model::Pool* inner = pool.nested_at(position))
      add_level(model, *inner, own_path, settings);
  }
}

VisibleSettings pool_settings(ServiceIn side) {
  const model::Service& service = side.service();
  constexpr std::array kAllDownNames{"open", "servfail", ""};
  VisibleSettings settings{
      {"priority", std::string(to_string(service.pool->priority))},
      {"all_down", kAllDownNames.at(static_cast<size_t>(service.pool->all_down)) +
                       address_list(service.pool->fallback)}};
  if (service.pool->is_shared) settings.try_emplace("pool", service.pool_name);
  add_level(*side.state.model, *service.pool, "", settings);
  return settings;
}

// Those of its pool, under no name, and those of each endpoint that has its own.
std::map<std::string_view, std::set<probes::CheckId>> probe_identities(const model::Pool& pool) {
  std::map<std::string_view, std::set<probes::CheckId>> identities;
  const auto add = [&](std::string_view name, const model::Probes& probes) {
    std::set<probes::CheckId>& ids = identities[name];
    for (const probes::ProbeSettings& probe : probes)
      ids.insert(probes::identify({.probe = probe}));
  };
  add("", pool.probes);
  for (const model::Endpoint& endpoint : pool.endpoints) {
    if (endpoint.options->probes) add(endpoint.name, *endpoint.options->probes);
  }
  return identities;
}

// An endpoint that comes or goes with its probes is no change of probe.
bool probes_differ(const model::Pool& before, const model::Pool& after) {
  const auto was = probe_identities(before);
  const auto is = probe_identities(after);
  const auto of = [](const auto& identities, std::string_view name) {
    return identities.at(identities.contains(name) ? name : "");
  };
  std::set<std::string_view> names_before;
  for (const model::Endpoint& endpoint : before.endpoints) names_before.insert(endpoint.name);
  return was.at("") != is.at("") ||
         std::ranges::any_of(after.endpoints, [&](const model::Endpoint& one) {
           return names_before.contains(one.name) && of(was, one.name) != of(is, one.name);
         });
}

enum class Whose : uint8_t { kService, kPool, kBoth };

json changed_settings(ServiceIn before, ServiceIn after, Whose whose) {
  Pairs<VisibleSetting> settings;
  for (const size_t index : {0, 1}) {
    const ServiceIn side = index == 0 ? before : after;
    VisibleSettings visible = whose == Whose::kPool ? VisibleSettings() : own_settings(side);
    if (whose != Whose::kService) visible.merge(pool_settings(side));
    for (const auto& [name, value] : visible) settings[name][index] = value;
  }
  json changes = json::array();
  for (const auto& [name, sides] : settings) {
    if (sides[0] == sides[1]) continue;
    changes.push_back({{"setting", name},
                       {"from", sides[0] ? json(sides[0]->in_full()) : json()},
                       {"to", sides[1] ? json(sides[1]->in_full()) : json()}});
    if (sides[0] && sides[1] && sides[0]->text == sides[1]->text) {
      changes.back()["weight"] = {{"from", sides[0]->weight}, {"to", sides[1]->weight}};
    }
  }
  if (whose != Whose::kService && probes_differ(*before.service().pool, *after.service().pool)) {
    changes.push_back({{"setting", "probe"}, {"from", nullptr}, {"to", nullptr}});
  }
  return changes;
}

// The pairs of endpoints that differ in name alone, between which no client is said to move.
std::string renamings(ServiceIn before, ServiceIn after) {
  std::string text;
  for (const model::Endpoint& was : before.service().pool->endpoints) {
    for (const model::Endpoint& is : after.service().pool->endpoints) {
      if (was.name != is.name && gives_same_answer(was, is)) {
        text += fmt::format(";{} {}={}", was.region, was.name, is.name);
      }
    }
  }
  return text;
}

// Finds moves once for all the services that steer alike, and not at all for one that is as it was.
class MoveFinder {
 public:
  MoveFinder(const World& world, bool same_atlas) : world_(world), same_atlas_(same_atlas) {}

  const json& find(ServiceIn before, ServiceIn after) {
    const std::pair signatures{signature(before), signature(after)};
    json& moves = known_[{signatures.first + renamings(before, after), signatures.second}];
    const bool as_it_was = same_atlas_ && signatures.first == signatures.second;
    if (moves.is_null()) moves = find_moves(as_it_was ? nobody_ : world_, before, after);
    return moves;
  }

 private:
  // Equal for services that, given one atlas, send every client to the same endpoint.
  static std::string signature(ServiceIn side) {
    const model::Service& service = side.service();
    std::string text;
    service.pool->for_each_level([&](const model::Pool& pool) {
      text += fmt::format("{} {} {} {} {};", to_string(pool.policy), pool.geo.digest(),
                          to_string(pool.split), pool.answers, pool.depth);
      if (&pool != &*service.pool || pool.draws_by_name()) text += pool.label();
      for (const model::Endpoint& one : pool.as_declared()) {
        text += fmt::format(" {} {} {}", one.region, one.weight, one.options->max_share);
      }
    });
    for (const model::Endpoint& endpoint : service.pool->endpoints) {
      text += fmt::format(";{} {} {} {} {} {}", endpoint.region,
                          side.state.model->regions[endpoint.region].name, endpoint.name,
                          endpoint.weight, endpoint.serves(Family::kIpv4),
                          endpoint.serves(Family::kIpv6));
    }
    return text;
  }

  const World& world_;
  const World nobody_{};
  bool same_atlas_;
  std::map<std::pair<std::string, std::string>, json> known_;
};

// Null if clients would notice nothing.
json change_between(ServiceIn was, ServiceIn is, Whose whose, MoveFinder& finder) {
  json change = whose == Whose::kService ? json::object() : finder.find(was, is);
  const bool moves_clients =
      whose != Whose::kService && (!change["countries"].empty() || !change["networks"].empty() ||
                                   change.contains("groups") || change.contains("within_regions"));
  change["settings"] = changed_settings(was, is, whose);
  return change["settings"].empty() && !moves_clients ? json() : change;
}

Pairs<model::ServiceId> pair_services(const model::Model& before, const model::Model& after) {
  Pairs<model::ServiceId> services;
  for (const model::Service& service : before.services) services[service.name][0] = service.id;
  for (const model::Service& service : after.services) services[service.name][1] = service.id;
  return services;
}

// What befalls the users of a shared pool is given once, under `pools`.
json diff_services(const ServerState& before, const ServerState& after, const World& world) {
  json changed = json::array();
  std::map<std::pair<std::string, std::string>, json> by_pools;  // After, and before.
  MoveFinder finder(
      world, before.atlas().spec() == after.atlas().spec() && maps_steer_alike(before, after));
  for (const auto& [name, ids] : pair_services(*before.model, *after.model)) {
    if (before.catalog->atlas == after.catalog->atlas && ids[0] && ids[1] &&
        &before.model->services[*ids[0]] == &after.model->services[*ids[1]]) {
      continue;
    }
    json entry{{"service", name}, {"change", kind_of_change(ids)}};
    if (ids[0] && ids[1]) {
      const ServiceIn was{before, *ids[0]};
      const ServiceIn is{after, *ids[1]};
      const bool shared = was.service().pool->is_shared && is.service().pool->is_shared;
      if (shared) {
        const auto [pool, is_new] =
            by_pools.try_emplace({is.service().pool_name, was.service().pool_name});
        if (is_new) pool->second = change_between(was, is, Whose::kPool, finder);
        if (!pool->second.is_null()) pool->second["services"].push_back(name);
      }
      const json change = change_between(was, is, shared ? Whose::kService : Whose::kBoth, finder);
      if (change.is_null()) continue;
      entry.update(change);
    }
    changed.push_back(std::move(entry));
  }
  json pools = json::array();
  for (auto& [names, change] : by_pools) {
    if (!change.is_null()) pools.emplace_back(std::move(change))["pool"] = names.first;
  }
  return {{"services", std::move(changed)}, {"pools", std::move(pools)}};
}

std::set<std::string> records_of(std::optional<const zones::Zone*> zone) {
  std::set<std::string> records;
  if (!zone) return records;
  (*zone)->for_each_record([&](const zones::Record& record) {
    records.insert(fmt::format("{} {} {} ", record.owner.to_string(), static_cast<int>(record.type),
                               record.ttl) +
                   zones::canonical_rdata(record.type, record.rdata));
  });
  if (const zones::KeySchedule* keys = (*zone)->keys()) {
    for (const auto& key : keys->periods().front().published)
      records.insert(key->public_key().dnskey_line());
  }
  return records;
}

json diff_zones(const query::Catalog& before, const query::Catalog& after) {
  Pairs<const zones::Zone*> zones;
  for (const auto& zone : before.zones.all()) zones[zone->origin().to_string()][0] = zone.get();
  for (const auto& zone : after.zones.all()) zones[zone->origin().to_string()][1] = zone.get();
  json changed = json::array();
  for (const auto& [name, sides] : zones) {
    if (sides[0] == sides[1]) continue;
    const std::set<std::string> was = records_of(sides[0]);
    const std::set<std::string> is = records_of(sides[1]);
    if (sides[0] && sides[1] && was == is) continue;
    const auto kept = static_cast<size_t>(
        std::ranges::count_if(was, [&](const std::string& record) { return is.contains(record); }));
    changed.push_back({{"zone", name.substr(0, std::max<size_t>(name.size() - 1, 1))},
                       {"change", kind_of_change(sides)},
                       {"records_added", is.size() - kept},
                       {"records_removed", was.size() - kept}});
  }
  return changed;
}

}  // namespace

Result<json> diff_states(const ServerState& before, const ServerState& after,
                         const geo::GeoDatabases& places) {
  const auto world = World::survey(places, before, after);
  if (!world) return world.error();
  json diff = diff_services(before, after, *world);
  diff["zones"] = diff_zones(*before.catalog, *after.catalog);
  return diff;
}

}  // namespace gslb::insight
