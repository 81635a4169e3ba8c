#include "server/sources/config/configuration.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "server/daemon/reloader.h"
#include "server/fleet/fingerprint.h"
#include "server/sources/aliases/changes.h"
#include "server/steering/engine.h"
#include "tests/support/manual.h"
#include "tests/support/must.h"
#include "tests/support/temp_folder.h"

namespace gslb::test::aliases_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kZoneHead = "$TTL 1h\n@ SOA ns admin 1 60 60 60 60\n@ NS ns.example.net.\n";
constexpr const char* kRegions =
    "regions: {east: {location: [0, 90]}, west: {location: [0, -90]}}\n";

std::vector<IpAddress> addresses_of(std::string_view list) {
  std::vector<IpAddress> addresses;
  for (const std::string_view text : split(list, ' ')) {
    addresses.push_back(must(IpAddress::parse(text)));
  }
  return addresses;
}

std::string aliased(std::string_view name, std::string_view host) {
  return fmt::format("  {}: {{policy: failover, endpoints: [{{region: east, alias: {}}}]}}\n", name,
                     host);
}

// One line for each service, in order of name.
std::vector<std::string> services_of(const query::Catalog& catalog) {
  std::vector<std::string> lines;
  for (const model::Service& service : catalog.model->services) {
    const model::Endpoint& endpoint = service.pool->endpoints.front();
    const zones::Name name = must(zones::Name::parse(service.name));
    const zones::Node node = *catalog.zones.find(name)->find(name);
    EXPECT_EQ(node.service(), service.id);
    lines.push_back(fmt::format("{} {}{}{} {} in {}", service.name, service.ttl.count(),
                                node.find(zones::RecordType::kA) ? " A" : "",
                                node.find(zones::RecordType::kAaaa) ? " AAAA" : "",
                                endpoint.options->alias,
                                catalog.model->regions[endpoint.region].name));
  }
  std::ranges::sort(lines);
  return lines;
}

class AliasFiles : public ::testing::Test {
 protected:
  void write_zone(const std::string& lines) {
    folder_.write("example.com.zone", kZoneHead + lines);
  }
  void write_config(const std::string& rest) {
    folder_.write("gslbd.yaml", "zones: {example.com: {file: example.com.zone}}\n" + rest);
  }

  // By a clock for which the files have long been as they are, so that zones are reused.
  std::optional<config::Configuration> load(const config::Configuration* previous = nullptr) {
    Diagnostics diagnostics;
    auto loaded = config::load_configuration(folder_.path("gslbd.yaml"), diagnostics, previous,
                                             wall_now() + 24h);
    messages_ = diagnostics.to_string();
    return loaded;
  }

  config::Configuration must_load(const std::string& zone, const std::string& rest = "") {
    write_zone(zone);
    write_config(rest);
    auto loaded = load();
    if (!loaded) throw std::runtime_error(messages_);
    return *std::move(loaded);
  }

  std::string refusal_of(const std::string& zone, const std::string& rest = "") {
    write_zone(zone);
    write_config(rest);
    return load() ? "accepted" : messages_;
  }

  static std::shared_ptr<const query::Catalog> resolve(const query::Catalog& catalog,
                                                       const aliases::Addresses& addresses) {
    Diagnostics diagnostics;
    auto next =
        query::apply_changes(catalog, aliases::changes_to(*catalog.model, addresses), diagnostics);
    if (!next) throw std::runtime_error(diagnostics.to_string());
    return next;
  }

  TempFolder folder_;
  std::string messages_;
};

TEST_F(AliasFiles, ZoneFileLinesAreServicesAndNeedNoRegion) {
  const auto loaded = must_load(
      "@ ALIAS LB.example.net.\n@ MX 10 mail.example.net.\n"
      "www 300 IN aname lb.example.net. ipv4 IPv6\n"
      "$TTL 20\n*.six ALIAS lb.example.org. ipv6\n"
      "$GENERATE 1-2 n$ ALIAS n$.example.net.\n");
  EXPECT_EQ(messages_, "");
  EXPECT_THAT(services_of(*loaded.catalog),
              ElementsAre("*.six.example.com 20 AAAA lb.example.org in (anywhere)",
                          "example.com 60 A lb.example.net in (anywhere)",
                          "n1.example.com 20 A n1.example.net in (anywhere)",
                          "n2.example.com 20 A n2.example.net in (anywhere)",
                          "www.example.com 300 A AAAA lb.example.net in (anywhere)"));
}

TEST_F(AliasFiles, AMistakenLineIsRefusedWithItsPlace) {
  const std::pair<const char*, const char*> cases[] = {
      {"@ ALIAS\n", "(expected ALIAS HOST [ipv4] [ipv6])"},
      {"@ ALIAS lb.example.net. Z123\n", ":4: \"Z123\" is neither ipv4 nor ipv6"},
      {"@ ALIAS 192.0.2.1.\n", ":4: ALIAS: \"192.0.2.1.\" is an address"},
      {"@ ALIAS lb.example.net\n",
       ":4: ALIAS: the alias lb.example.net.example.com does not exist"},
      {"@ 8d ALIAS lb.example.net.\n", ":4: ALIAS: its TTL can be at most 7d"},
      {"@ ALIAS a.example.net.\n@ ANAME b.example.net.\n",
       ":5: ALIAS: example.com already has one"},
      {"@ ALIAS a.example.net.\n@ A 192.0.2.1\n",
       ":4: the service example.com. clashes with the A"},
      {"app ALIAS a.example.net.\n", ":4: ALIAS: app.example.com is also a service of the config"},
      {"a.sub ALIAS a.example.net.\nsub NS ns.example.net.\n", "lies below a delegation"},
      {"@ ALIAS @\n", "leads back to itself: example.com -> example.com"},
  };
  for (const auto& [zone, want] : cases) {
    EXPECT_THAT(
        refusal_of(zone, kRegions + ("services:\n" + aliased("app.example.com", "lb.test"))),
        HasSubstr(want));
  }
  must_load("example.org. ALIAS lb.example.net.\n");
  EXPECT_THAT(messages_, HasSubstr("outside the zone example.com., so its alias is left out"));
}

TEST_F(AliasFiles, NoConfigurationCanNameTheirRegion) {
  EXPECT_THAT(refusal_of("", "regions: {(anywhere): {location: [0, 0]}}"),
              HasSubstr("is not a name"));
}

TEST_F(AliasFiles, OfflineEachHostHasStandInsOfItsOwn) {
  write_config(kRegions + ("services:\n" + aliased("a.example.com", "one.example.net") +
                           aliased("b.example.com", "two.example.net") +
                           aliased("c.example.com", "one.example.net")));
  Diagnostics diagnostics;
  const auto settings =
      config::read_settings(folder_.path("gslbd.yaml"), diagnostics, config::Credentials::kSkip);
  ASSERT_TRUE(settings) << diagnostics.to_string();
  const auto stand_in = [&](const char* name) {
    return settings->model->find_service(name)->pool->endpoints.front().addresses.at(0).to_string();
  };
  EXPECT_THAT(stand_in("a.example.com"), ::testing::StartsWith("240."));
  EXPECT_NE(stand_in("a.example.com"), stand_in("b.example.com"));
  EXPECT_EQ(stand_in("a.example.com"), stand_in("c.example.com"));
}

TEST_F(AliasFiles, ResolversAreAddresses) {
  const std::string line = "@ ALIAS lb.example.net.\n";
  EXPECT_THAT(must_load(line, "resolvers: [127.0.0.3, '[::1]:5353']").settings.resolvers,
              ElementsAre(must(SocketAddress::parse("127.0.0.3:53")),
                          must(SocketAddress::parse("[::1]:5353"))));
  for (const char* list : {"[]", "dns.example.net", "0.0.0.0", "[127.0.0.3, '127.0.0.3:53']"}) {
    EXPECT_THAT(refusal_of(line, fmt::format("resolvers: {}", list)), HasSubstr(": resolvers"));
  }
  must_load("", "resolvers: 127.0.0.3");
  EXPECT_THAT(messages_, HasSubstr("resolvers: has no effect"));
}

TEST_F(AliasFiles, LoopsThroughOurOwnNamesAreRefused) {
  const std::string head = std::string(kRegions) + "services:\n";
  const std::string a_to_b = head + aliased("a.example.com", "b.example.com");
  const std::pair<std::string, std::string> loops[] = {
      {"", head + aliased("a.example.com", "a.example.com")},
      {"", head + aliased("'*.example.com'", "b.example.com")},
      {"", a_to_b + aliased("b.example.com", "a.example.com")},
      {"", a_to_b + "  b.example.com: {policy: failover, endpoints: [{region: east, cname: "
                    "a.example.com}]}"},
      {"b CNAME c\nc CNAME A\n", a_to_b},
      {"* CNAME a\n", a_to_b},
      {"b ALIAS a.old\nold DNAME example.com.\n", a_to_b},
  };
  for (const auto& [zone, rest] : loops) {
    EXPECT_THAT(refusal_of(zone, rest), HasSubstr("leads back to itself")) << zone << rest;
  }
  EXPECT_THAT(refusal_of("b CNAME c\nc CNAME a\n", a_to_b),
              HasSubstr("services.a.example.com: the alias b.example.com leads back to itself: "
                        "b.example.com -> c.example.com -> a.example.com -> b.example.com"));
  EXPECT_THAT(refusal_of("b CNAME n0\n$GENERATE 0-999 n$ CNAME n${1}\n", a_to_b),
              HasSubstr("leads through more than 256 names"));
  for (const char* zone :
       {"b A 192.0.2.1\n", "b ALIAS lb.example.net.\n", "b NS ns.example.net.\n"}) {
    must_load(zone, a_to_b);
    EXPECT_EQ(messages_, "");
  }
  must_load("", a_to_b);
  EXPECT_THAT(messages_, HasSubstr("b.example.com does not exist in the zone example.com."));
}

TEST_F(AliasFiles, AnAnswerThatCameByWayOfItsOwnServiceIsRefused) {
  const auto loaded = must_load("a ALIAS one.example.net.\nb ALIAS two.example.net.\n");
  const auto is_taken = [&](const std::string& cname, const std::string& cname_of_two) {
    const aliases::Answer answer{addresses_of("192.0.2.1"), 1s, {"edge.example.net", cname}};
    return aliases::unless_looping({"one.example.net"}, answer, *loaded.catalog,
                                   [&](const std::string& host) {
                                     return std::vector(host == "two.example.net", cname_of_two);
                                   })
        .ok();
  };
  EXPECT_FALSE(is_taken("a.example.com", "far.example.net"));
  EXPECT_TRUE(is_taken("b.example.com", "far.example.net"));
  EXPECT_FALSE(is_taken("b.example.com", "a.example.com"));
}

// Names move between the zone file and the configuration, while regions come, go and change places.
TEST_F(AliasFiles, AReloadGivesWhatAFreshStartDoesAndKeepsTheAddresses) {
  std::mt19937 random(3);
  const aliases::Question lb{"lb.example.net"};
  const std::string always = "services:\n" + aliased("always.example.com", lb.host);
  std::string zone;
  config::Configuration current = must_load(zone, kRegions + always);
  current.set_catalog(resolve(*current.catalog, {{lb, addresses_of("192.0.2.1")}}));
  std::array<unsigned, 3> homes{};
  for (int step = 0; step < 150; ++step) {
    homes[random() % homes.size()] = random() % 3;
    std::string lines;
    std::string services = always;
    for (size_t name = 0; name < homes.size(); ++name) {
      if (homes[name] == 1) lines += fmt::format("n{} ALIAS {}.\n", name, lb.host);
      if (homes[name] == 2) services += aliased(fmt::format("n{}.example.com", name), lb.host);
    }
    if (std::exchange(zone, lines) != lines) write_zone(zone);
    constexpr std::array kOrders{
        kRegions, "regions: {east: {location: [0, 90]}}\n",
        "regions: {west: {location: [0, 0]}, east: {location: [0, 90]}}\n"};
    write_config(kOrders[step / 4 % kOrders.size()] + services);

    std::optional<config::Configuration> next = load(&current);
    ASSERT_TRUE(next) << step << messages_;
    current = *std::move(next);
    const config::Configuration fresh = *load();
    ASSERT_EQ(services_of(*current.catalog), services_of(*fresh.catalog)) << step;
    ASSERT_EQ(current.catalog->atlas->spec().regions.size(),
              current.catalog->model->regions.size());
    ASSERT_EQ(fleet::fingerprint_of(*current.catalog), fleet::fingerprint_of(*fresh.catalog));
    for (const model::Service& service : current.catalog->model->services) {
      ASSERT_EQ(service.pool->endpoints.front().addresses, addresses_of("192.0.2.1"));
    }
  }
}

TEST_F(AliasFiles, AReloadOfTheSameFilesChangesNothing) {
  const auto first = must_load("@ ALIAS lb.example.net.\n", kRegions);
  const auto second = load(&first);
  EXPECT_EQ(second->catalog->model, first.catalog->model);
  EXPECT_EQ(second->catalog->atlas, first.catalog->atlas);
  EXPECT_EQ(second->catalog->zones.all().front(), first.catalog->zones.all().front());
}

TEST_F(AliasFiles, FamiliesChangeApartAndUnusedHostsAreForgotten) {
  const aliases::Question four{"lb.example.net", Family::kIpv4};
  const aliases::Question six{four.host, Family::kIpv6};
  auto current = must_load("@ ALIAS lb.example.net. ipv4 ipv6\n");
  current.set_catalog(resolve(*current.catalog, {{six, addresses_of("2001:db8::1")}}));
  current.set_catalog(resolve(
      *current.catalog,
      {{four, addresses_of("192.0.2.1")}, {{"gone.example.net"}, addresses_of("192.0.2.9")}}));
  const model::Model& model = *current.catalog->model;
  EXPECT_EQ(*model.resolved,
            (model::ResolvedHosts{{four.host, addresses_of("192.0.2.1 2001:db8::1")}}));
  EXPECT_TRUE(aliases::changes_to(model, aliases::addresses_in(model)).empty());
  write_zone("");
  EXPECT_THAT(*resolve(*load(&current)->catalog, {})->model->resolved, IsEmpty());
}

TEST_F(AliasFiles, TheManualsExamplesLoadWithoutAWarning) {
  const std::string page = read_source("docs/aliases.md");
  folder_.write("gslbd.yaml", fenced_blocks(page, "yaml").at(0));
  write_zone(fenced_blocks(page, "text").at(0));
  const auto loaded = load();
  ASSERT_EQ(messages_, "");
  EXPECT_THAT(services_of(*loaded->catalog),
              ElementsAre("blog.example.com 60 A pages.example.net in (anywhere)",
                          "example.com 30 A lb-east.example.net in us-east-1",
                          "shop.example.com 30 A AAAA shops.example.net in (anywhere)"));
}

// A real Engine on a virtual clock, whose probes each take a while.
class AliasSteering : public AliasFiles {
 protected:
  void start(std::string_view keys) {
    catalog_ = must_load("", fmt::format(R"({}services:
  example.com:
    policy: failover
    probe: {{type: tcp, port: 443}}
    endpoints: [{{region: east, alias: lb.example.net}}, {{region: west, addresses: 192.0.2.99}}]
    {})",
                                         kRegions, keys))
                   .catalog;
    catalog_ = resolve(*catalog_, {{{"lb.example.net"}, addresses_of("192.0.2.1 192.0.2.2")}});
    engine_.emplace(catalog_->model, /*seed=*/1, now_, steering::EngineMemory());
    answers_over(10min);
    notices_.clear();
  }

  void resolve_to(std::string_view addresses) {
    catalog_ = resolve(*catalog_, {{{"lb.example.net"}, addresses_of(addresses)}});
    send(steering::ModelChanged{catalog_->model});
  }

  // Each that differs from the one before.
  std::vector<std::string> answers_over(Duration time) {
    std::vector<std::string> seen;
    for (const Time end = now_ + time; now_ < end; now_ += 100ms) {
      std::vector<std::string> texts;
      const auto decision = engine_->table()->decide(*catalog_->atlas, 0, Family::kIpv4, {});
      if (decision.answer != nullptr) {
        for (const IpAddress& one : decision.answer->addresses()) texts.push_back(one.to_string());
      }
      if (seen.empty() || seen.back() != join(texts, " ")) seen.push_back(join(texts, " "));
      if (!under_way_.empty()) send(steering::ProbesFinished{std::exchange(under_way_, {})});
      if (engine_->next_deadline() <= now_) send(steering::Tick{});
    }
    return seen;
  }

  void send(steering::Event event) {
    const steering::Actions actions = engine_->handle(std::move(event), now_);
    for (const steering::Notice& notice : actions.notices) notices_.push_back(notice.message);
    for (const probes::ProbeOrder& order : actions.probes) {
      const bool fails = order.check->destination.host == failing_;
      under_way_.push_back({order.id, fails ? probes::Verdict::kFailed : probes::Verdict::kPassed});
    }
  }

  Time now_ = Time(24h * 365 * 50);
  std::shared_ptr<const query::Catalog> catalog_;
  std::optional<steering::Engine> engine_;
  std::vector<probes::ProbeResult> under_way_;
  std::vector<std::string> notices_;
  std::string failing_;
};

TEST_F(AliasSteering, ASwapOfEveryAddressIsNoFailover) {
  for (const char* keys : {"", "exclusive: true\n    failback: manual"}) {
    start(keys);
    resolve_to("192.0.2.3 192.0.2.4");
    const std::vector<std::string> answers = answers_over(1min);
    EXPECT_THAT(answers, ::testing::Each(::testing::ContainsRegex("^192.0.2.[34]"))) << keys;
    EXPECT_EQ(answers.back(), "192.0.2.3 192.0.2.4");
    EXPECT_THAT(notices_, IsEmpty());
  }
}

TEST_F(AliasSteering, ASwapToADeadAddressIsOne) {
  start("");
  failing_ = "192.0.2.3";
  resolve_to("192.0.2.3");
  EXPECT_EQ(answers_over(1min).back(), "192.0.2.99");
}

TEST_F(AliasSteering, ANewAddressBesideAProvenOneWaitsForItsProbe) {
  start("");
  failing_ = "192.0.2.4";
  resolve_to("192.0.2.1 192.0.2.3 192.0.2.4");
  EXPECT_THAT(answers_over(1min), ElementsAre("192.0.2.1", "192.0.2.1 192.0.2.3"));
}

using Reloader = daemon::Reloader;

Reloader::Change adding(const std::string& name, std::vector<std::string>& outcomes) {
  return {.make =
              [name](const query::Catalog& catalog) {
                model::Pool pool{.policy = model::Policy::kFailover};
                pool.endpoints.push_back({.name = "east",
                                          .region = *catalog.model->find_region("east"),
                                          .addresses = addresses_of("192.0.2.1")});
                model::ChangeSet changes{.source = "the inventory"};
                changes.services.push_back({.name = name, .pool = std::move(pool)});
                return changes;
              },
          .done =
              [name, &outcomes](const Diagnostics& diagnostics) {
                outcomes.push_back(name + (diagnostics.error_count() > 0 ? " refused" : " made"));
              }};
}

TEST_F(AliasFiles, ChangesAndReloadsTakeTurnsAndUndoNothing) {
  Loop loop;
  std::vector<std::string> outcomes;
  std::shared_ptr<const query::Catalog> prepared;
  Reloader reloader(
      loop, must_load("", kRegions), [&](Reloader::Candidate& next) { prepared = next.catalog; },
      [](const auto& /*model*/, const Reloader::Staged& done) { done({}); },
      [&](const config::Configuration& next, Reloader::Scope scope, Diagnostics& /*diagnostics*/) {
        EXPECT_EQ(next.catalog, prepared);
        EXPECT_EQ(next.settings.model, prepared->model);
        outcomes.emplace_back(scope == Reloader::Scope::kChanges ? "changed" : "reloaded");
      });
  write_config(kRegions + ("services:\n" + aliased("file.example.com", "lb.example.net")));
  const auto reload = [&] { reloader.reload(Reloader::Scope::kEverything, [](const auto&) {}); };

  reload();
  reload();
  for (const char* name : {"a.example.com", "file.example.com", "b.example.org", "b.example.com"}) {
    reloader.change(adding(name, outcomes));
  }
  loop.run();
  EXPECT_THAT(outcomes,
              ElementsAre("reloaded", "changed", "a.example.com made", "file.example.com refused",
                          "b.example.org refused", "b.example.com made", "reloaded"));
  EXPECT_THAT(services_of(*reloader.current().catalog),
              ElementsAre("a.example.com 30 A  in east", "b.example.com 30 A  in east",
                          "file.example.com 30 A lb.example.net in east"));
  EXPECT_EQ(reloader.record().generation, 3) << "a change is no reload";
}

TEST_F(AliasFiles, APauseAwaitsTheTurnInHandAndHoldsBackTheRest) {
  Loop loop;
  std::vector<std::string> outcomes;
  Reloader reloader(
      loop, must_load("", kRegions), [](Reloader::Candidate& /*next*/) {},
      [](const auto& /*model*/, const Reloader::Staged& done) { done({}); },
      [](const auto& /*next*/, Reloader::Scope /*scope*/, Diagnostics& /*diagnostics*/) {});
  reloader.change(adding("a.example.com", outcomes));
  reloader.change(adding("b.example.com", outcomes));
  reloader.pause([&] { outcomes.emplace_back("paused"); });
  loop.run();
  EXPECT_THAT(outcomes, ElementsAre("a.example.com made", "paused"));

  outcomes.clear();
  reloader.resume();
  reloader.pause([&] { outcomes.emplace_back("too late"); });
  reloader.resume();
  loop.run();
  EXPECT_THAT(outcomes, ElementsAre("b.example.com made"));
}

}  // namespace
}  // namespace gslb::test::aliases_tests
