#include "tests/net/served_zone.h"

#include "server/model/difference.h"
#include "server/model/geography.h"
#include "server/steering/engine.h"
#include "tests/support/must.h"
#include "zones/generated_zone.h"

namespace gslb::test {

std::shared_ptr<const Snapshot> serve_names(const std::vector<ServedName>& names,
                                            const Snapshot* earlier) {
  Diagnostics diagnostics;
  ZoneSetBuilder zones(diagnostics);
  add_generated_records(*zones.add_zone(must(Name::parse("example.com")), {}),
                        std::vector<Nameserver>{{must(Name::parse("ns.example.net"))}});

  Plan plan{.regions = {{.name = "east"}}};
  for (const ServedName& name : names) {
    Service service{.name = name.label + ".example.com", .pool = Pool{.policy = Policy::kFailover}};
    for (const ServedEndpoint& endpoint : name.endpoints) {
      service.pool.edit().endpoints.push_back(
          {.name = endpoint.name, .addresses = {must(IpAddress::parse(endpoint.address))}});
    }
    plan.services.push_back(service);
  }
  const auto before = earlier != nullptr ? earlier->catalog->model : Model::empty();
  const auto model = must(before->apply(plan.changes_from(*before)));
  for (const Service& service : model->services) zones.add_steered(steered_name(service));

  const auto catalog = std::make_shared<Catalog>(
      Catalog{zones.finish(), model, must(Atlas::compile(atlas_spec(*model)))});
  catalog->cookie_secrets = {{1, 2, 3}};
  return std::make_shared<Snapshot>(Snapshot{catalog, Engine(model, 1, Time{}).table()});
}

std::shared_ptr<const Snapshot> serve_app() {
  return serve_names({{"app", {{"blue", kAppAddress}}}});
}

}  // namespace gslb::test
