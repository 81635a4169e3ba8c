#include "server/insight/moves.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "base/hash.h"
#include "base/text.h"
#include "geo/latency/map.h"

namespace gslb::insight {
namespace {

using nlohmann::json;

constexpr size_t kSubnetsPerCountry = 1024;
constexpr size_t kSubnetsPerNetwork = 64;
constexpr size_t kMostMapNetworks = 256;

// Shares of a sample, by the region that they leave and the one that they go to.
using Moves = std::map<std::pair<std::string_view, std::string_view>, double>;

// A client asks for addresses of its own family, if the service has them. Null if it gets none of
// the endpoints, as when a max_share leaves it to all_down.
const model::Endpoint* endpoint_for(ServiceIn side, const Prefix& subnet) {
  const model::Service& service = side.service();
  const Family own = subnet.address.family();
  const Family other = own == Family::kIpv4 ? Family::kIpv6 : Family::kIpv4;
  const steering::Decision decision = side.state.table->decide(
      side.state.atlas(), side.id, service.pool->serves(own) ? own : other, client_in(subnet));
  if (decision.answer == nullptr || decision.endpoint == steering::SteeredAnswer::kFallback) {
    return nullptr;
  }
  return &service.pool->endpoints[decision.endpoint];
}

std::string_view region_of(ServiceIn side, const model::Endpoint* endpoint) {
  if (endpoint == nullptr) return "(none)";
  return side.state.model->regions[endpoint->region].name;
}

Moves moves_of(const SubnetSample& sample, ServiceIn before, ServiceIn after) {
  Moves moves;
  for (const Prefix& subnet : sample.subnets()) {
    const std::pair move{region_of(before, endpoint_for(before, subnet)),
                         region_of(after, endpoint_for(after, subnet))};
    if (move.first != move.second) moves[move] += 1 / static_cast<double>(sample.subnets().size());
  }
  return moves;
}

// To three significant digits, so that a small share is not shown as none.
double significant(double share) { return parse_double(fmt::format("{:.3g}", share)).value_or(0); }

json move_json(const Moves::value_type& move) {
  return {
      {"from", move.first.first}, {"to", move.first.second}, {"share", significant(move.second)}};
}

bool divides_a_region(const model::Service& service) {
  std::set<geo::RegionId> regions;
  for (const model::Endpoint& endpoint : service.pool->endpoints) regions.insert(endpoint.region);
  return regions.size() < service.pool->endpoints.size();
}

// The region, and the endpoints that are left and joined.
using Switch = std::tuple<std::string_view, std::string_view, std::string_view>;

std::map<Switch, json> switches_of(const SubnetSample& sample, ServiceIn before, ServiceIn after) {
  std::map<std::string_view, double> stayers;
  std::map<Switch, double> switchers;
  for (const Prefix& subnet : sample.subnets()) {
    const model::Endpoint* was = endpoint_for(before, subnet);
    const model::Endpoint* is = endpoint_for(after, subnet);
    const std::string_view region = region_of(before, was);
    if (was == nullptr || is == nullptr || region != region_of(after, is)) continue;
    ++stayers[region];
    if (was->name != is->name && !gives_same_answer(*was, *is)) {
      ++switchers[{region, was->name, is->name}];
    }
  }
  std::map<Switch, json> switches;
  for (const auto& [one, count] : switchers) {
    const auto& [region, from, to] = one;
    switches[one] = {{"region", region},
                     {"from", from},
                     {"to", to},
                     {"share", significant(count / static_cast<double>(sample.subnets().size()))},
                     {"share_of_region", significant(count / stayers[region])}};
  }
  return switches;
}

// A network is listed only for a switch that it alone makes: the others would tell nothing new.
json moves_within_regions(const World& world, ServiceIn before, ServiceIn after) {
  json found = json::array();
  if (!divides_a_region(before.service()) && !divides_a_region(after.service())) return found;
  std::set<Switch> of_everyone;
  for (const Family family : kFamilies) {
    const SubnetSample& sample = world.everyone[static_cast<size_t>(family)];
    for (auto& [one, entry] : switches_of(sample, before, after)) {
      of_everyone.insert(one);
      entry.update({{"family", to_string(family)}, {"network", nullptr}});
      found.push_back(std::move(entry));
    }
  }
  for (const auto& [network, sample] : world.networks) {
    for (auto& [one, entry] : switches_of(sample, before, after)) {
      if (of_everyone.contains(one)) continue;
      entry.update(
          {{"family", to_string(network.address.family())}, {"network", network.to_string()}});
      found.push_back(std::move(entry));
    }
  }
  return found;
}

const geo::LatencyMap& map_in_use(const ServerState& state) {
  static const geo::LatencyMap kNone;
  const geo::LatencyMap* map = state.atlas().latency_map().get();
  return map != nullptr && state.atlas().spec().by_latency ? *map : kNone;
}

// Those of the maps' networks whose entries differ, the widest first. Samples of their countries
// stand for any past the limit.
std::vector<Prefix> remapped_networks(const ServerState& before, const ServerState& after) {
  if (maps_steer_alike(before, after)) return {};
  std::map<std::pair<uint8_t, Prefix>, std::array<uint64_t, 2>> digests;
  for (const size_t side : {0, 1}) {
    const geo::LatencyMap& map = map_in_use(side == 0 ? before : after);
    for (const geo::MapEntry& entry : map.entries) {
      if (!entry.clients.network) continue;
      std::string text = map.describe(entry.clients);
      for (const geo::MapRegion region : entry.order) text += " " + map.regions[region];
      digests[{entry.clients.network->length, *entry.clients.network}][side] += stable_hash(text);
    }
  }
  std::vector<Prefix> networks;
  for (const auto& [key, sides] : digests) {
    if (sides[0] != sides[1] && networks.size() < kMostMapNetworks) networks.push_back(key.second);
  }
  return networks;
}

}  // namespace

bool maps_steer_alike(const ServerState& before, const ServerState& after) {
  const geo::LatencyMap& was = map_in_use(before);
  const geo::LatencyMap& is = map_in_use(after);
  return &was == &is || was.steers_as(is);
}

Result<World> World::survey(const geo::GeoDatabases& places, const ServerState& before,
                            const ServerState& after) {
  World world;
  const Status walked = places.walk([&](const geo::LocatedBlock& block) {
    auto& samples = world.countries[static_cast<size_t>(block.family)];
    samples.try_emplace(block.place.country, kSubnetsPerCountry).first->second.add(block.prefix());
    world.everyone[static_cast<size_t>(block.family)].add(block.prefix());
  });
  if (!walked) return walked.error();
  // Where nothing is located, weights and the listed order still divide the clients.
  for (const Family family : kFamilies) {
    const auto index = static_cast<size_t>(family);
    if (!world.countries[index].empty()) continue;
    world.everyone[index].add(*Prefix::parse(family == Family::kIpv4 ? "0.0.0.0/0" : "2000::/3"));
    world.countries[index].emplace(geo::Country(), world.everyone[index]);
  }
  for (const std::vector<Prefix>& networks :
       {before.atlas().spec().networks, after.atlas().spec().networks,
        remapped_networks(before, after)}) {
    for (const Prefix& network : networks) {
      const auto [entry, is_new] = world.networks.try_emplace(network, kSubnetsPerNetwork);
      if (is_new) entry->second.add(network);
    }
  }
  auto groups = sample_groups(places, before.atlas().spec(), after.atlas().spec());
  if (!groups) return groups.error();
  world.groups = *std::move(groups);
  return world;
}

bool gives_same_answer(const model::Endpoint& one, const model::Endpoint& other) {
  return one.cname == other.cname && one.options->alias == other.options->alias &&
         std::ranges::is_permutation(one.addresses, other.addresses);
}

json find_moves(const World& world, ServiceIn before, ServiceIn after) {
  json found{{"countries", json::array()}, {"networks", json::array()}};
  for (const Family family : kFamilies) {
    const auto& countries = world.countries[static_cast<size_t>(family)];
    double located = 0;
    for (const auto& [country, sample] : countries) located += sample.coverage();
    double moved = 0;
    std::multimap<double, json, std::greater<>> by_size;
    for (const auto& [country, sample] : countries) {
      for (const auto& move : moves_of(sample, before, after)) {
        const double of_all = move.second * sample.coverage() / located;
        moved += of_all;
        json& entry = by_size.emplace(of_all, move_json(move))->second;
        entry["country"] = country.known() ? json(country.to_string()) : json();
        entry["family"] = to_string(family);
      }
    }
    found["moved"][to_lower(to_string(family))] = significant(moved);
    for (auto& [size, entry] : by_size) found["countries"].push_back(std::move(entry));
  }
  for (const auto& [network, sample] : world.networks) {
    for (const auto& move : moves_of(sample, before, after)) {
      found["networks"].emplace_back(move_json(move))["network"] = network.to_string();
    }
  }
  for (const auto& [group, sample] : world.groups) {
    for (const auto& move : moves_of(sample, before, after)) {
      found["groups"]
          .emplace_back(move_json(move))
          .update({{"group", group.first}, {"family", to_string(group.second)}});
    }
  }
  if (json within = moves_within_regions(world, before, after); !within.empty()) {
    found["within_regions"] = std::move(within);
  }
  return found;
}

}  // namespace gslb::insight
