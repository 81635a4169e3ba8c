#include <gtest/gtest.h>

#include "tests/config/reading.h"

namespace gslb::test::config_tests {
namespace {

constexpr std::string_view kOneZone = "\nzones: {a.test: {nameservers: [ns.b.test]}}";

TEST(ConfigurationMessages, Zones) {
  const MessageCase cases[] = {
      {"", "c: \"zones\" is required"},
      {"zones: {}", "c:1:1: zones: needs at least one zone"},
      {"zone: {a.test: {file: z}}", "c:1:1: unknown key \"zone\"; did you mean \"zones\"?"},
      {"zones: {a.test: }",
       "c:1:9: zones.a.test: needs a file, or nameservers from which to generate the zone"},
      {"zones: {a.test: {file: z, nameservers: ns.b.test}}",
       "c:1:27: zones.a.test.nameservers: cannot stand beside file; put the NS records in the zone "
       "file"},
      {"zones: {a.test: {file: z},\n A.Test.: {file: z}}",
       "c:2:2: zones: \"a.test\" is given twice; the first is on line 1"},
      {"zones: {a..test: {file: z}}",
       "c:1:9: zones: \"a..test\" is not a domain name: it has an empty label"},
      {"zones: {'*.test': {file: z}}",
       "c:1:9: zones: \"*.test\": only a service's name may have a *, as in *.a.com"},
      {"zones: {bücher.test: {file: z}}",
       "c:1:9: zones: \"bücher.test\" is not ASCII; write an international name in its xn-- form"},
      {"zones: {a.test: {nameservers: [ns.a.test]}}",
       "c:1:32: zones.a.test.nameservers[0]: ns.a.test is inside the zone, so it needs its "
       "addresses: {name: ns.a.test, addresses: [...]}"},
      {"zones: {a.test: {nameservers: [192.0.2.1]}}",
       "c:1:32: zones.a.test.nameservers[0]: \"192.0.2.1\" is an address; a name is needed here"},
      {"zones: {a.test: {nameservers: [ns.b.test, NS.b.test.]}}",
       "c:1:43: zones.a.test.nameservers[1]: \"ns.b.test\" is given twice; the first is on line 1"},
      {"zones: {a.test: {nameservers: {name: ns.b.test, addresses: 192.0.2.1}}}",
       "c:1:49: warning: zones.a.test.nameservers.addresses: has no effect since ns.b.test is "
       "outside the zone"},
  };
  for (const auto& [input, messages] : cases) EXPECT_EQ(messages_of(input), messages) << input;
}

TEST(ConfigurationMessages, ServerRegionsAndGeo) {
  const MessageCase cases[] = {
      {"listen: localhost:53",
       "c:1:1: listen: \"localhost:53\" is not an address such as 127.0.0.1:53 or [::1]:53"},
      {"listen: [127.0.0.1, 127.0.0.1:53]",
       "c:1:21: listen[1]: \"127.0.0.1:53\" is given twice; the first is on line 1"},
      {"workers: 0", "c:1:1: workers: \"0\" is not a whole number from 1 to 256"},
      {"nsid: ''", "c:1:1: nsid: must be 1 to 128 bytes long"},
      {"cookies: {secret_files: 000102030405060708090a0b0c0d0e0f}",
       "c:1:11: cookies.secret_files: this looks like the secret itself; put it in a file, and "
       "name the file here"},
      {"cookies: {secret_files: absent}",
       "c:1:11: cookies.secret_files: cannot read absent: No such file or directory"},
      {"regions: {a: {location: '1, 2'}}",
       "c:1:15: regions.a.location: must be [latitude, longitude] in degrees, as in [38.9, -77.4]"},
      {"regions: {a: {location: [-122, 45]}}",
       "c:1:26: regions.a.location[0]: \"-122\" is not a number from -90 to 90"},
      {"regions: {a b: {location: [0, 0]}}",
       "c:1:11: regions: \"a b\" is not a name of 1 to 63 letters, digits, \"-\", \"_\" and \".\""},
      {"regions: {a: {location: [0, 0]}, A: {location: [0, 0]}}",
       "c:1:34: regions: \"a\" is given twice; the first is on line 1"},
      {"regions: {a: {location: [0, 0], capacity: 0}}",
       "c:1:33: regions.a.capacity: \"0\" is not a number above 0"},
      {"regions: {a: {location: [0, 0], capacity: 5}, b: {location: [0, 0]}}",
       "c:1:47: regions.b: needs a capacity, since other regions have one; give it to all or to "
       "none"},
      {"ejection: {max_share: 0.5}",
       "c:1:12: warning: ejection.max_share: has no effect since no region has load.ejection"},
      {"geo: {databases: []}", "c:1:7: geo.databases: the list must not be empty"},
      {"services: {a.b.test: {endpoints: []}}",
       "c:1:12: services.a.b.test: is outside every zone; write the name in full, or add its zone "
       "to zones\n"
       "c:1:23: services.a.b.test.endpoints: the list must not be empty"},
  };
  for (const auto& [input, messages] : cases) {
    EXPECT_EQ(messages_of(input + std::string(kOneZone)), messages) << input;
  }
}

TEST(ConfigurationMessages, GeoRules) {
  const MessageCase cases[] = {
      {"networks: {10.1.2.0/16: east}",
       "c:4:12: geo.networks: \"10.1.2.0/16\" has bits set past its length; did you mean "
       "\"10.1.0.0/16\"?"},
      {"networks: {'::ffff:10.0.0.0/104': east}",
       "c:4:12: geo.networks: \"::ffff:10.0.0.0/104\" is IPv4-mapped, and would match nobody; "
       "write it as IPv4"},
      {"countries: {UK: east}",
       "c:4:13: geo.countries: \"UK\" is not a two-letter ISO 3166 country code; the United "
       "Kingdom is GB"},
      {"countries: {EU: east}",
       "c:4:13: geo.countries: \"EU\" is not a two-letter ISO 3166 country code; put it under "
       "continents"},
      {"countries: {de: east, DE: west}",
       "c:4:23: geo.countries: \"DE\" is given twice; the first is on line 4"},
      {"countries: {DE: [eest]}",
       "c:4:18: geo.countries.DE[0]: unknown region \"eest\"; did you mean \"east\"?"},
      {"countries: {DE: [east, EAST]}",
       "c:4:24: geo.countries.DE[1]: \"east\" is given twice; the first is on line 4"},
      {"countries: {DE: {strict: true}}", "c:4:13: geo.countries.DE: \"regions\" is required"},
      {"continents: {Europe: east}",
       "c:4:14: geo.continents: \"Europe\" is not AF, AN, AS, EU, NA, OC or SA"},
      {"countries: {CH: west}, continents: {EU: {regions: east, strict: true}}",
       "c:4:1: warning: geo.countries: CH prefers west, but the strict rule for EU keeps its "
       "clients out of there; make the rule for CH strict to override it"},
  };
  for (const auto& [input, messages] : cases) {
    EXPECT_EQ(messages_of(fmt::format("{}geo: {{\n{}}}", kZoneAndRegions, input)), messages);
  }
}

TEST(ConfigurationMessages, LoadFeeds) {
  const MessageCase cases[] = {
      {"url: 'file:///load'", "c:2:1: regions.a.load.url: must start with http:// or https://"},
      {"url: 'http://user:hunter2@lb:99999/'",
       "c:2:1: regions.a.load.url: has a bad host or port; write it like http://10.0.0.1:8081/ or "
       "http://[::1]/"},
      {"url: 'http://user:hunter2@[::1]:81/?a@b'", ""},
      {"url: 'http://lb/', timeout: 6s",
       "c:2:20: regions.a.load.timeout: must be at most interval, which is 5s"},
      {"url: 'http://lb/', tls: {verify: false}",
       "c:2:20: warning: regions.a.load.tls: has no effect unless the url starts with https://"},
      {"url: 'http://lb/', format: prometheus, signals: {field: 'up{'}",
       "c:2:50: regions.a.load.signals.field: expected the name of a label, or \"}\""},
      {"timeout: 1s", "c:2:1: warning: regions.a.load.timeout: has no effect without a url"},
      {"format: envoy", "c:2:1: regions.a.load.format: needs a url; pushed reports are JSON"},
      {"target: 80", "c:2:1: regions.a.load.target: \"80\" is not a number from 0.01 to 1"},
      {"signals: [{limit: -1}]",
       "c:2:12: regions.a.load.signals[0].limit: \"-1\" is not a number above 0"},
      {"ejection: {errors: e, requests: e}",
       "c:2:1: regions.a.load.ejection: errors and requests must be different counters"},
      {"ejection: {errors: e, duration: 2m, max_duration: 1m}",
       "c:2:1: regions.a.load.ejection: \"requests\" is required\n"
       "c:2:23: regions.a.load.ejection.duration: must be at most max_duration, which is 1m"},
  };
  for (const auto& [input, messages] : cases) {
    const std::string text =
        fmt::format("regions: {{a: {{location: [0, 0], load: {{\n{}}}}}}}{}", input, kOneZone);
    EXPECT_EQ(messages_of(text), messages) << input;
  }
}

TEST(ConfigurationMessages, Probes) {
  const MessageCase cases[] = {
      {"intervall: 5s",
       "c:5:1: services.app.a.test.probe: unknown key \"intervall\"; did you mean \"interval\"?"},
      {"type: htps, path: /x, tls: true",
       "c:5:1: services.app.a.test.probe.type: \"htps\" is not http, https, tcp, grpc, icmp or "
       "push; did you mean \"https\"?"},
      {"type: icmp, port: 7",
       "c:5:13: warning: services.app.a.test.probe.port: has no effect on this type of probe"},
      {"type: push, name: a/b",
       "c:5:13: services.app.a.test.probe.name: must be up to 63 letters, digits, -, _ or dots, "
       "starting with a letter or digit"},
      {"type: tcp, path: /x",
       "c:5:12: warning: services.app.a.test.probe.path: has no effect on this type of probe"},
      {"grpc_service: x",
       "c:5:1: warning: services.app.a.test.probe.grpc_service: has no effect on this type of "
       "probe"},
      {"tls: true", "c:5:1: services.app.a.test.probe.tls: needs a probe of type https or grpc"},
      {"type: https, tls: false",
       "c:5:14: services.app.a.test.probe.tls: cannot be false on an https probe; use type: http"},
      {"type: https, tls: {ca_file: absent}",
       "c:5:20: services.app.a.test.probe.tls.ca_file: cannot read absent: No such file or "
       "directory"},
      {"path: healthz", "c:5:1: services.app.a.test.probe.path: must start with /, as in /healthz"},
      {"path: /a b",
       "c:5:1: services.app.a.test.probe.path: write spaces, # and characters outside ASCII in % "
       "form, as in %20"},
      {"host: 'a.test:80'",
       "c:5:1: services.app.a.test.probe.host: \"a.test:80\" is not a name or an address; a port "
       "goes in the port key"},
      {"method: 'GET /'",
       "c:5:1: services.app.a.test.probe.method: \"GET /\" is not an HTTP method such as GET or "
       "HEAD"},
      {"method: head, expect_body: ok",
       "c:5:15: services.app.a.test.probe.expect_body: can never match, since HEAD gets no body"},
      {"expect_status: [2xx]",
       "c:5:17: services.app.a.test.probe.expect_status[0]: \"2xx\" is not a status such as 200, "
       "or a range such as 200-299"},
      {"headers: {Host: a.test}",
       "c:5:1: services.app.a.test.probe.headers: set Host with the probe's host key, so that TLS "
       "uses the same name"},
      {"headers: {X-Key: \"hunter2\\r\\nX-Other: 1\"}",
       "c:5:11: services.app.a.test.probe.headers.X-Key: the value must be one line, without "
       "control characters"},
      {"headers: {X-Key hunter2}",
       "c:5:11: services.app.a.test.probe.headers: this is not the name of a header; write each "
       "one as Name: value"},
      {"headers: 'X-Key: hunter2'",
       "c:5:1: services.app.a.test.probe.headers: expected keys with values, not a single value; a "
       "key's colon needs a space after it"},
      {"interval: 1s, recheck: 2s",
       "c:5:15: services.app.a.test.probe.recheck: must be at most interval, which is 1s"},
      {"interval: 0", "c:5:1: services.app.a.test.probe.interval: \"0\" is not from 1ms to 1d"},
      {"cooldown: 1m, max_cooldown: 30s",
       "c:5:1: services.app.a.test.probe.cooldown: must be at most max_cooldown, which is 30s"},
  };
  for (const auto& [input, messages] : cases) {
    const std::string keys =
        fmt::format("endpoints: {{region: east, addresses: 192.0.2.1}}, probe: {{\n{}}}", input);
    EXPECT_EQ(messages_of(with_service(keys)), messages) << input;
  }
}

TEST(ConfigurationMessages, Endpoints) {
  const MessageCase cases[] = {
      {"{region: east}",
       "c:5:1: services.app.a.test.endpoints[0]: needs addresses, an alias, a cname or a pool"},
      {"{region: mars, addresses: 192.0.2.1}",
       "c:5:2: services.app.a.test.endpoints[0].region: unknown region \"mars\"; add it to "
       "regions"},
      {"{region: east, addresses: 192.0.2.1, up_tresh: 0.03}",
       "c:5:38: services.app.a.test.endpoints[0]: unknown key \"up_tresh\""},
      {"{region: east, addresses: [0.03, 192.0.2.01, 192.0.2.1/32]}",
       "c:5:28: services.app.a.test.endpoints[0].addresses[0]: \"0.03\" is not an IPv4 or IPv6 "
       "address\n"
       "c:5:34: services.app.a.test.endpoints[0].addresses[1]: \"192.0.2.01\" is not an IPv4 or "
       "IPv6 address\n"
       "c:5:46: services.app.a.test.endpoints[0].addresses[2]: \"192.0.2.1/32\" is not an IPv4 or "
       "IPv6 address"},
      {"{region: east, addresses: ['2001:db8::1', '2001:DB8:0::1']}",
       "c:5:43: services.app.a.test.endpoints[0].addresses[1]: \"2001:db8::1\" is given twice; the "
       "first is on line 5"},
      {"{region: east, addresses: 192.0.2.1, cname: lb.test}",
       "c:5:38: services.app.a.test.endpoints[0].cname: cannot stand beside addresses; give one or "
       "the other"},
      {"{region: east, addresses: 192.0.2.1},\n{region: west, cname: lb.test}",
       "c:6:1: services.app.a.test.endpoints[1]: a service's endpoints must all have addresses, or "
       "all a cname: resolvers would serve one region's CNAME to the clients of every other"},
      {"{region: east, cname: APP.a.test.}",
       "c:5:16: services.app.a.test.endpoints[0].cname: is the service's own name, so the alias "
       "would never end"},
      {"{region: east, cname: a.test},\n{region: east, cname: b.test}",
       "c:6:1: services.app.a.test.endpoints[1]: east already has an endpoint called \"east\", on "
       "line 5; give each its own name"},
      {"{region: east, cname: a.test, probe_address: 10.0.0.256}",
       "c:5:31: services.app.a.test.endpoints[0].probe_address: \"10.0.0.256\" is not an address "
       "or name such as 10.0.0.1, [::1]:8080 or lb.example:80"},
      {"{region: east, cname: a.test, probe_address: 10.0.0.1}",
       "c:5:31: warning: services.app.a.test.endpoints[0].probe_address: has no effect since the "
       "service has no probe"},
      {"{region: east, cname: a.test, weight: 0}",
       "c:4:1: warning: services.app.a.test.endpoints: every weight is 0, so none is a standby and "
       "all count equally"},
      {"{region: east, cname: a.test, weight: 70}",
       "c:5:31: warning: services.app.a.test.endpoints[0].weight: has no effect on a region's only "
       "endpoint; to share between regions, use policy: weighted"},
      {"{region: east, addresses: [192.0.2.1, '::1']}, {region: west, addresses: 192.0.2.2}",
       "c:4:1: warning: services.app.a.test.endpoints: no IPv6 address in west, so IPv6 clients "
       "are sent only to east"},
  };
  for (const auto& [input, messages] : cases) {
    EXPECT_EQ(messages_of(with_service(fmt::format("endpoints: [\n{}]", input))), messages)
        << input;
  }
}

TEST(ConfigurationMessages, Services) {
  const MessageCase cases[] = {
      {"ttl: 1500ms", "c:4:1: services.app.a.test.ttl: a TTL must be a whole number of seconds"},
      {"min_ttl: 1m", "c:4:1: services.app.a.test.min_ttl: must be at most ttl, which is 30s"},
      {"ttl: 5min, min_ttl: 1m",
       "c:4:1: services.app.a.test.ttl: \"5min\" is not a duration such as 250ms, 5s, 2m or 1h"},
      {"policy: closest",
       "c:4:1: services.app.a.test.policy: \"closest\" is not nearest, failover, weighted or "
       "latency"},
      {"policy: failover",
       "c:5:59: warning: services.app.a.test.endpoints[0].weight: has no effect under policy "
       "failover, which takes endpoints in the order listed"},
      {"priority: low",
       "c:4:1: warning: services.app.a.test.priority: has no effect since none of the service's "
       "regions has a load feed"},
      {"probe: ",
       "c:4:1: services.app.a.test.probe: is empty; remove it, or write {} to probe with the "
       "defaults"},
      {"all_down: servfail",
       "c:4:1: warning: services.app.a.test.all_down: has no effect since the service has no "
       "probe, and so is never down"},
      {"all_down: 192.0.2.9, probe: {}",
       "c:4:1: services.app.a.test.all_down: \"192.0.2.9\" is not open, servfail or {addresses: "
       "[...]}"},
      {"all_down: {addresses: '::9'}, probe: {}",
       "c:4:1: services.app.a.test.all_down: needs an IPv4 address, since the endpoints have one\n"
       "c:4:1: services.app.a.test.all_down: has an IPv6 address, but no endpoint does"},
      {"geo: {countries: {BR: south}}",
       "c:4:19: warning: services.app.a.test.geo.countries.BR: has no effect since the service has "
       "no endpoint in these regions"},
      {"geo: {countries: {BR: west}}, policy: weighted",
       "c:4:19: warning: services.app.a.test.geo.countries.BR: has no effect under this policy, "
       "where only strict rules apply"},
      {"geo: {countries: {BR: {regions: south, strict: true}}}",
       "c:3:12: services.app.a.test: the strict rule for BR on line 4 leaves its clients no "
       "endpoint; add one in south"},
      {"geo: {databases: a.mmdb}", "c:4:7: services.app.a.test.geo: unknown key \"databases\""},
  };
  for (const auto& [input, messages] : cases) {
    const std::string keys =
        input +
        ",\nendpoints: [{region: east, name: a, addresses: 192.0.2.1, weight: 2},"
        "{region: east, name: b, addresses: 192.0.2.2},"
        "{region: west, addresses: 192.0.2.3}]";
    EXPECT_EQ(messages_of(with_service(keys)), messages) << input;
  }
}

TEST(ConfigurationMessages, AcrossSections) {
  const std::string uneven =
      "endpoints: [{region: east, addresses: [192.0.2.1, '::1']}, "
      "{region: west, addresses: 192.0.2.2}]";
  const std::string alias = "endpoints: {region: east, cname: lb.test}";
  const MessageCase cases[] = {
      {with_service(uneven) + "geo: {networks: {10.0.0.0/8: {regions: west, strict: true}}}",
       "c:3:12: services.app.a.test: the strict rule for 10.0.0.0/8 on line 5 leaves its clients "
       "no IPv6 address; add one in west\n"
       "c:4:1: warning: services.app.a.test.endpoints: no IPv6 address in west, so IPv6 clients "
       "are sent only to east"},
      {with_service(alias) + "geo: {continents: {SA: {regions: south, strict: true}}}",
       "c:3:12: services.app.a.test: the strict rule for SA on line 5 leaves its clients no "
       "endpoint; add one in south"},
      {with_service(alias + ", geo: {continents: {}}") +
           "geo: {continents: {SA: {regions: south, strict: true}}}",
       ""},
      {with_service(alias + ", probe: {},\nall_down: {addresses: 192.0.2.9}"),
       "c:5:1: services.app.a.test.all_down: cannot give addresses when the endpoints have a "
       "cname"},
      {with_service(alias + "},\nApp.A.test.: {" + alias),
       "c:5:1: services: \"app.a.test\" is given twice; the first is on line 3"},
      {"regions: {east: {location: [0, 0], load: {interval: 11s, ejection: {errors: e, requests: "
       "r}}}}\nservices: {a.test: {" +
           alias + "}}" + std::string(kOneZone),
       "c:1:11: warning: regions.east: load.interval (11s) is over a third of the TTL of a.test "
       "(30s), so load will be shed slowly; shorten the interval\n"
       "c:1:11: warning: regions.east: can never be ejected: ejection.max_share of the regions "
       "that share its services is less than one region; raise it to 1"},
  };
  for (const auto& [input, messages] : cases) EXPECT_EQ(messages_of(input), messages) << input;
}

}  // namespace
}  // namespace gslb::test::config_tests
