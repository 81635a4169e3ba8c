#include "tests/net/served_zone.h"

#include "server/steering/engine.h"
#include "tests/support/must.h"
#include "zones/generated_zone.h"

namespace gslb::test {

std::shared_ptr<const Snapshot> serve_names(const std::vector<ServedName>& names) {
  Diagnostics diagnostics;
  ZoneSetBuilder zones(diagnostics);
  add_generated_records(*zones.add_zone(must(Name::parse("example.com")), {}),
                        std::vector<Nameserver>{{must(Name::parse("ns.example.net"))}});

  const auto plan = std::make_shared<Plan>();
  plan->regions = {{.name = "east"}};
  for (const ServedName& name : names) {
    Service service{.name = name.label + ".example.com", .policy = Policy::kFailover};
    for (const ServedEndpoint& endpoint : name.endpoints) {
      service.endpoints.push_back(
          {.name = endpoint.name, .addresses = {must(IpAddress::parse(endpoint.address))}});
    }
    zones.add_steered(steered_name(service, plan->services.size(), {}));
    plan->services.push_back(service);
  }

  const auto catalog =
      std::make_shared<Catalog>(zones.finish(), plan, must(Atlas::compile(atlas_spec(*plan))));
  catalog->cookie_secrets = {{1, 2, 3}};
  return std::make_shared<Snapshot>(Snapshot{catalog, Engine(plan, 1, Time{}).table()});
}

std::shared_ptr<const Snapshot> serve_app() {
  return serve_names({{"app", {{"blue", kAppAddress}}}});
}

}  // namespace gslb::test
