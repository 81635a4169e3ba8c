#include <gmock/gmock.h>

#include "base/base64.h"
#include "tests/config/reading.h"
#include "tests/support/must.h"
#include "tests/support/temp_folder.h"

namespace gslb::test::config_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kOneEndpoint = "endpoints: {region: east, addresses: 192.0.2.1}";

model::Service service_with(std::string_view keys) {
  return settings_of(with_service(keys)).model->services[0];
}

std::string with_probe(std::string_view keys) {
  return with_service(fmt::format("{}, probe: {{{}}}", kOneEndpoint, keys));
}

probes::ProbeSettings probe_with(std::string_view keys, const std::string& path = "c") {
  return settings_of(with_probe(keys), path).model->services[0].pool->probes.at(0);
}

probes::FeedSettings feed_with(std::string_view keys) {
  const std::string text = fmt::format(
      "zones: {{a.test: {{file: z}}}}\nregions: {{a: {{location: [0, 0], load: {{{}}}}}}}", keys);
  return settings_of(text).model->regions.at(0).load.value();
}

TEST(Settings, NeedOnlyAZone) {
  const config::Settings settings = settings_of("zones: {a.test: {file: absent.zone}}", "etc/c");
  EXPECT_EQ(settings.net, net::Settings());
  EXPECT_EQ(settings.zones.at(0).file, "etc/absent.zone");
  EXPECT_TRUE(settings.model->services.size() == 0);
}

TEST(Settings, ReadTheServersOwnKeys) {
  const config::Settings settings = settings_of(
      "{listen: [127.0.0.1, '[::1]:5300'], workers: '3', nsid: ns1, ejection: {max_share: 0.5},"
      " geo: {databases: [a.mmdb, /b.mmdb]}, zones: {.: {file: z}}}",
      "etc/c");
  EXPECT_THAT(settings.net.listen, ElementsAre(must(SocketAddress::parse("127.0.0.1:53")),
                                               must(SocketAddress::parse("[::1]:5300"))));
  EXPECT_EQ(settings.net.workers, 3);
  EXPECT_EQ(settings.nsid, "ns1");
  EXPECT_EQ(settings.model->max_ejected_share, 0.5);
  EXPECT_EQ(settings.databases.at(0).path, "etc/a.mmdb");
  EXPECT_EQ(settings.databases.at(1).path, "/b.mmdb");
  EXPECT_EQ(settings.zones.at(0).name, "");
}

TEST(Settings, GiveAServiceItsDefaults) {
  const model::Service service = service_with(std::string(kOneEndpoint) + ", ttl: 1m");
  EXPECT_EQ(service.min_ttl, 60s);
  EXPECT_EQ(service.pool->policy, model::Policy::kNearest);
  EXPECT_EQ(service.pool->all_down, model::AllDown::kOpen);
  EXPECT_TRUE(service.pool->probes.empty());
  EXPECT_EQ(service.pool->endpoints.at(0).name, "east");
  EXPECT_EQ(service.pool->endpoints.at(0).weight, 1);
}

TEST(Settings, ReadEveryKeyOfAService) {
  const model::Service service = service_with(
      "ttl: '20', min_ttl: 5s, policy: Weighted, priority: LOW, address_hints: true, probe: {},"
      "all_down: {addresses: 192.0.2.9},"
      "endpoints: [{region: West., name: Blue, addresses: 192.0.2.1, weight: '7'}]");
  EXPECT_EQ(service.ttl, 20s);
  EXPECT_EQ(service.min_ttl, 5s);
  EXPECT_EQ(service.pool->policy, model::Policy::kWeighted);
  EXPECT_EQ(service.pool->priority, model::Priority::kLow);
  EXPECT_TRUE(service.address_hints);
  EXPECT_EQ(service.pool->all_down, model::AllDown::kFallback);
  EXPECT_THAT(service.pool->fallback, ElementsAre(must(IpAddress::parse("192.0.2.9"))));
  EXPECT_EQ(service.pool->endpoints.at(0).region, 1);
  EXPECT_EQ(service.pool->endpoints.at(0).name, "blue");
  EXPECT_EQ(service.pool->endpoints.at(0).weight, 7);
}

TEST(Settings, ReadProbeAddresses) {
  const std::pair<std::string_view, probes::Destination> cases[] = {
      {"10.0.0.1", {"10.0.0.1", 0}}, {"10.0.0.1:81", {"10.0.0.1", 81}},
      {"1::1:81", {"1::1:81", 0}},   {"[::1]", {"::1", 0}},
      {"[::1]:81", {"::1", 81}},     {"LB.test.:81", {"lb.test", 81}},
  };
  for (const auto& [written, destination] : cases) {
    const model::Service service = service_with(fmt::format(
        "probe: {{}}, endpoints: {{region: east, cname: a.test, probe_address: '{}'}}", written));
    EXPECT_THAT(service.pool->endpoints.at(0).probe_address, ::testing::Pointee(destination))
        << written;
  }
}

TEST(Settings, ReadProbeRequests) {
  const std::string host = "app.a.test";
  const std::pair<std::string_view, probes::ProbeRequest> cases[] = {
      {"", {.host = host}},
      {"type: HTTPS",
       {.type = probes::ProbeType::kHttps,
        .port = 443,
        .host = host,
        .tls = probes::TlsSettings()}},
      {"type: tcp, port: 25", {.type = probes::ProbeType::kTcp, .port = 25}},
      {"type: grpc, grpc_service: a.B",
       {.type = probes::ProbeType::kGrpc, .port = 50051, .host = host, .grpc_service = "a.B"}},
      {"type: grpc, tls: {verify: no}",
       {.type = probes::ProbeType::kGrpc,
        .port = 443,
        .host = host,
        .tls = probes::TlsSettings{.verify = false}}},
      {"host: B.test, method: post, path: '/x?y', headers: {A: 1}, expect_status: [204, 300-302],"
       "expect_body: ' ok'",
       {.host = "b.test",
        .method = "POST",
        .path = "/x?y",
        .headers = {{"A", "1"}},
        .expect_status = {{204, 204}, {300, 302}},
        .expect_body = " ok"}},
  };
  for (const auto& [keys, request] : cases) EXPECT_EQ(probe_with(keys).request, request) << keys;
}

TEST(Settings, ProbeAWildcardByItsParentsName) {
  const config::Settings settings = settings_of(fmt::format(
      "{}services: {{'*.W.a.test': {{probe: {{}}, {}}}}}", kZoneAndRegions, kOneEndpoint));
  EXPECT_EQ(settings.model->services[0].name, "*.w.a.test");
  EXPECT_EQ(settings.model->services[0].pool->probes.at(0).request.host, "w.a.test");
}

TEST(Settings, BendDefaultTimingsToThoseWritten) {
  const std::pair<std::string_view, probes::ProbeTiming> cases[] = {
      {"", {}},
      {"interval: 200ms", {.interval = 200ms, .recheck = 200ms, .timeout = 200ms}},
      {"timeout: 5s, fall: 1, rise: 4", {.timeout = 5s, .fall = 1, .rise = 4}},
      {"cooldown: 1m", {.cooldown = 1min, .max_cooldown = 1min}},
      {"max_cooldown: 300ms", {.cooldown = 300ms, .max_cooldown = 300ms}},
  };
  for (const auto& [keys, timing] : cases) EXPECT_EQ(probe_with(keys).timing, timing) << keys;
}

TEST(Settings, ReadLoadFeeds) {
  const std::pair<std::string_view, probes::FeedSettings> cases[] = {
      {"", {}},
      {"url: 'HTTPS://lb/Stats', format: Envoy, interval: 1s, target: 0.7, headers: {A: b},"
       "tls: {verify: false}, signals: {field: a.b, limit: 6e4, rate: true}",
       {.url = "https://lb/Stats",
        .format = probes::FeedFormat::kEnvoy,
        .interval = 1s,
        .timeout = 1s,
        .target = 0.7,
        .signals = {{"a.b", 60000, true}},
        .headers = {{"A", "b"}},
        .tls = {.verify = false}}},
      {"ejection: {errors: e, requests: r, threshold: 0.2, min_requests: 5, consecutive: 3,"
       "duration: 10s, max_duration: 1m}",
       {.ejection = probes::EjectionSettings{"e", "r", 0.2, 5, 3, 10s, 1min}}},
  };
  for (const auto& [keys, feed] : cases) EXPECT_EQ(feed_with(keys), feed) << keys;
}

TEST(Settings, ShareGlobalGeoRulesUnlessAServiceReplacesTheKind) {
  const config::Settings settings = settings_of(
      fmt::format("{0}geo: {{countries: {{NO: [west, east]}}, networks: {{10.0.0.0/8: south}}}}\n"
                  "services: {{a.test: {{{1}}}, b.a.test: {{{1},"
                  " geo: {{countries: {{de: {{regions: east, strict: true}}}}}}}}}}",
                  kZoneAndRegions, kOneEndpoint));
  const model::GeoRules& global = settings.model->services[0].pool->geo;
  const model::GeoRules& own = settings.model->services[1].pool->geo;
  EXPECT_THAT(global.countries->by_key.at(geo::Country{{'N', 'O'}}).regions, ElementsAre(1, 0));
  EXPECT_EQ(own.countries->by_key.size(), 1);
  EXPECT_TRUE(own.countries->by_key.at(geo::Country{{'D', 'E'}}).strict);
  EXPECT_EQ(own.networks, global.networks);
  EXPECT_EQ(own.continents, nullptr);
}

TEST(Settings, TakeSecretsFromFiles) {
  const TempFolder folder;
  folder.write("token", "\xef\xbb\xbfhunter2\r\n");
  folder.write("new", "000102030405060708090A0B0C0D0E0F\n");
  folder.write("old", "ffffffffffffffffffffffffffffffff");
  EXPECT_THAT(
      probe_with("headers: {Authorization: {file: token, prefix: 'Bearer '}}", folder.path("c"))
          .request.headers,
      ElementsAre(probes::HttpHeader{"Authorization", "Bearer hunter2"}));

  const config::Settings settings = settings_of(
      std::string(kZoneAndRegions) + "cookies: {secret_files: [new, old]}", folder.path("c"));
  EXPECT_EQ(settings.cookie_secrets.at(0).back(), 0x0f);
  EXPECT_EQ(settings.cookie_secrets.at(1).back(), 0xff);
}

TEST(Settings, TakeATsigSecretOnlyOfASafeSize) {
  const TempFolder folder;
  const auto messages_for = [&](const std::string& secret) {
    folder.write("key", secret + "\n");
    Diagnostics diagnostics;
    config::parse_settings(std::string(kZoneAndRegions) + "tsig_keys: {k: {secret_file: key}}",
                           folder.path("c"), diagnostics);
    return diagnostics.to_string();
  };
  const auto of_size = [](size_t size) { return to_base64(std::string(size, 'x')); };
  EXPECT_EQ(messages_for(of_size(16)), "");
  EXPECT_EQ(messages_for(of_size(1024)), "");
  for (const std::string& secret :
       {of_size(15), of_size(1025), std::string("not base64, though long enough!"),
        "key k { algorithm hmac-sha256; secret \"" + of_size(15) + "\"; };"}) {
    EXPECT_THAT(
        messages_for(secret),
        HasSubstr("tsig_keys.k.secret_file: the secret must be 16 to 1024 bytes, in base64"));
    EXPECT_THAT(messages_for(secret), Not(HasSubstr(of_size(15))));
  }
}

TEST(Settings, RefuseBadCredentialsWithoutRepeatingThem) {
  const TempFolder folder;
  folder.write("lines", "hunter2\nhunter2\n");
  folder.write("empty", "\n");
  folder.write("cert", "-----BEGIN CERTIFICATE-----\nhunter2\n-----END CERTIFICATE-----\n");
  const MessageCase cases[] = {
      {with_probe("headers: {A: {file: lines}}"), "must be one line"},
      {with_probe("headers: {A: {file: empty}}"), "the file is empty"},
      {with_probe("type: https, tls: {ca_file: lines}"), "holds no certificate in PEM form"},
      {with_probe("type: https, tls: {cert_file: cert}"), "holds no private key in PEM form"},
      {with_probe("type: https, tls: {key_file: cert}"), "needs cert_file beside it"},
      {std::string(kZoneAndRegions) + "cookies: {secret_files: lines}", "must hold 32 hex digits"},
  };
  for (const auto& [input, message] : cases) {
    Diagnostics diagnostics;
    EXPECT_FALSE(config::parse_settings(input, folder.path("c"), diagnostics));
    EXPECT_THAT(diagnostics.to_string(), HasSubstr(std::string(message)));
    EXPECT_THAT(diagnostics.to_string(), Not(HasSubstr("hunter2")));
  }
}

TEST(Settings, CanBeReadWithoutTheCredentials) {
  Diagnostics diagnostics;
  EXPECT_TRUE(config::parse_settings(
      with_probe("type: https, tls: {ca_file: absent}, headers: {A: {file: absent}}"), "c",
      diagnostics, config::Credentials::kSkip));
}

TEST(Settings, RefuseTooManyRegions) {
  std::string text = "zones: {a.test: {file: z}}\nx-here: &here {location: [0, 0]}\nregions:\n";
  for (int i = 0; i < 1000; ++i) text += fmt::format("  r{}: *here\n", i);
  EXPECT_EQ(settings_of(text).model->regions.size(), 1000);
  EXPECT_EQ(messages_of(text + "  more: *here\n"),
            "c:3:1: regions: has 1001 entries; the limit is 1000");
}

}  // namespace
}  // namespace gslb::test::config_tests
