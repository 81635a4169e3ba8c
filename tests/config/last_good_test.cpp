#include <filesystem>

#include "server/guards/disk_comparison.h"
#include "server/guards/first_load.h"
#include "tests/config/guarded_site.h"

namespace gslb::test::config_tests {
namespace {

class LastGood : public GuardedSite {
 protected:
  static constexpr const char* kWebPool =
      "pools: {web: {policy: failover, endpoints: {region: east, addresses: 127.0.0.1}}}\n";
  static constexpr const char* kWebUser = "services: {b0.example.com: {pool: web}}\n";

  // Null deletes the file.
  using Files = std::map<std::string, std::optional<std::string>>;

  void write_teams(const Files& files) const {
    for (const auto& [name, text] : files) {
      const std::string file = folder_.write("teams/" + name + ".yaml", text.value_or(""));
      if (!text) std::filesystem::remove(file);
    }
  }

  config::Configuration load_three_teams() const {
    write_teams(
        {{"a", kWebPool + services("a", 1)}, {"b", kWebUser}, {"c", services("c", 3)}, {"d", {}}});
    return load(with_teams_);
  }

  void keep(const config::Configuration& served, const guards::Refusals& refusals = {}) const {
    std::filesystem::create_directories(served.settings.state_dir);
    const Status kept =
        guards::LastGoodWriter(served.settings.state_dir, path_).keep(*served.files, refusals);
    if (!kept) throw std::runtime_error(kept.error().message);
  }

  // What a start would serve.
  std::string start(guards::StartOptions options = {}) const {
    const guards::FirstLoad first = guards::load_first(path_, options);
    if (!first.configuration) return "nothing";
    const bool is_copy = !first.configuration->files->why_last_good.empty();
    return (is_copy ? "the copy: " : "") + names_in(*first.configuration);
  }
};

TEST_F(LastGood, OneTeamsBadFileHoldsBackOnlyItselfInAReloadAndAStart) {
  const std::string more = services("c", 4);
  const struct {
    std::string why;
    Files changes;
    std::string held, names;
  } cases[] = {
      {"bad syntax", {{"b", "services: ["}, {"c", more}}, "b.yaml", "a0 b0 c0 c1 c2 c3"},
      {"a new file", {{"d", "servces: {}"}, {"c", more}}, "d.yaml", "a0 b0 c0 c1 c2 c3"},
      {"another's name",
       {{"a", kWebPool + services("b", 1)}, {"c", more}},
       "a.yaml",
       "a0 b0 c0 c1 c2 c3"},
      {"a pool in use", {{"a", services("a", 2)}, {"c", more}}, "a.yaml", "a0 b0 c0 c1 c2 c3"},
      {"deleted with it", {{"a", {}}, {"c", more}}, "a.yaml", "a0 b0 c0 c1 c2 c3"},
      {"its user has changed too",
       {{"a", "["}, {"b", "services: {b0.example.com: {pool: web}, b1.example.com: {pool: web}}"}},
       "a.yaml",
       "a0 b0 b1 c0 c1 c2"},
      {"two", {{"a", "["}, {"b", "["}, {"c", more}}, "a.yaml b.yaml", "a0 b0 c0 c1 c2 c3"},
  };
  for (const auto& [why, changes, held, names] : cases) {
    const config::Configuration before = load_three_teams();
    keep(before);
    write_teams(changes);
    Diagnostics diagnostics;
    const auto after = guards::load_holding_back(path_, *before.files, &before, {}, diagnostics);
    ASSERT_TRUE(after) << why << diagnostics.to_string();
    EXPECT_EQ(held_in(*after), held) << why;
    EXPECT_EQ(names_in(*after), names) << why;
    EXPECT_EQ(start(), names) << why;
    keep(*after);
    EXPECT_EQ(start({.is_taking_over = true}), names) << why;
  }
}

TEST_F(LastGood, AFileThatHasLostASecretIsHeldBackAloneUntilThereIsOne) {
  const auto reload = [&](const config::Configuration& before) {
    Diagnostics diagnostics;
    return guards::load_holding_back(path_, *before.files, &before, {}, diagnostics).value();
  };
  const auto secret_in = [](const config::Configuration& served) {
    const model::Service& service = *served.catalog->model->find_service("d0.example.com");
    return service.pool->probes.at(0).request.headers.at(0).value;
  };
  config::Configuration served = load_three_teams();
  const std::string file = folder_.write("secret", "first");
  write_teams({{"d", services("d", 1) +
                         fmt::format("    probe: {{headers: {{Key: {{file: '{}'}}}}}}", file)}});
  served = reload(served);

  std::filesystem::remove(file);
  write_teams({{"c", services("c", 4)}});
  served = reload(served);
  EXPECT_EQ(held_in(served), "d.yaml");
  EXPECT_EQ(names_in(served), "a0 b0 c0 c1 c2 c3 d0");

  folder_.write("secret", "\n");
  served = reload(served);
  EXPECT_EQ(held_in(served) + " " + secret_in(served), "d.yaml first");

  folder_.write("secret", "second");
  served = reload(served);
  EXPECT_EQ(held_in(served) + secret_in(served), "second");
}

TEST_F(LastGood, SlipsInSavingATeamsFilesAreNamed) {
  const auto said_of = [&](const std::string& team, const std::string& secret) {
    folder_.write("teams/secret", secret);
    write_teams({{"a", team}});
    Diagnostics diagnostics;
    config::load_configuration(folder_.write("gslbd.yaml", with_teams_), diagnostics);
    return diagnostics.to_string();
  };
  const std::string probed = services("a", 1) + "    probe: {headers: {Key: {file: secret}}}";
  EXPECT_EQ(said_of(probed, "word\n"), "");
  EXPECT_THAT(said_of("", ""), ::testing::HasSubstr("a.yaml is empty"));
  EXPECT_THAT(said_of(probed, "\xff\xfew"), ::testing::HasSubstr("the file is UTF-16"));
  EXPECT_THAT(said_of(probed, "word\u00a0\n"), ::testing::HasSubstr("a no-break space"));
}

TEST_F(LastGood, NothingIsHeldBackForTheMainFilesFaultOrWithoutGuards) {
  const std::string unguarded = with_teams_.substr(with_teams_.find('\n'));
  load_three_teams();
  for (const auto& [from, to] :
       {std::pair(with_teams_, with_teams_ + "nonsense: 1"), {unguarded, unguarded}}) {
    write_teams({{"b", kWebUser}});
    const config::Configuration before = load(from);
    folder_.write("gslbd.yaml", to);
    write_teams({{"b", "servces: {}"}});
    Diagnostics diagnostics;
    EXPECT_FALSE(guards::load_holding_back(path_, *before.files, &before, {}, diagnostics));
    EXPECT_THAT(diagnostics.to_string(), ::testing::HasSubstr("servces"));
  }
}

TEST_F(LastGood, AStartJudgesIncludedFilesAsAReloadWould) {
  const config::Configuration served = load_three_teams();
  write_teams({{"c", "["}});
  EXPECT_EQ(start(), "a0 b0") << "a new node";
  EXPECT_EQ(start({.is_taking_over = true}), "nothing");

  const std::string refused = services("c", 4);
  keep(served, {{config::digest_text(refused), "its probes failed"}});
  write_teams({{"a", kWebPool + services("a", 2)}, {"c", services("c", 1)}});
  EXPECT_EQ(start(), "a0 a1 b0 c0 c1 c2");
  EXPECT_EQ(start({.force = true}), "a0 a1 b0 c0");
  write_teams({{"c", refused}});
  EXPECT_EQ(start(), "a0 a1 b0 c0 c1 c2");
}

TEST_F(LastGood, AServiceThatMovesToABadFileStaysWhereItWas) {
  const std::string typo = "services:\n  'C2.example.com.':\n    polcy: failover\n";
  const std::string lenient =
      "guards: {max_removed: 100%}" + with_teams_.substr(with_teams_.find('\n'));
  for (const auto& left : {std::optional(services("c", 2)), std::optional<std::string>()}) {
    keep(load_three_teams());
    write_teams({{"c", left}, {"d", typo}});
    EXPECT_EQ(start(), "a0 b0 c0 c1 c2");
    folder_.write("gslbd.yaml", lenient);
    EXPECT_EQ(start(), "a0 b0 c0 c1 c2") << "whatever share may be removed";
    folder_.write("gslbd.yaml", with_teams_);
  }
  write_teams({{"c", services("c", 2)}, {"d", "services: {d0.example.com: ["}});
  EXPECT_EQ(start(), "a0 b0 c0 c1") << "another team's fault does not stop a removal";
}

TEST_F(LastGood, ANameThatMovesFromAZoneToABadFileStaysWhereItWas) {
  const std::string text =
      "guards: {}\nzones: {example.com: {file: zone}}\nregions: {east: {location: [38, -77]}}\n"
      "include: teams/*.yaml\n";
  const struct {
    std::string records, team, want, team_before;
  } cases[] = {
      {"", "services: {WWW.example.com: [", "the copy: "},
      {"* A 127.0.0.9\n", "services: {www.example.com: [", "the copy: "},
      {"www CNAME App\n", "services: {app.example.com: [", "the copy: "},
      {"www CNAME h0\n", "services: {app.example.com: [h0.example.com", ""},
      {"www A 127.0.0.1\nnew CNAME app\n", "services: {app.example.com: [", ""},
      {"", "services: {app.example.com: [", ""},
      {"", "# As www.example.com\nservices: {www.example.com: [",
       "the copy: ", "# As www.example.com\n"},
      {"", "# As www.example.com\nservices: {app.example.com: [", "", "# As www.example.com\n"},
      {"", "services: {www.example.com: {endpoints: {region: east, addresses: '::1'}}}", "www"},
  };
  for (const auto& [records, team, want, team_before] : cases) {
    folder_.write("zone", zone_with(9) + "www A 127.0.0.1\n");
    write_teams({{"a", team_before + "services: {}"}});
    keep(load(text));
    folder_.write("zone", zone_with(9) + records);
    write_teams({{"a", team}});
    EXPECT_EQ(start(), want) << records << team;
  }
}

TEST_F(LastGood, StandsInForAFileThatLosesItsClustersOrTheirCredentials) {
  const std::string head = guarded_ + services("s", 1);
  const std::string whole =
      head + "kubernetes: {clusters: {a: {kubeconfig: k, region: east, names: a.example.com}}}\n";
  folder_.write("k",
                "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\n"
                "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:6443'}}]\n");
  keep(load(whole));
  EXPECT_EQ(start(), "s0");
  folder_.write("gslbd.yaml", head);
  EXPECT_EQ(start(), "the copy: s0");
  folder_.write("gslbd.yaml", whole);
  folder_.write("k", "");
  EXPECT_EQ(start(), "the copy: s0");
}

TEST_F(LastGood, StandsInForBrokenFiles) {
  const std::string head =
      "zones: {example.com: {file: zone}}\nregions: {east: {location: [38, -77]}}\n";
  const std::string rest = "state_dir: elsewhere\nguards: {}\n" + services("s", 2);
  const std::string zone = zone_with(0) + "$INCLUDE hosts\n";
  const struct {
    std::string file, text, want;
  } cases[] = {
      {"gslbd.yaml", head + rest + "  [", "the copy: s0 s1"},
      {"gslbd.yaml", "", "the copy: s0 s1"},
      {"gslbd.yaml", head, "the copy: s0 s1"},
      {"hosts", "a A nonsense\n", "the copy: s0 s1"},
      {"hosts", "", "the copy: s0 s1"},
      {"gslbd.yaml", head + "state_dir: elsewhere\nguards: {}\n" + services("s", 3), "s0 s1 s2"},
      {"gslbd.yaml", head + "state_dir: another\n", ""},
      {"gslbd.yaml", head + "state_dir: elsewhere\nguards: {last_good: false}\nx: 1", "nothing"},
  };
  folder_.write("zone", zone);
  for (const auto& [file, text, want] : cases) {
    folder_.write("hosts", "a A 127.0.0.1\nb A 127.0.0.1\n");
    keep(load(head + rest));
    folder_.write(file, text);
    EXPECT_EQ(start(), want) << text;
    EXPECT_EQ(start({.is_taking_over = true}), want.starts_with("the copy") ? "nothing" : want);
  }
}

TEST_F(LastGood, HoldsNoSecretAndIsNotUsedOnceDamaged) {
  namespace fs = std::filesystem;
  const std::string text =
      guarded_ + "state_dir: state\ncookies: {secret_files: secret}\n" + services("s", 1);
  const std::string secret(32, 'a');
  const std::string copy = "state/last_good/" + config::digest_text(text);
  for (const std::string& spoilt :
       {copy, std::string("state/last_good/index"), std::string("secret")}) {
    folder_.write("secret", secret);
    keep(load(text));
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path("state/last_good")), {}), 2);
    EXPECT_EQ(fs::status(folder_.path(copy)).permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
    folder_.write("gslbd.yaml", "state_dir: 'state'  # here\r\n[");
    EXPECT_EQ(start(), "the copy: s0");
    folder_.write(spoilt, "gslbd last good 2\nend\n");
    EXPECT_EQ(start(), "nothing") << spoilt;
    EXPECT_THAT(guards::load_first(path_).diagnostics.to_string(),
                ::testing::HasSubstr("warning: "));
  }
}

TEST_F(LastGood, FilesDifferByTheirContent) {
  const config::Configuration served = load_three_teams();
  guards::DiskComparison comparison(path_, served.files);
  write_teams({{"b", kWebUser}});
  EXPECT_THAT(comparison.look(wall_now()), ::testing::IsEmpty());
  write_teams({{"a", {}}, {"c", services("x", 3)}, {"d", ""}});
  EXPECT_THAT(comparison.look(wall_now()),
              ::testing::ElementsAre(folder_.path("teams/a.yaml"), folder_.path("teams/c.yaml"),
                                     folder_.path("teams/d.yaml")));
  load_three_teams();
  EXPECT_THAT(comparison.look(wall_now()), ::testing::IsEmpty());
}

}  // namespace
}  // namespace gslb::test::config_tests
