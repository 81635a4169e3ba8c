#include "server/query/catalog.h"

#include <utility>

#include "geo/databases.h"
#include "server/model/geography.h"

namespace gslb::query {
namespace {

auto effect_on_zone(const model::Service& service) {
  const model::Pool& pool = *service.pool;
  return std::tuple(std::string_view(service.name), pool.serves(Family::kIpv4),
                    pool.serves(Family::kIpv6), pool.is_alias(), service.address_hints);
}

// The same atlas, unless regions have changed or some pool now divides its clients in a new way.
Result<std::shared_ptr<const geo::Atlas>> atlas_for(const model::Model& model,
                                                    const Catalog& before) {
  bool is_outdated = model.regions != before.model->regions;
  std::vector<std::string> databases = before.atlas->spec().databases;
  model.services.for_each_change(
      before.model->services, [&](const model::Service* was, const model::Service* is) {
        if (is == nullptr) return;
        if (was != nullptr && was->pool->atlas_view == is->pool->atlas_view &&
            is->pool->nested.empty()) {
          return;
        }
        is->pool->for_each_level([&](const model::Pool& pool) {
          // Files that name no database and need none leave the bundled one unread.
          const bool lacks_database = databases.empty() && pool.needs_geography();
          if (lacks_database) databases = {geo::bundled_database_path()};
          is_outdated = is_outdated || lacks_database || !model::suits(*before.atlas, pool);
        });
      });
  if (!is_outdated) return before.atlas;

  geo::AtlasSpec spec = model::atlas_spec(model);
  spec.databases = std::move(databases);
  auto whole = spec == before.atlas->spec() ? before.atlas : geo::Atlas::compile(spec);
  if (!whole) return whole;
  return geo::Atlas::with_latency_map(*whole, before.atlas->latency_map(),
                                      model::atlas_views(model, spec));
}

}  // namespace

zones::SteeredName steered_name(const model::Service& service, SourceLocation where) {
  return {.name = *zones::Name::parse(service.name),
          .service = service.id,
          .has_a = service.pool->serves(Family::kIpv4),
          .has_aaaa = service.pool->serves(Family::kIpv6),
          .is_alias = service.pool->is_alias(),
          .address_hints = service.address_hints,
          .where = std::move(where)};
}

zones::ZoneEdits steering_edits(const model::Model& before, const model::Model& after) {
  zones::ZoneEdits edits;
  after.services.for_each_change(
      before.services, [&](const model::Service* was, const model::Service* is) {
        if (was != nullptr && is != nullptr && effect_on_zone(*was) == effect_on_zone(*is)) return;
        if (was != nullptr) edits.unsteered.push_back(*zones::Name::parse(was->name));
        if (is != nullptr) edits.steered.push_back(steered_name(*is));
      });
  return edits;
}

std::shared_ptr<const Catalog> apply_changes(const Catalog& catalog, model::ChangeSet changes,
                                             Diagnostics& diagnostics,
                                             const model::ProblemListener& listener) {
  const auto refuse = [&](const Error& error) {
    diagnostics.error({}, error.message);
    return nullptr;
  };
  std::vector<zones::RRsetEdit> records = std::exchange(changes.records, {});
  auto model = changes.empty() ? catalog.model : catalog.model->apply(std::move(changes), listener);
  if (!model) return refuse(model.error());

  zones::ZoneEdits edits = steering_edits(*catalog.model, **model);
  edits.rrsets = std::move(records);
  std::optional<zones::ZoneSet> zones = zones::edit_zones(catalog.zones, edits, diagnostics);
  if (!zones) return nullptr;
  auto atlas = atlas_for(**model, catalog);
  if (!atlas) return refuse(atlas.error());
  return std::make_shared<Catalog>(Catalog{*std::move(zones), *std::move(model), *std::move(atlas),
                                           catalog.nsid, catalog.cookie_secrets, catalog.tsig_keys,
                                           catalog.unsigned_peers});
}

std::shared_ptr<const Catalog> with_latency_map(const Catalog& catalog,
                                                std::shared_ptr<const geo::LatencyMap> map) {
  auto next = std::make_shared<Catalog>(catalog);
  if (map == catalog.atlas->latency_map()) return next;
  next->atlas = geo::Atlas::with_latency_map(
      catalog.atlas, std::move(map), model::atlas_views(*catalog.model, catalog.atlas->spec()));
  return next;
}

}  // namespace gslb::query
