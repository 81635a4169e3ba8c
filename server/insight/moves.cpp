#include "server/insight/moves.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace gslb {
namespace {

using nlohmann::json;

constexpr size_t kSubnetsPerCountry = 1024;
constexpr size_t kSubnetsPerNetwork = 64;

// Shares of a sample, by the region that they leave and the one that they go to.
using Moves = std::map<std::pair<std::string_view, std::string_view>, double>;

// A client asks for addresses of its own family, if the service has them.
std::string_view region_for(ServiceIn side, const Prefix& subnet) {
  const Service& service = side.service();
  const Family own = subnet.address.family();
  const Family other = own == Family::kIpv4 ? Family::kIpv6 : Family::kIpv4;
  const Decision decision = side.situation.snapshot.table->decide(
      side.situation.atlas(), side.id, service.serves(own) ? own : other, {.subnet = subnet});
  return side.situation.plan().regions[service.endpoints[decision.answer->endpoint].region].name;
}

Moves moves_of(const SubnetSample& sample, ServiceIn before, ServiceIn after) {
  Moves moves;
  for (const Prefix& subnet : sample.subnets()) {
    const std::pair move{region_for(before, subnet), region_for(after, subnet)};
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

}  // namespace

Result<World> World::survey(const GeoDatabases& places, const Situation& before,
                            const Situation& after) {
  World world;
  const Status walked = places.walk([&](const LocatedBlock& block) {
    auto& samples = world.countries[static_cast<size_t>(block.family)];
    samples.try_emplace(block.place.country, kSubnetsPerCountry).first->second.add(block.prefix());
  });
  if (!walked) return walked.error();
  // Where nothing is located, weights and the listed order still divide the clients.
  if (world.countries[0].empty() && world.countries[1].empty()) {
    world.countries[0].try_emplace({}, kSubnetsPerCountry).first->second.add({});
  }
  for (const Situation* situation : {&before, &after}) {
    for (const Prefix& network : situation->atlas().spec().networks) {
      const auto [entry, is_new] = world.networks.try_emplace(network, kSubnetsPerNetwork);
      if (is_new) entry->second.add(network);
    }
  }
  return world;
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
  return found;
}

}  // namespace gslb
