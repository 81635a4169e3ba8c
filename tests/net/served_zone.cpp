#include "tests/net/served_zone.h"

#include "server/model/difference.h"
#include "server/model/geography.h"
#include "server/steering/engine.h"
#include "tests/support/must.h"
#include "zones/generated_zone.h"

namespace gslb::test {

std::shared_ptr<const query::Snapshot> serve_names(const std::vector<ServedName>& names,
                                                   const query::Snapshot* earlier) {
  Diagnostics diagnostics;
  zones::ZoneSetBuilder zones(diagnostics);
  zones::add_generated_records(
      *zones.add_zone(must(zones::Name::parse("example.com")), {}),
      std::vector<zones::Nameserver>{{must(zones::Name::parse("ns.example.net"))}});

  model::Plan plan{.regions = {{.name = "east"}}};
  for (const ServedName& name : names) {
    model::Service service{.name = name.label + ".example.com",
                           .pool = model::Pool{.policy = model::Policy::kFailover}};
    for (const ServedEndpoint& endpoint : name.endpoints) {
      service.pool.edit().endpoints.push_back(
          {.name = endpoint.name, .addresses = {must(IpAddress::parse(endpoint.address))}});
    }
    plan.services.push_back(service);
  }
  const auto before = earlier != nullptr ? earlier->catalog->model : model::Model::empty();
  const auto model = must(before->apply(plan.changes_from(*before)));
  for (const model::Service& service : model->services)
    zones.add_steered(query::steered_name(service));

  const auto catalog = std::make_shared<query::Catalog>(
      query::Catalog{zones.finish(), model, must(geo::Atlas::compile(model::atlas_spec(*model)))});
  catalog->cookie_secrets = {{1, 2, 3}};
  return std::make_shared<query::Snapshot>(
      query::Snapshot{catalog, steering::Engine(model, 1, Time{}).table()});
}

std::shared_ptr<const query::Snapshot> serve_app() {
  return serve_names({{"app", {{"blue", kAppAddress}}}});
}

}  // namespace gslb::test
