#include "tools/bench/recipes.h"

#include "base/program.h"
#include "base/text.h"
#include "tests/support/paths.h"

namespace gslb::bench {
namespace {

template <typename Line>
std::string lines(size_t count, const Line& line) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += line(static_cast<int>(i));
  return text;
}

std::string zone_head() {
  return "$TTL 30\n@ SOA ns.example.net. hostmaster.example.net. 1 3600 600 86400 30\n"
         "@ NS ns.example.net.\n";
}

std::string gslbd_config(const Scenario& scenario, const SocketAddress& address) {
  const auto region = [&](int i) {
    const geo::Coordinates at = scenario.regions[i];
    return fmt::format("  r{}: {{location: [{}, {}]}}\n", i, at.latitude, at.longitude);
  };
  const std::string policy = scenario.policy.empty() ? "" : "    policy: " + scenario.policy + "\n";
  const auto service = [&](int id) {
    const auto endpoint = [id](int i) {
      return fmt::format("      - {{region: r{}, addresses: {}}}\n", i, endpoint_address(id, i));
    };
    return fmt::format("  {}:\n{}    endpoints:\n{}", service_name(id), policy,
                       lines(scenario.regions.size(), endpoint));
  };
  return fmt::format(R"(listen: ["{}"]
workers: 1
geo: {{databases: ["{}"]}}
zones:
  {}: {{nameservers: [ns.example.net]}}
regions:
{}services:
{})",
                     address.to_string(), scenario.database, kZone,
                     lines(scenario.regions.size(), region), lines(scenario.services, service));
}

std::string gdnsd_config(const Scenario& scenario, const SocketAddress& address,
                         const std::string& folder) {
  const size_t regions = scenario.regions.size();
  const auto location = [&](int i) {
    const geo::Coordinates at = scenario.regions[i];
    return fmt::format("r{} => [{}, {}] ", i, at.latitude, at.longitude);
  };
  const auto resource = [regions](int id) {
    const auto endpoint = [id](int i) {
      return fmt::format("r{} => {} ", i, endpoint_address(id, i));
    };
    return fmt::format("    {} => {{ map => world, dcmap => {{ {}}} }}\n", service_label(id),
                       lines(regions, endpoint));
  };
  return fmt::format(R"(options => {{
  listen => {0}, udp_threads => 1, tcp_threads => 1, udp_rcvbuf => 1048576
  run_dir => "{1}/run", state_dir => "{1}/state"
}}
plugins => {{ geoip => {{
  maps => {{ world => {{
    geoip2_db => "{2}", auto_dc_limit => {3}
    datacenters => [ {4}]
    auto_dc_coords => {{ {5}}}
  }} }}
  resources => {{
{6}  }}
}} }}
)",
                     address.to_string(), folder, scenario.database, regions,
                     lines(regions, [](int i) { return fmt::format("r{} ", i); }),
                     lines(regions, location), lines(scenario.services, resource));
}

constexpr std::string_view kKnotConfig = R"(server:
  listen: {0}@{1}
  rundir: "{2}"
  udp-workers: 1
  tcp-workers: 1
  background-workers: 1
  edns-client-subnet: on
database:
  storage: "{2}"
module:
  - id: mod-geoip
    file: "{3}/knot/modules-3.2/geoip.so"
mod-geoip:
  - id: world
    config-file: "{2}/views"
    ttl: 30
    mode: geodb
    geodb-file: "{4}"
    geodb-key: continent/code
zone:
  - domain: {5}
    file: "{2}/zone"
    module: mod-geoip/world
)";

std::string knot_views(int id) {
  std::string text =
      fmt::format("{}:\n  - geo: \"*\"\n    A: {}\n", service_name(id), endpoint_address(id, 0));
  for (const ContinentRule& rule : kContinentRules) {
    text += fmt::format("  - geo: \"{}\"\n    A: {}\n", rule.continent,
                        endpoint_address(id, rule.region));
  }
  return text;
}

// An empty suffix stops it asking its makers about security updates.
constexpr std::string_view kPowerDnsConfig = R"(local-address={0}
socket-dir={1}
module-dir={2}/pdns
launch=geoip
geoip-database-files=mmdb:{3}
geoip-zones-file={1}/zones.yaml
edns-subnet-processing=yes
security-poll-suffix=
distributor-threads=1
disable-syslog=yes
)";

std::string powerdns_zones(const Scenario& scenario) {
  const auto records = [](int id) {
    std::string text;
    for (const ContinentRule& rule : kContinentRules) {
      text += fmt::format("    {}.{}: [{{a: {}}}]\n", to_lower(rule.continent), service_name(id),
                          endpoint_address(id, rule.region));
    }
    return text;
  };
  const auto service = [](int id) {
    return fmt::format("    {0}: ['%cn.{0}', 'na.{0}']\n", service_name(id));
  };
  return fmt::format(R"(domains:
- domain: {0}
  ttl: 30
  records:
    {0}:
    - soa: ns.example.net hostmaster.example.net 1 3600 600 86400 30
    - ns: ns.example.net
{1}  services:
{2})",
                     kZone, lines(scenario.services, records), lines(scenario.services, service));
}

}  // namespace

Recipe gslbd_recipe(const std::string& settings) {
  return [settings](const Scenario& scenario, const SocketAddress& address,
                    const test::TempFolder& folder) -> test::Command {
    return {test::program_path("gslbd"), "-c",
            folder.write("gslbd.yaml", settings + "\n" + gslbd_config(scenario, address))};
  };
}

Recipe gdnsd_recipe() {
  return [](const Scenario& scenario, const SocketAddress& address,
            const test::TempFolder& folder) -> test::Command {
    const auto record = [](int id) {
      return fmt::format("{0} DYNA geoip!{0}\n", service_label(id));
    };
    folder.write(fmt::format("zones/{}", kZone), zone_head() + lines(scenario.services, record));
    folder.write("config", gdnsd_config(scenario, address, folder.path()));
    return {test::peer_path("usr/sbin/gdnsd"), "-c", folder.path(), "start"};
  };
}

Recipe knot_recipe() {
  return [](const Scenario& scenario, const SocketAddress& address,
            const test::TempFolder& folder) -> test::Command {
    folder.write("zone", zone_head());
    folder.write("views", lines(scenario.services, knot_views));
    const std::string config =
        fmt::format(kKnotConfig, address.ip.to_string(), address.port, folder.path(),
                    test::peer_libraries(), scenario.database, kZone);
    return {test::peer_path("usr/sbin/knotd"), "-c", folder.write("knot.conf", config)};
  };
}

Recipe powerdns_recipe() {
  return [](const Scenario& scenario, const SocketAddress& address,
            const test::TempFolder& folder) -> test::Command {
    folder.write("zones.yaml", powerdns_zones(scenario));
    folder.write("pdns.conf", fmt::format(kPowerDnsConfig, address.to_string(), folder.path(),
                                          test::peer_libraries(), scenario.database));
    return {test::peer_path("usr/sbin/pdns_server"), "--config-dir=" + folder.path()};
  };
}

Recipe echo_recipe(const std::string& flag) {
  return [flag](const Scenario& /*scenario*/, const SocketAddress& address,
                const test::TempFolder& /*folder*/) -> test::Command {
    return {program_folder() + "/gslb-bench", flag, address.to_string()};
  };
}

}  // namespace gslb::bench
