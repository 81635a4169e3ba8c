#include "tools/bench/large_site.h"

#include "base/text.h"
#include "probes/client/http_client.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::bench {
namespace {

constexpr std::string_view kLayoutProbe =
    "    probe: {host: probe.example, port: 8080, interval: 10s, timeout: 5s}\n    endpoints:\n";

std::string shared_pool_text(int pool, int regions) {
  std::string text = fmt::format("  p{}:\n{}", pool, kLayoutProbe);
  for (int id = 0; id < regions; ++id) {
    text += fmt::format("      - {{region: r{0}, addresses: 127.1.{0}.{1}}}\n", id, pool + 1);
  }
  return text;
}

std::string own_pool_text(int service, int regions) {
  std::string text(kLayoutProbe);
  for (int id = 0; id < regions; ++id) {
    text += fmt::format("      - {{region: r{0}, addresses: {1}, probe_address: 127.1.{0}.1}}\n",
                        id, endpoint_address(service, id));
  }
  return text;
}

}  // namespace

std::string Layout::title() const {
  if (pools == 0) return fmt::format("{} x {} written out", services, regions);
  return fmt::format("{} sharing {} x {}", services, pools, regions);
}

Layout shared_layout(const Effort& effort) {
  return {effort.many_services, 60, std::max(effort.many_services / 100, 1)};
}

Layout written_layout(const Effort& effort, int regions) { return {effort.many_services, regions}; }

std::unique_ptr<MockRegion> open_probe_target() {
  return test::must(MockRegion::start(test::must(SocketAddress::parse("0.0.0.0:8080"))));
}

LargeSite::LargeSite(const Bench& bench, Layout layout, const std::string& host,
                     std::string settings)
    : layout_(layout),
      database_(bench.scenario.database),
      settings_(std::move(settings)),
      server_(
          layout.title(),
          [this](const Scenario&, const SocketAddress& listen, const test::TempFolder& folder) {
            return test::Command{test::program_path("gslbd"), "-c",
                                 folder.write("gslbd.yaml", configuration(listen, 0))};
          },
          bench.scenario, test::must(SocketAddress::parse(host, 53)), bench.cores) {}

void LargeSite::edit(int services) {
  ++ttl_;
  server_.folder().write("gslbd.yaml", configuration(server_.address(), services));
}

void LargeSite::reload() const { perform(request("POST", "/v1/reload"), 200); }

probes::HttpRequest LargeSite::request(const std::string& method, const std::string& path) const {
  const std::string token(trim(server_.folder().read("state/admin.token")));
  return {.url = fmt::format("http://{}:8053{}", server_.address().ip.to_string(), path),
          .method = method,
          .headers = {{"Authorization", "Bearer " + token}},
          .timeout = 10min,
          .max_body = size_t{1} << 30};
}

std::string LargeSite::configuration(const SocketAddress& listen, int edited) const {
  std::string text =
      fmt::format(R"(listen: ["{}"]
workers: 1
admin: {{listen: {}}}
geo: {{databases: ["{}"]}}
zones:
  {}: {{nameservers: [ns.example.net]}}
{}
regions:
)",
                  listen.to_string(), listen.ip.to_string(), database_, kZone, settings_);
  int region = 0;
  for (const geo::Coordinates at : make_regions(layout_.regions)) {
    text += fmt::format("  r{}: {{location: [{}, {}]}}\n", region++, at.latitude, at.longitude);
  }
  if (layout_.pools > 0) text += "pools:\n";
  for (int id = 0; id < layout_.pools; ++id) text += shared_pool_text(id, layout_.regions);
  text += "services:\n";
  for (int id = 0; id < layout_.services; ++id) {
    text += fmt::format("  {}:\n", service_name(id));
    if (id < edited) text += fmt::format("    ttl: {}\n", ttl_);
    text += layout_.pools > 0 ? fmt::format("    pool: p{}\n", id % layout_.pools)
                              : own_pool_text(id, layout_.regions);
  }
  return text;
}

probes::HttpResponse perform(const probes::HttpRequest& request, int status, int copies) {
  Loop loop;
  probes::HttpClient client(loop);
  probes::HttpResponse best;
  int waiting = copies;
  for (int copy = 0; copy < copies; ++copy) {
    client.start(request, [&](probes::HttpResponse response) {
      if (best.status != status) best = std::move(response);
      if (--waiting == 0) loop.stop();
    });
  }
  loop.run();
  if (best.status == status) return best;
  throw std::runtime_error(fmt::format("{} {}: {} {}{}", request.method, request.url, best.status,
                                       best.cause, best.body));
}

}  // namespace gslb::bench
