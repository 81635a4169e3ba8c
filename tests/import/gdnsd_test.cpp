#include <gmock/gmock.h>

#include <filesystem>

#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/import/importing.h"
#include "tests/support/paths.h"
#include "tools/importer/gdnsd/reader.h"

namespace gslb::test::import_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kApex =
    "@ SOA ns hostmaster 1 7200 900 1209600 60\n@ NS ns\nns A 192.0.2.53\n";
constexpr const char* kPortType =
    "service_types => { t => { plugin => tcp_connect, port => 25 } }\n";

class GdnsdImport : public ::testing::Test {
 protected:
  void write(const std::string& config, const std::string& records) const {
    folder_.write("config", config);
    folder_.write("zones/example.com", kApex + records);
  }

  [[nodiscard]] Imported read(const std::string& config, const std::string& records = "") const {
    write(config, records);
    importer::Findings findings;
    return {read_gdnsd(folder_.path(), importer::Files::on_disk(), findings), findings};
  }

  // Of the one resource "r".
  [[nodiscard]] Imported resource(const std::string& plugin, const std::string& keys) const {
    return read(fmt::format("{}plugins => {{ {} => {{ {} }} }}", kPortType, plugin, keys),
                fmt::format("www 60 DYNC {}!r\n", plugin));
  }

  [[nodiscard]] Imported map(const std::string& keys) const {
    return resource(
        "geoip",
        "maps => { m => { datacenters => [a, b] " + keys +
            " } } resources => { r => { map => m, dcmap => { a => 10.0.0.1, b => 10.0.0.2 } } }");
  }

  TempFolder folder_;
};

TEST_F(GdnsdImport, KeepsAMonitorWhoseVhostHasAPort) {
  const auto with_port = [&](int port) {
    return read(fmt::format("service_types => {{ web => {{ plugin => http_status, port => {}, "
                            "vhost => \"www.example.com:8080\" }} }}\n"
                            "plugins => {{ simplefo => {{ r => {{ service_types => web, "
                            "primary => 10.0.0.1, secondary => 10.0.0.2 }} }} }}",
                            port),
                "www 60 DYNA simplefo!r\n");
  };
  const Imported same = with_port(8080);
  EXPECT_EQ(same.errors + same.losses, "");
  const Imported other = with_port(81);
  EXPECT_THAT(other.losses, HasSubstr("the port that is probed, 81, and not 8080"));
  EXPECT_THAT(other.config, HasSubstr("10.0.0.2"));
}

TEST_F(GdnsdImport, WritesWhatAPersonWould) {
  const Imported imported = read(R"(
options => { listen => [192.0.2.53, "[::1]:5353"], dns_port => 54, nsid => 6e7331 }
service_types => { web => { plugin => http_status, url_path => "/up?a=1", down_thresh => 3 } }
plugins => { geoip => {
  maps => { world => {
    datacenters => [US, eu], geoip2_db => /geo/city.mmdb
    map => { EU => [eu, US], NA => { US => { ny => [eu, US] } } }
  } }
  resources => { app => {
    map => world, service_types => web
    dcmap => { US => [10.0.0.1, 10.0.0.2, 10.0.0.3], eu => 10.0.1.1 }
  } }
} })",
                                 "www 30/10 DYNA geoip!app\n* 20 DYNA geoip!app\n");
  EXPECT_EQ(imported.errors + imported.losses, "");
  for (const char* note : {"ok_thresh", "no vhost", "its resolver's address"}) {
    EXPECT_THAT(imported.notes, HasSubstr(note));
  }
  EXPECT_EQ(imported.config, R"(# Imported from gdnsd.
listen:
  - "192.0.2.53:54"
  - "[::1]:5353"
nsid: ns1

zones:
  example.com: {file: zones/example.com.zone}

regions:
  us: {}
  eu: {}

geo:
  databases: /geo/city.mmdb
  registered_country: false
  default: [us, eu]
  continents:
    EU: [eu, us]
  subdivisions:
    US-NY: [eu, us]

x-probes:
  - &web {type: http, path: "/up?a=1", expect_status: 200, interval: 10s, recheck: 10s, max_cooldown: 10s, timeout: 5s, fall: 3, rise: 20}

pools:
  app:
    probe: *web
    endpoints:
      - {region: us, addresses: [10.0.0.1, 10.0.0.2, 10.0.0.3], min_healthy: 2}
      - {region: eu, addresses: 10.0.1.1}

services:
  www.example.com: {pool: app, ttl: 30s, min_ttl: 10s}
  "*.example.com": {pool: app, ttl: 20s, min_ttl: 10s}
)");
}

TEST_F(GdnsdImport, EverySpellingReadsAlike) {
  folder_.write("parts/one", "a => 10.0.0.1");
  folder_.write("parts/two", "b => 10.0.0.2");
  folder_.write("list", "[10.0.0.1 10.0.0.2]");
  const std::string records = "www DYNA multifo!r\n";
  const std::string plain =
      read("plugins => { multifo => { r => [10.0.0.1, 10.0.0.2] } }", records).config;
  EXPECT_THAT(plain, HasSubstr("addresses: [10.0.0.1, 10.0.0.2]"));
  const char* const from_windows =
      "\xef\xbb\xbf# one\r\nplugins => { ; two\r\n multifo => { r => [10.0.0.1\r\n10.0.0.2] } } #";
  for (const char* config : {
           "plugins={multifo={r=[10.0.0.1 10.0.0.2,]},}",
           from_windows,
           R"("plugins" => { mult\105f\o => { "\114" => { x => "10.0.0.1", y\ y => 10.0.0.2 } } })",
           "plugins => { multifo => { r => { $include{parts} } } }",
           "plugins => { multifo => { r => { addrs_v4 => { $include{ \"parts/*\" } } } } }",
           "plugins => { multifo => { r => $include{list} } }",
       }) {
    EXPECT_EQ(read(config, records).config, plain) << config;
  }
}

TEST_F(GdnsdImport, MalformedInputIsAnErrorAtItsPlace) {
  const std::string loop =
      "plugins => { metafo => { resources => {\n"
      "a => { datacenters => x, dcmap => { x => %metafo!a } } } } }";
  const struct {
    std::string config, records, error;
  } cases[] = {
      {"options => {\n a => [", "", "config:2:7: this bracket is never closed"},
      {"options => { a => \"b }", "", "config:1:19: this quote is never closed"},
      {"options { }", "", "config:1:9: expected => after \"options\""},
      {"options => {} }", "", "config:1:15: expected the end of the file"},
      {"a => \\256", "", "at most 255"},
      {"options => {}\noptions => {}", "", "config:2:1: \"options\" is already given"},
      {"$include{absent}", "", "config:1:1: cannot"},
      {"$include{config}", "", "nest past the limit of 64"},
      {"a => " + std::string(100'000, '['), "", "nest past the limit of 64"},
      {"\xff\xfeo", "", "UTF-16"},
      {"plugin => {}", "", "expected options, service_types or plugins"},
      {"", "www DYNA multifo!r\n", "example.com:4: multifo has no resource \"r\""},
      {loop, "www DYNA metafo!a\n", "config:2:37: \"metafo!a\" leads back to itself"},
      {"", "{% for x in y %}\n", "example.com:4: \"FOR\" is not a type of record; render"},
      {"", "$INCLUDE example.com\n", "includes are past the limit"},
      {"", "www 5x DYNA null\n", "\"5x\" is not a TTL"},
  };
  for (const auto& [config, records, error] : cases) {
    EXPECT_THAT(read(config, records).errors, HasSubstr(error));
  }
}

TEST_F(GdnsdImport, AnOversizedFileIsRefusedUnread) {
  write("", "");
  std::filesystem::resize_file(folder_.path("config"), 65 << 20);
  const Finished refused = run_import({"gdnsd", folder_.path()}, folder_.path("out"));
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("limit"));
  EXPECT_FALSE(std::filesystem::exists(folder_.path("out")));
}

TEST_F(GdnsdImport, ResourcesBecomePools) {
  const struct {
    std::string plugin, keys, written, loss;
  } cases[] = {
      {"static", "r => host.example.net.", "cname: host.example.net"},
      {"multifo", "r => { addrs_v4 => 10.0.0.1, addrs_v6 => ::1 }", R"([10.0.0.1, "::1"])"},
      {"multifo", "r => { addrs_v4 => { service_types => t, a => 10.0.0.1 }, addrs_v6 => ::1 }",
       "name: ipv4, addresses: 10.0.0.1, probe: *t}"},
      {"multifo",
       "service_types => t, r => { ignore_health => true, a => 10.0.0.1, b => 10.0.0.2 }",
       "probe: *t", "ignore_health"},
      {"weighted", "r => { a => [a.example.net., 2], b => [b.example.net., 1] }",
       "cname: a.example.net, weight: 2}"},
      {"weighted", "service_types => t, r => { a => [10.0.0.1, 7], b => [10.0.0.2, 3] }",
       "min_healthy_weight: 50%"},
      {"weighted", "service_types => t, r => { a => [::1, 5], b => [::2, 5], c => [::3, 4] }",
       "min_healthy: 2"},
      {"weighted", "r => { a => [10.0.0.1, 1048575], b => [10.0.0.2, 1] }", "weight: 1000000"},
      {"weighted", "multi => true, r => { a => [10.0.0.1, 4], b => [10.0.0.2, 4] }",
       "[10.0.0.1, 10.0.0.2]"},
      {"weighted", "multi => true, r => { a => [10.0.0.1, 4], b => [10.0.0.2, 1] }", "weight: 4",
       "gslbd draws one"},
      {"weighted", "r => { g => { a => [::1, 2], b => [::2, 2] }, h => { c => [::3, 1] } }",
       R"(name: g, addresses: ["::1", "::2"], weight: 4)"},
      {"weighted",
       "multi => true, r => { g => { a => [::1, 1], b => [::2, 2] }, h => { c => [::3, 3] } }",
       "answers: all"},
      {"metafo",
       "resources => { r => { datacenters => [a, b], dcmap => { a => ::1, b => x.example.net. } } "
       "}",
       "alias: x.example.net, families: ipv6", "becomes an alias"},
      {"metafo",
       "resources => { r => { datacenters => [a, b], dcmap => { a => ::1, b => 10.0.0.1 } } }",
       "region: b", "a has no IPv4 address"},
      {"metafo",
       "resources => { r => { datacenters => [a, b], dcmap => { a => %reflect, b => ::1 } } }",
       "region: b", "the plugin \"reflect\" has no counterpart"},
      {"metafo",
       "resources => { r => { datacenters => [a, b], dcmap => { a => { service_types => down, x => "
       "::2 }, b => ::1 } } }",
       "endpoints:\n      - {region: b", "\"a\" is always down"},
  };
  for (const auto& [plugin, keys, written, loss] : cases) {
    const Imported imported = resource(plugin, keys);
    EXPECT_THAT(imported.config, HasSubstr(written)) << keys << imported.errors;
    EXPECT_THAT(imported.losses, HasSubstr(loss)) << keys;
    EXPECT_EQ(imported.losses.empty(), loss.empty()) << imported.losses;
  }
}

TEST_F(GdnsdImport, MapsBecomeRules) {
  const struct {
    std::string keys, written, loss;
  } cases[] = {
      {"nets => { 10.1.2.3/16 => b }", "10.1.0.0/16: {regions: b, strict: true}"},
      {"nets => { ::a00:0/104 => [b, a] }", "10.0.0.0/8: [b, a]\n    0.0.0.0/0: [a, b]"},
      {"map => { EU => { default => b, FR => [a, b] } }", "FR: {regions: [a, b], strict: true}"},
      {"map => { EU => { FR => { Paris => b } } }", "default: [a, b]", "no rules for cities"},
      {"map => { AS => { FR => b } }", "default: [a, b]", "FR is in EU"},
      {"map => { AF => [] }", "default: [a, b]", "without an answer"},
      {"ignore_ecs => true", "default: [a, b]", "ignore_ecs"},
      {"novelty => 1", "default: [a, b]", "\"novelty\" has no counterpart"},
      {"auto_dc_coords => { a => [1, 2] }", "a: {location: [1, 2]}\n  b: {only_by_rule: true}"},
      {"auto_dc_coords => { a => [1, 2], b => [3, 4] }, auto_dc_limit => 1", "b: {location",
       "auto_dc_limit"},
      {"auto_dc_coords => { a => [1, 2], b => [3, 4] }, map => { default => [b, a], EU => auto }",
       "    AS: [b, a]\n    NA: [b, a]"},
  };
  for (const auto& [keys, written, loss] : cases) {
    const Imported imported = map(keys);
    EXPECT_THAT(imported.config, HasSubstr(written)) << keys << imported.errors;
    EXPECT_THAT(imported.losses, HasSubstr(loss)) << keys;
    EXPECT_EQ(imported.losses.empty(), loss.empty()) << imported.losses;
  }
}

TEST_F(GdnsdImport, ZoneFilesChangeOnlyWhereTheyMust) {
  folder_.write("zones/parts/lab", "$TTL 60\n$ORIGIN a.@F\nx CNAME y.@Z\n");
  std::filesystem::create_symlink("example.com", folder_.path("zones/example.net"));
  const std::string chunk(255, 'x');
  Imported imported = read("options => { zones_default_ttl => 600 }",
                           "www DYNA null ; steered\r\n  MX 10 @Z\n; kept\nlow 1 A 192.0.2.1\n"
                           "long TXT \"" +
                               chunk + "\\065\"\n$INCLUDE parts/lab lab\n  TXT after\n");
  EXPECT_EQ(
      imported.files["zones/example.com.zone"],
      fmt::format("$TTL 600\n{}; see gslbd.yaml: www DYNA null ; steered\nwww  MX 10 @\n; kept\n"
                  "low 5 A 192.0.2.1\nlong TXT \"{}\" \"\\065\"\n; from parts/lab\n"
                  "$ORIGIN lab.example.com.\n$TTL 60\n$ORIGIN a\nx CNAME y.example.com.\n"
                  "; end of parts/lab\n$ORIGIN example.com.\n$TTL 600\nlong  TXT after\n",
                  kApex, chunk));
  EXPECT_THAT(imported.notes, HasSubstr("example.com:7: gdnsd serves the TTL 1 as 5"));
  EXPECT_THAT(imported.files["zones/example.net.zone"], HasSubstr("x CNAME y.example.net."));
  EXPECT_THAT(read("").config, HasSubstr("example.net: {file: zones/example.com.zone}"));
}

TEST_F(GdnsdImport, SaysWhatItLeavesOut) {
  folder_.write("admin_state", "geoip/world/eu => DOWN");
  const Imported imported = read(R"(options => { udp_threads => 4, chaos_response => x }
service_types => { ping => { plugin => extmon, cmd => /bin/true }, idle => { plugin => null } }
plugins => { multifo => { used => { service_types => ping, a => 10.0.0.1 }, spare => ::1 } })",
                                 "www DYNA multifo!used\nme DYNA reflect\n");
  for (const char* loss :
       {"admin_state:1:1: geoip/world/eu is forced DOWN", "config:1:32: \"chaos",
        "config:2:20: the service type ping uses extmon", "example.com:5: left out: the plugin"}) {
    EXPECT_THAT(imported.losses, HasSubstr(loss));
  }
  for (const char* note : {"udp_threads", "service type idle", "resource spare"}) {
    EXPECT_THAT(imported.notes, HasSubstr(note));
  }
}

TEST_F(GdnsdImport, WhatGslbdRefusesIsLeftOutAndListed) {
  write(R"(service_types => { odd => { plugin => http_status, url_path => "no slash" } }
plugins => { multifo => { good => 10.0.0.1, bad => { service_types => odd, a => 10.0.0.2 } } })",
        "good DYNA multifo!good\nbad DYNA multifo!bad\nwrong A 10.0.0.256\n TXT kept\n");
  const Finished imported = run_import({"gdnsd", folder_.path()}, folder_.path("out"));
  EXPECT_EQ(imported.status, 1);
  EXPECT_THAT(imported.out, HasSubstr("/config:1:20: left out"));
  EXPECT_THAT(imported.out, HasSubstr("/zones/example.com:6: left out"));
  EXPECT_THAT(folder_.read("out/gslbd.yaml"),
              ::testing::AllOf(HasSubstr("good.example.com"), Not(HasSubstr("bad"))));
  EXPECT_THAT(folder_.read("out/zones/example.com.zone"), HasSubstr("\nwrong TXT kept\n"));
  must_run({program_path("gslbd"), "-c", folder_.path("out/gslbd.yaml"), "--check"});
}

TEST_F(GdnsdImport, NamesWhatItFirstRefusedWhenNothingCanBeWritten) {
  write("", "");
  folder_.write("zones/example.com", "@ SOA ns h 20180908000001 7200 900 1209600 60\n@ NS ns\n");
  EXPECT_THAT(run_import({"gdnsd", folder_.path()}, folder_.path("out")).err,
              HasSubstr("/zones/example.com:1"));
}

TEST_F(GdnsdImport, KeepsSlowMonitorsAndADatacenterThatOnlyItsNameLeadsTo) {
  const TemporaryGeoDatabase database({{"2.0.0.0/8", 1, 2, "US"}});
  write(R"(service_types => { t => { plugin => tcp_connect, port => 25, interval => 300 } }
plugins => { geoip => { service_types => t
  resources => { r => { map => m, dcmap => { a => 10.0.0.1, any => 10.0.0.2 } } }
  maps => { m => { datacenters => [a, any], auto_dc_coords => { a => [1, 2] }, geoip2_db => )" +
            database.path() + " } } } }",
        "any DYNA geoip!r/any\n");
  run_import({"gdnsd", folder_.path()}, folder_.path("out"));
  EXPECT_THAT(folder_.read("out/gslbd.yaml"),
              ::testing::AllOf(HasSubstr("any.example.com"), HasSubstr("interval: 300s")));
}

TEST_F(GdnsdImport, SaysWhenADatacentersEndpointsLieInOtherRegions) {
  const Imported imported = resource("geoip", R"(maps => { m => { datacenters => [a, b] } }
    resources => { r => { map => m, dcmap => { a => [10.0.0.1, 10.0.0.2], b => {
      plugin => metafo, datacenters => [p, s], dcmap => { p => 10.0.1.1, s => 10.0.1.2 } } } } })");
  EXPECT_THAT(imported.notes, ::testing::AllOf(HasSubstr("a drain of b moves nobody"),
                                               Not(HasSubstr("a drain of a"))));
}

TEST_F(GdnsdImport, OverwritesNothing) {
  write("", "");
  folder_.write("out/gslbd.yaml", "mine");
  for (const std::string& output : {folder_.path("out"), folder_.path()}) {
    const Finished refused = run_import({"gdnsd", folder_.path()}, output);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr("is never overwritten"));
  }
  EXPECT_EQ(folder_.read("out/gslbd.yaml"), "mine");
}

}  // namespace
}  // namespace gslb::test::import_tests
