#include "tools/bench/soak/soak_site.h"

#include <filesystem>

#include "tests/support/admin_client.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::bench {
namespace {

constexpr int kSoakServices = 50;
// Each is longer than its kind of change takes to be served.
constexpr Duration kWritePeriod = 2s;
constexpr Duration kPollPeriod = 5s;
constexpr const char* kProvider = "127.2.0.1";
constexpr const char* kMappedClient = "100.64.0.0/24";
constexpr const char* kUpdateSecret = "c2VjcmV0IG9mIHRoZSBzb2FrLCBhbmQgb2Ygbm8gb3RoZXI=";

std::string mock_address(int region) { return fmt::format("127.1.0.{}:8080", region + 1); }
std::string in_zone(std::string_view label) { return fmt::format("{}.{}", label, kZone); }

std::string address_of_edition(int edition) {
  return fmt::format("10.200.{}.{}", edition / 256 % 256, edition % 256);
}
std::string text_of_edition(int edition) { return fmt::format("\"edition {}\"", edition); }
// The map sends its client to each of the two regions that are never out in turn.
int region_of_edition(int edition) { return SoakSite::kTroubledRegions + edition % 2; }

test::ZoneText provider_zone(int edition) {
  return {"provider.example",
          fmt::format("$TTL 1\n@ SOA ns hostmaster 1 3600 600 86400 1\n@ NS ns\nlb A {}\n",
                      address_of_edition(edition))};
}

}  // namespace

SoakSite::SoakSite(const Bench& bench)
    : scenario_{bench.scenario.database, kSoakServices, bench.scenario.regions},
      provider_(kProvider, {provider_zone(0)}),
      regions_(scenario_.regions.size()) {
  for (int region = 0; region < std::ssize(regions_); ++region) set_health(region, MockHealth::kOk);
  shared_files_.write("update.key", kUpdateSecret);
  write_latency_map(0);
  const Recipe recipe = [this](const Scenario&, const SocketAddress& address,
                               const test::TempFolder& folder) {
    return set_up_node(address, folder);
  };
  for (const char* address : {"127.0.0.1:53", "127.0.0.2:53"}) {
    nodes_.emplace_back("gslbd", recipe, scenario_, test::must(SocketAddress::parse(address)),
                        bench.cores);
  }
}

test::Command SoakSite::set_up_node(const SocketAddress& address,
                                    const test::TempFolder& folder) const {
  const std::string path = folder.write("gslbd.yaml", configuration(address, kFirstTtl));
  if (nodes_.empty()) {
    test::must_run(
        {test::program_path("gslbctl"), "-c", path, "dnssec", "keygen", std::string(kZone)});
  }
  return {test::program_path("gslbd"), "-c", path};
}

std::string SoakSite::configuration(const SocketAddress& address, uint32_t ttl) const {
  std::string text =
      fmt::format(R"(listen: {host}
workers: 2
admin: {{listen: {host}}}
{fleet}
geo: {{databases: ["{database}"]}}
resolvers: [{provider}]
latency: {{map: "{shared}/latency.map"}}
tsig_keys:
  update: {{secret_file: "{shared}/update.key"}}
zones:
  {zone}:
    nameservers: [ns.example.net]
    dnssec: {{keys: "{shared}/keys"}}
    updates: [{{key: update}}]
regions:
)",
                  fmt::arg("host", address.ip.to_string()),
                  fmt::arg("fleet", LoneEtcd::fleet_key(address.ip.to_string())),
                  fmt::arg("database", scenario_.database), fmt::arg("provider", kProvider),
                  fmt::arg("shared", shared_files_.path()), fmt::arg("zone", kZone));
  for (int id = 0; const geo::Coordinates at : scenario_.regions) {
    const std::string feed =
        fmt::format(", load: {{url: 'http://{}/load', interval: 1s}}", mock_address(id));
    text += fmt::format("  r{}: {{location: [{}, {}]{}}}\n", id, at.latitude, at.longitude,
                        id < kTroubledRegions ? "" : feed);
    ++id;
  }
  text += "services:\n";
  for (int service = 0; service < scenario_.services; ++service) {
    text += probed_service(service_name(service), service, ttl, "shared.example");
  }
  // Each TTL comes with another spare service, so that reloads add and remove names and probes too.
  const std::string spare = in_zone(fmt::format("spare{}", ttl));
  text += probed_service(spare, scenario_.services, ttl, spare);
  text += probed_service(in_zone("mapped"), 0, ttl, "shared.example") + "    policy: latency\n";
  return text + fmt::format("  {}: {{endpoints: [{{region: r{}, alias: lb.provider.example}}]}}\n",
                            in_zone("alias"), kTroubledRegions);
}

std::string SoakSite::probed_service(const std::string& name, int number, uint32_t ttl,
                                     const std::string& host) const {
  std::string text = fmt::format(R"(  {}:
    ttl: {}
    probe: {{host: {}, interval: 200ms, timeout: 1s, fall: 2, cooldown: 200ms, max_cooldown: 400ms}}
    endpoints:
)",
                                 name, ttl, host);
  for (int id = 0; id < std::ssize(scenario_.regions); ++id) {
    text += fmt::format("      - {{region: r{}, addresses: {}, probe_address: '{}'}}\n", id,
                        endpoint_address(number, id), mock_address(id));
  }
  return text;
}

std::vector<std::string> SoakSite::addresses() const {
  std::vector<std::string> addresses;
  for (const Server& each : nodes_) addresses.push_back(each.address().to_string());
  return addresses;
}

const Server& SoakSite::node(int turn) const {
  return *std::next(nodes_.begin(), turn % std::ssize(nodes_));
}

void SoakSite::set_health(int region, std::optional<MockHealth> health) {
  std::unique_ptr<MockRegion>& mock = regions_[region];
  if (!health) return mock.reset();
  if (!mock) {
    mock = test::must(MockRegion::start(test::must(SocketAddress::parse(mock_address(region)))));
    mock->set_utilization(0.3);
  }
  mock->set_health(*health);
}

void SoakSite::reload_with_ttl(uint32_t ttl) const {
  for (int turn = 0; const Server& each : nodes_) {
    each.folder().write("gslbd.yaml", configuration(each.address(), ttl));
    call(turn++, "POST", "/v1/reload", "", 200);
  }
}

void SoakSite::reload_broken_file() const {
  for (int turn = 0; const Server& each : nodes_) {
    const std::string good = each.folder().read("gslbd.yaml");
    each.folder().write("gslbd.yaml", "services: broken");
    call(turn++, "POST", "/v1/reload", "", 422);
    each.folder().write("gslbd.yaml", good);
  }
}

void SoakSite::call(int turn, const std::string& method, const std::string& path,
                    const std::string& body, int status) const {
  const test::AdminClient admin(fmt::format("http://{}:8053", node(turn).address().ip.to_string()),
                                node(turn).folder().path("state"));
  const test::HttpOutcome outcome = admin.call(method, path, body);
  if (outcome.status == status) return;
  throw std::runtime_error(fmt::format("{} {}: {} {}", method, path, outcome.status, outcome.body));
}

std::vector<Changeable> SoakSite::changeables() {
  return {{"API writes",
           {in_zone("api")},
           address_of_edition,
           [this](int edition) { write_service(edition); },
           kWritePeriod},
          {"Updates",
           {in_zone("updated"), "TXT"},
           text_of_edition,
           [this](int edition) { update_record(edition); },
           kWritePeriod},
          {"Aliases",
           {in_zone("alias")},
           address_of_edition,
           [this](int edition) { provider_.replace(provider_zone(edition)); },
           kPollPeriod},
          {"Latency maps",
           {in_zone("mapped"), "A", kMappedClient},
           [](int edition) { return endpoint_address(0, region_of_edition(edition)); },
           [this](int edition) { write_latency_map(edition); },
           kPollPeriod}};
}

// gslbctl repeats a write that a node which is being replaced turns away.
void SoakSite::write_service(int edition) const {
  const std::string file = shared_files_.write(
      "service.yaml",
      fmt::format("services: {{{}: {{endpoints: [{{region: r{}, addresses: {}}}]}}}}",
                  in_zone("api"), kTroubledRegions, address_of_edition(edition)));
  const Server& target = node(edition);
  test::must_run({test::program_path("gslbctl"), "apply", file, "--server",
                  fmt::format("http://{}:8053", target.address().ip.to_string()), "--token-file",
                  target.folder().path("state/admin.token")});
}

// Such a node gives an update SERVFAIL, which asks for it to be sent again.
void SoakSite::update_record(int edition) const {
  const std::string script = fmt::format("server {0}\ndel {1} TXT\nadd {1} 60 TXT {2}\nsend\n",
                                         node(edition).address().ip.to_string(), in_zone("updated"),
                                         text_of_edition(edition));
  test::Finished sent;
  const bool is_decided = test::wait_until([&] {
    sent = test::run({"nsupdate", "-y", fmt::format("hmac-sha256:update:{}", kUpdateSecret)},
                     {.input = script});
    return sent.err.find("SERVFAIL") == std::string::npos;
  });
  if (!is_decided || sent.status != 0) throw std::runtime_error("an update failed: " + sent.err);
}

void SoakSite::write_latency_map(int edition) const {
  std::filesystem::rename(
      shared_files_.write("next.map", fmt::format("version 1\n{} r{}\n", kMappedClient,
                                                  region_of_edition(edition))),
      shared_files_.path("latency.map"));
}

}  // namespace gslb::bench
