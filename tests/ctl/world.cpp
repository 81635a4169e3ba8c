#include "tests/ctl/world.h"

#include "geo/latency/map.h"
#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tools/ctl/session.h"

namespace gslb::test {

std::string write_world(const TempFolder& folder, const Layout& layout, const std::string& name) {
  write_geo_database(folder.path("world.mmdb"), {{"18.0.0.0/12", 42.4, -71.1, "US"},
                                                 {"49.32.0.0/13", 19.1, 72.9, "IN"},
                                                 {"80.128.0.0/13", 52.5, 13.4, "DE"},
                                                 {"2405:200::/29", 19.1, 72.9, "IN"}});
  folder.write("example.com.zone", R"($TTL 300
@ SOA ns1 hostmaster 1 7200 1800 1209600 60
@ NS ns1
@ NS ns2.example.net.
ns1 A 198.51.100.53
ns1 AAAA 2001:db8::53
@ MX 10 mail.example.net.
www CNAME app
old DNAME example.com.
child NS ns.example.net.
)");
  return folder.write(name, fmt::format(R"(
geo: {{databases: [world.mmdb], {4}}}
zones: {{example.com: {{file: example.com.zone}}}}
regions:
  america: {{location: [38.9, -77.4], {0}}}
  europe: {{location: [53.3, -6.3], {0}}}
  india: {{location: [19.1, 72.9], {0}}}
pools: {{{5}}}
services:
  app.example.com: {{{1}, probe: {{type: tcp, port: 443}}, endpoints: [{2}]}}
  {3}
)",
                                        layout.region, layout.service, layout.endpoints,
                                        layout.more_services, layout.geo, layout.pools));
}

Layout with_shared_pool(int users, const std::string& keys) {
  Layout layout{.pools = "edge: {" + keys + "}"};
  for (int user = 0; user < users; ++user) {
    layout.more_services += fmt::format("s{}.example.com: {{pool: edge}}\n  ", user);
  }
  return layout;
}

Finished gslbctl(const Command& arguments) {
  Command command{program_path("gslbctl")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run(command);
}

Scene::Scene(const Layout& layout)
    : catalog_(must(ctl::load_at_rest(write_world(folder_, layout))).catalog) {
  engine_.emplace(catalog_->model, 1, now_);
  pass(1s);
}

void Scene::follow(std::string_view latency_map) {
  Diagnostics diagnostics;
  auto map = geo::parse_latency_map(latency_map, "", {}, diagnostics);
  if (!map) throw std::runtime_error(diagnostics.to_string());
  catalog_ = query::with_latency_map(*catalog_, std::make_shared<geo::LatencyMap>(*std::move(map)));
}

void Scene::fail(const std::set<std::string>& addresses) {
  failing_ = addresses;
  pass(10s);
}

void Scene::report(const std::map<std::string, double>& utilizations) {
  for (const auto& [region, utilization] : utilizations) {
    send(steering::FeedRead{region, probes::LoadReport{utilization, "utilization", now_}});
  }
}

steering::Drain Scene::order(steering::Drain drain, Duration in) const {
  drain.created_at = now_;
  drain.starts_at = now_ + in;
  return drain;
}

void Scene::add(const steering::Drain& drain) {
  std::vector<steering::Drain> drains = engine_->drains();
  drains.push_back(drain);
  send(steering::DrainsChanged{drains});
}

void Scene::pass(Duration time) {
  for (const Time end = now_ + time; now_ < end;) {
    now_ += 250ms;
    send(steering::Tick{});
  }
}

void Scene::send(steering::Event event) {
  steering::ProbesFinished finished;
  for (const probes::ProbeOrder& order : engine_->handle(std::move(event), now_).probes) {
    const bool fails = failing_.contains(order.check->destination.host);
    finished.results.push_back({order.id,
                                fails ? probes::Verdict::kFailed : probes::Verdict::kPassed,
                                fails ? "connection refused" : ""});
  }
  if (!finished.results.empty()) send(std::move(finished));
}

}  // namespace gslb::test
