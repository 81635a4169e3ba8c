#include "server/query/catalog.h"

#include <utility>

#include "server/model/geography.h"

namespace gslb {
namespace {

auto effect_on_zone(const Service& service) {
  const Pool& pool = *service.pool;
  return std::tuple(std::string_view(service.name), pool.serves(Family::kIpv4),
                    pool.serves(Family::kIpv6), pool.is_alias(), service.address_hints);
}

// The same atlas, unless regions have changed or some pool now divides its clients in a new way.
Result<std::shared_ptr<const Atlas>> atlas_for(const Model& model, const Catalog& before) {
  bool is_outdated = model.regions != before.model->regions;
  model.services.for_each_change(
      before.model->services, [&](const Service* was, const Service* is) {
        if (is == nullptr || (was != nullptr && was->pool->atlas_view == is->pool->atlas_view))
          return;
        is_outdated = is_outdated || !suits(*before.atlas, *is->pool);
      });
  if (!is_outdated) return before.atlas;

  AtlasSpec spec = atlas_spec(model);
  spec.databases = before.atlas->spec().databases;
  auto whole = spec == before.atlas->spec() ? before.atlas : Atlas::compile(spec);
  if (!whole) return whole;
  return Atlas::with_views(*whole, atlas_views(model, spec));
}

}  // namespace

SteeredName steered_name(const Service& service, SourceLocation where) {
  return {.name = *Name::parse(service.name),
          .service = service.id,
          .has_a = service.pool->serves(Family::kIpv4),
          .has_aaaa = service.pool->serves(Family::kIpv6),
          .is_alias = service.pool->is_alias(),
          .address_hints = service.address_hints,
          .where = std::move(where)};
}

ZoneEdits steering_edits(const Model& before, const Model& after) {
  ZoneEdits edits;
  after.services.for_each_change(before.services, [&](const Service* was, const Service* is) {
    if (was != nullptr && is != nullptr && effect_on_zone(*was) == effect_on_zone(*is)) return;
    if (was != nullptr) edits.unsteered.push_back(*Name::parse(was->name));
    if (is != nullptr) edits.steered.push_back(steered_name(*is));
  });
  return edits;
}

std::shared_ptr<const Catalog> apply_changes(const Catalog& catalog, ChangeSet changes,
                                             Diagnostics& diagnostics) {
  const auto refuse = [&](const Error& error) {
    diagnostics.error({}, error.message);
    return nullptr;
  };
  std::vector<RRsetEdit> records = std::exchange(changes.records, {});
  auto model = changes.empty() ? catalog.model : catalog.model->apply(std::move(changes));
  if (!model) return refuse(model.error());

  ZoneEdits edits = steering_edits(*catalog.model, **model);
  edits.rrsets = std::move(records);
  std::optional<ZoneSet> zones = edit_zones(catalog.zones, edits, diagnostics);
  if (!zones) return nullptr;
  auto atlas = atlas_for(**model, catalog);
  if (!atlas) return refuse(atlas.error());
  return std::make_shared<Catalog>(Catalog{*std::move(zones), *std::move(model), *std::move(atlas),
                                           catalog.nsid, catalog.cookie_secrets});
}

}  // namespace gslb
