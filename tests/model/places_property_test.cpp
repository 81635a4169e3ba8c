#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "base/text.h"
#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/model/virtual_server.h"
#include "tests/support/must.h"
#include "tests/support/rounds.h"
#include "zones/dnssec/key_files.h"

namespace gslb::test::model_tests {
namespace {

// Random databases and rules for the 128 /24s from 80.0.0.0, beside a plain reading of the manual
// that says where each of them should go.
class RandomPlaces {
 public:
  explicit RandomPlaces(uint64_t seed) : random_(seed) {
    write_databases();
    for (size_t id = 0; id < kRegions; ++id) {
      sites_[id] = {{random_.between(-60, 60), random_.between(-180, 180)},
                    random_.chance(0.3) ? random_.between(-4000, 4000) : 0};
    }
    global_ = random_rules();
    own_ = random_rules();
    std::erase_if(own_, [&](const auto& /*kind*/) { return random_.chance(0.5); });
    const auto key = zones::SigningKey::generate(*zones::Name::parse("example.com"),
                                                 zones::KeyAlgorithm::kEd25519, 3600);
    must(zones::store_new_key(folder_.path("keys"), key, {.activate = wall_now()}));
    write_configuration();
    server_.emplace(folder_);
  }

  void check_order() {
    std::set<std::string> failing;
    std::set<size_t> down;
    for (size_t id = 0; id < kRegions; ++id) {
      if (random_.chance(0.4)) failing.insert(host_of(*down.insert(id).first));
    }
    server_->set_failing(failing);
    server_->pass(20min);
    for (int subnet = 0; subnet < kSubnets; ++subnet) {
      for (const char* service : {"near.example.com", "own.example.com"}) {
        const std::vector<size_t> order = order_for(subnet, rules_of(service));
        const auto up = std::ranges::find_if(order, [&](size_t id) { return !down.contains(id); });
        ASSERT_EQ(region_for(service, subnet), up != order.end() ? *up : order.front())
            << service << " for subnet " << subnet << '\n'
            << folder_.read("gslbd.yaml");
      }
    }
  }

  void disturb() {
    server_->drain({.region = name_of(random_.below(kRegions)),
                    .percent = random_.chance(0.5) ? 100.0 : 40.0});
    for (int times = 0; times < 3; ++times) {
      server_->pass(5s);
      for (size_t id = 0; id < kRegions; ++id) {
        const double load = id < kOpenRegions ? random_.between(0.6, 2) : 0.1;
        server_->send(
            steering::FeedRead{name_of(id), probes::LoadReport{load, "cpu", server_->now()}});
      }
    }
  }

  void check_fences_and_scopes() const {
    for (const char* service : kServices) {
      std::vector<size_t> regions(kSubnets);
      for (int subnet = 0; subnet < kSubnets; ++subnet)
        regions[subnet] = region_for(service, subnet);
      for (int subnet = 0; subnet < kSubnets; ++subnet) {
        SCOPED_TRACE(fmt::format("{} for subnet {}", service, subnet));
        ASSERT_EQ(std::ranges::count(order_for(subnet, rules_of(service)), regions[subnet]), 1)
            << folder_.read("gslbd.yaml");
        const int scope = server_->decide(service, kFirst, subnet).scope;
        ASSERT_LE(scope, 24);
        const int size = 1 << (24 - std::max(scope, 17));
        ASSERT_EQ(std::ranges::count(std::span(regions).subspan(subnet / size * size, size),
                                     regions[subnet]),
                  size)
            << folder_.read("gslbd.yaml");
      }
    }
  }

  void check_signed_replies_of_a_twin() {
    const VirtualServer twin = server_->twin();
    for (const char* service : kServices) {
      const auto subnet = static_cast<int>(random_.below(kSubnets));
      ASSERT_EQ(server_->reply(service, "A", kFirst, subnet),
                twin.reply(service, "A", kFirst, subnet));
    }
  }

  void restart() { server_->restart(); }

 private:
  static constexpr const char* kFirst = "80.0.0.0";
  static constexpr int kSubnets = 128;
  static constexpr size_t kRegions = 6;
  static constexpr size_t kOpenRegions = 4;  // The rest are only by rule.
  static constexpr std::array kServices{"near.example.com", "own.example.com",
                                        "failover.example.com", "weighted.example.com",
                                        "tree.example.com"};

  struct Site {
    geo::Coordinates location;
    double bias_km = 0;
  };
  struct Rule {
    std::vector<size_t> regions;
    bool strict = false;
  };
  using Rules = std::map<std::string, std::map<std::string, Rule>>;  // By kind and key.

  static std::string name_of(size_t region) { return fmt::format("r{}", region); }
  static std::string host_of(size_t region) { return fmt::format("127.1.{}.1", region); }
  static std::string block_of(int subnet, int length) {
    return fmt::format("80.0.{}.0/{}", subnet >> (24 - length) << (24 - length), length);
  }

  // All lie in the lower half, so that whatever a wider scope would wrongly cover is in the upper.
  std::string random_block() {
    const auto subnet = static_cast<int>(random_.below(kSubnets / 2));
    return block_of(subnet, 20 + static_cast<int>(random_.below(5)));
  }

  void write_databases() {
    const GeoFixtureRow places[] = {{"", 34, -118, "US", {"CA"}}, {"", 41, -74, "US", {"NY"}},
                                    {"", 38, -98, "US"},          {"", 51, 0, "GB", {"ENG", "LND"}},
                                    {"", 53, -2, "GB", {"ENG"}},  {"", 19, 73, "IN", {"MH"}}};
    std::vector<GeoFixtureRow> rows;
    std::vector<AsnFixtureRow> systems;
    for (int count = 0; count < 16; ++count) {
      const std::string block = random_block();
      GeoFixtureRow& row = places_[block] = places[random_.below(std::size(places))];
      row.prefix = block;
      if (count % 2 == 0) asns_[random_block()] = 1 + random_.below(3);
    }
    for (const auto& [block, row] : places_) rows.push_back(row);
    rows.push_back({"99.0.0.0/8", 0, 1, "FR", {"IDF"}});
    for (const auto& [block, asn] : asns_) systems.push_back({block, asn});
    write_geo_database(folder_.path("geo.mmdb"), rows);
    folder_.write("asn.mmdb", asn_database_bytes(systems));
  }

  Rule random_rule(size_t among) {
    Rule rule{.strict = random_.chance(0.25)};
    for (size_t draws = 1 + random_.below(3); draws > 0; --draws) {
      const size_t region = random_.below(among);
      if (std::ranges::count(rule.regions, region) == 0) rule.regions.push_back(region);
    }
    return rule;
  }

  Rules random_rules() {
    const std::pair<const char*, std::vector<std::string>> kinds[] = {
        {"networks", {random_block(), random_block()}},
        {"asns", {"1", "2"}},
        {"subdivisions", {"US-CA", "US-unknown", "GB-ENG", "GB-LND"}},
        {"countries", {"US", "GB"}},
        {"continents", {"EU", "AS"}},
        {"default", {""}}};
    Rules rules;
    for (const auto& [kind, keys] : kinds) {
      auto& by_key = rules[kind];
      for (const std::string& key : keys) {
        if (random_.chance(0.5)) by_key[key] = random_rule(key.empty() ? kOpenRegions : kRegions);
      }
    }
    return rules;
  }

  static std::string to_yaml(const Rules& rules) {
    std::string text;
    for (const auto& [kind, by_key] : rules) {
      std::string entries;
      for (const auto& [key, rule] : by_key) {
        std::string regions;
        for (const size_t region : rule.regions) regions += name_of(region) + ", ";
        const std::string body = fmt::format("{{regions: [{}], strict: {}}}", regions, rule.strict);
        entries += key.empty() ? body : fmt::format("{}: {}, ", key, body);
      }
      if (kind != "default") entries = fmt::format("{{{}}}", entries);
      text += fmt::format("\n   {}: {},", kind, entries.empty() ? "[]" : entries);
    }
    return text;
  }

  void write_configuration() const {
    std::string text = fmt::format(
        "zones: {{example.com: {{nameservers: ns.example.net, dnssec: {{keys: keys}}}}}}\n"
        "geo: {{databases: [asn.mmdb, geo.mmdb], {}}}\nregions:\n",
        to_yaml(global_));
    std::string endpoints = "probe: {type: tcp}, endpoints: [";
    for (size_t id = 0; id < kRegions; ++id) {
      const auto& [location, bias_km] = sites_[id];
      text += fmt::format("  {}: {{load: {{}}, {}}}\n", name_of(id),
                          id < kOpenRegions
                              ? fmt::format("location: [{}, {}], bias: {}km", location.latitude,
                                            location.longitude, bias_km)
                              : "only_by_rule: true");
      endpoints += fmt::format("{{region: {}, addresses: {}}}, ", name_of(id), host_of(id));
    }
    text += fmt::format(
        "pools:\n"
        "  first: {{{0}], policy: failover}}\n"
        "  second: {{{0}], policy: weighted}}\n"
        "services:\n"
        "  tree.example.com: {{endpoints: [{{region: r0, pool: first}}, {{region: r1, pool: "
        "second}}]}}\n"
        "  near.example.com: {{{0}]}}\n"
        "  own.example.com: {{{0}], geo: {{{1}}}}}\n"
        "  failover.example.com: {{{0}], policy: failover}}\n"
        "  weighted.example.com: {{{0}], policy: weighted}}\n",
        endpoints, to_yaml(own_));
    folder_.write("gslbd.yaml", text);
  }

  [[nodiscard]] Rules rules_of(std::string_view service) const {
    Rules rules = service.starts_with("own") ? own_ : Rules();
    rules.insert(global_.begin(), global_.end());
    return rules;
  }

  [[nodiscard]] size_t region_for(const char* service, int subnet) const {
    return server_->decide(service, kFirst, subnet).addresses.front().bytes()[2];
  }

  template <typename Value>
  static const Value* longest_match(const std::map<std::string, Value>& by_block, int subnet) {
    for (int length = 24; length >= 20; --length) {
      const auto found = by_block.find(block_of(subnet, length));
      if (found != by_block.end()) return &found->second;
    }
    return nullptr;
  }

  // The most specific first.
  [[nodiscard]] std::vector<Rule> rules_matching(int subnet, const Rules& rules) const {
    std::vector<Rule> matching;
    const auto offer = [&](const char* kind, const std::string& key) {
      if (rules.at(kind).contains(key)) matching.push_back(rules.at(kind).at(key));
    };
    for (int length = 24; length >= 20; --length) offer("networks", block_of(subnet, length));
    if (const uint32_t* asn = longest_match(asns_, subnet)) offer("asns", std::to_string(*asn));
    if (const GeoFixtureRow* place = longest_match(places_, subnet)) {
      const std::vector<std::string>& parts = place->subdivisions;
      if (parts.empty()) offer("subdivisions", place->country + "-unknown");
      for (size_t level = parts.size(); level-- > 0;) {
        offer("subdivisions", place->country + '-' + parts[level]);
      }
      offer("countries", place->country);
      offer("continents",
            std::string(to_string(continent_of(*geo::parse_country(place->country)))));
    }
    if (matching.empty()) offer("default", "");
    return matching;
  }

  // From the client, or else from the first region of its rule.
  [[nodiscard]] std::vector<size_t> by_distance(int subnet,
                                                const std::vector<size_t>& named) const {
    std::vector<size_t> regions(kRegions);
    std::iota(regions.begin(), regions.end(), 0);
    std::optional<geo::Coordinates> from;
    if (!named.empty() && named.front() < kOpenRegions) from = sites_[named.front()].location;
    if (const GeoFixtureRow* place = longest_match(places_, subnet)) {
      from = {place->latitude, place->longitude};
    }
    if (!from) return regions;
    std::ranges::stable_sort(std::span(regions).first(kOpenRegions), {}, [&](size_t id) {
      return geo::distance_km(*from, sites_[id].location) - sites_[id].bias_km;
    });
    return regions;
  }

  // The regions that it may use, each once, in its order of preference.
  [[nodiscard]] std::vector<size_t> order_for(int subnet, const Rules& rules) const {
    const std::vector<Rule> matching = rules_matching(subnet, rules);
    const std::vector<size_t> named =
        matching.empty() ? std::vector<size_t>() : matching[0].regions;
    const auto fence = std::ranges::find_if(matching, &Rule::strict);
    std::vector<size_t> order;
    const auto add = [&](const std::vector<size_t>& regions) {
      for (const size_t id : regions) {
        const bool allowed = fence != matching.end()
                                 ? std::ranges::count(fence->regions, id) > 0
                                 : id < kOpenRegions || std::ranges::count(named, id) > 0;
        if (allowed && std::ranges::count(order, id) == 0) order.push_back(id);
      }
    };
    add(named);
    for (const auto& [key, rule] : rules.at("default")) add(rule.regions);
    add(by_distance(subnet, named));
    return order;
  }

  Random random_;
  ConfigFolder folder_;
  std::map<std::string, GeoFixtureRow> places_;
  std::map<std::string, uint32_t> asns_;
  std::array<Site, kRegions> sites_;
  Rules global_;
  Rules own_;  // Of one service.
  std::optional<VirtualServer> server_;
};

TEST(PlacesProperty, ClientsFollowTheirRulesWithinSoundScopesWhateverHappens) {
  for (int seed = 1; seed <= seed_count(20) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomPlaces world(seed);
    for (int round = 0; round < 2; ++round) {
      world.check_order();
      world.check_fences_and_scopes();
    }
    world.disturb();
    world.check_fences_and_scopes();
    world.check_signed_replies_of_a_twin();
    world.restart();
    world.disturb();
    world.check_fences_and_scopes();
  }
}

}  // namespace
}  // namespace gslb::test::model_tests
