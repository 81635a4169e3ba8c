#include "server/sources/api/object_reader.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "server/model/names.h"
#include "server/model/zone_alias_region.h"
#include "server/query/alias_loops.h"
#include "server/sources/api/json_text.h"
#include "server/sources/api/model_keys.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/record_keys.h"
#include "server/sources/api/weight_ramp.h"

namespace gslb::api {
namespace {

using store::ObjectKind;

std::string path_of(const store::ObjectKey& key) {
  return fmt::format("{}.{}", section_of(key.kind), key.name);
}

const model::Pool* pool_in(const ReadEdit& edit) {
  const auto* service = std::get_if<model::Service>(&edit.object);
  return service != nullptr ? &*service->pool : std::get_if<model::Pool>(&edit.object);
}

template <typename Object>
void add_unless_there(const Object& object, const Object* existing, std::vector<Object>& into) {
  if (existing == nullptr || existing->source != kSource || !same_settings(*existing, object)) {
    into.push_back(object);
  }
}

void add_removal(const store::ObjectKey& key, model::ChangeSet& changes) {
  if (key.kind == ObjectKind::kRecords) {
    changes.records.push_back({.owner = owner_of(key), .type = type_of(key)});
  } else {
    (key.kind == ObjectKind::kPool ? changes.removed_pools : changes.removed_services)
        .push_back(key.name);
  }
}

void check_references(std::span<const ReadEdit> edits, const model::Model& model,
                      Diagnostics& diagnostics) {
  std::set<std::string_view> added;
  for (const ReadEdit& edit : edits) {
    if (std::holds_alternative<model::Pool>(edit.object)) added.insert(edit.key.name);
  }
  for (const ReadEdit& edit : edits) {
    for (const auto& [name, origin] : edit.references) {
      if (added.contains(name) || model.find_shared_pool(name) != nullptr) continue;
      if (diagnostics.error_count() >= Diagnostics::kMaxKept) return;
      std::vector<std::string_view> known(added.begin(), added.end());
      for (const model::Pool& pool : model.pools) {
        if (pool.is_shared) known.push_back(pool.name);
      }
      origin.error(diagnostics, config::describe_unknown_pool(name, known));
    }
  }
}

void check_alias_loops(const ReadEdit& edit, const query::Catalog& catalog,
                       Diagnostics& diagnostics) {
  const model::Pool* pool = pool_in(edit);
  if (pool == nullptr) return;
  for (const model::Endpoint& endpoint : pool->endpoints) {
    if (endpoint.options->alias.empty()) continue;
    if (const auto loop = query::find_alias_loop(catalog, endpoint.options->alias)) {
      return config::Origin{.path = path_of(edit.key)}.error(diagnostics, loop->message);
    }
  }
}

}  // namespace

ObjectReader::ObjectReader(const config::Settings& settings, const query::Catalog& catalog,
                           Time now)
    : settings_(settings),
      zones_(catalog.zones),
      now_(now),
      draft_{.settings{.path = settings.path},
             .globals = *catalog.model,
             .credentials = config::CredentialFiles(config::Credentials::kSkip),
             .diagnostics = unused_,
             .geo = settings.geo_rules} {
  draft_.globals.regions.resize(model::declared_regions(catalog.model->regions).size());
  for (const model::Region& region : draft_.globals.regions) {
    draft_.region_ids.emplace(region.name, draft_.region_ids.size());
  }
}

std::optional<ReadEdit> ObjectReader::read(const Edit& edit, Diagnostics& diagnostics) {
  ReadEdit read{edit.key};
  // A store is trusted no further than a request.
  const Result<store::ObjectKey> key = parse_key(edit.key.kind, edit.key.name);
  Result<nlohmann::json> body =
      key ? parse_json(edit.content ? edit.content->body : "0") : key.error();
  if (!body) {
    config::Origin{.path = path_of(edit.key)}.error(diagnostics, body.error().message);
    return std::nullopt;
  }
  if (!edit.content) return read;
  const auto reader = [&](const config::YamlValue& value) {
    read_keys(value, *edit.content, read);
  };
  if (!config::read_request(to_tree(*body), path_of(edit.key), diagnostics, reader)) {
    return std::nullopt;
  }
  return read;
}

void ObjectReader::read_keys(const config::YamlValue& value, const store::Content& content,
                             ReadEdit& into) {
  const store::ObjectKey& key = into.key;
  if (key.kind == ObjectKind::kPool) {
    config::WrittenPool written = config::read_pool_keys(value, key.name, draft_);
    finish_pool(value, content, written.pool, into);
    into.references = std::move(written.references);
    into.object = std::move(written.pool);
    return;
  }
  const zones::Zone* zone = zones_.find(owner_of(key));
  if (zone == nullptr) value.error(config::kOutsideEveryZone);
  if (key.kind == ObjectKind::kRecords) {
    if (zone != nullptr) into.object = read_records(value, key, zone->origin());
    return;
  }
  config::WrittenService written = config::read_service_keys(value, key.name, draft_);
  finish_pool(value, content, written.service.pool.edit(), into);
  into.references = std::move(written.references);
  if (written.shared_pool) into.references.push_back(*std::move(written.shared_pool));
  into.object = std::move(written.service);
}

void ObjectReader::finish_pool(const config::YamlValue& value, const store::Content& content,
                               model::Pool& pool, ReadEdit& into) const {
  for (const model::Endpoint& endpoint : pool.endpoints) {
    const Status allowed = settings_.api_targets.check(endpoint, pool.probes_of(endpoint));
    if (!allowed)
      value.error(fmt::format("endpoint {}: {}", endpoint.name, allowed.error().message));
  }
  const auto lacks_secret = [&](const model::Endpoint& endpoint) {
    return std::ranges::any_of(pool.probes_of(endpoint), has_withheld_secret);
  };
  if (std::ranges::any_of(pool.endpoints, lacks_secret)) {
    value.error(
        "a probe has \"(withheld)\" in place of a secret; put the secret back, or get the object "
        "again with a token that may write it");
  }
  if (const auto ramp = WeightRamp::decode(content.ramp)) {
    ramp->apply_to(pool, now_);
    into.next_ramp_step = ramp->next_step(now_);
  }
}

model::ChangeSet changes_for(std::span<const ReadEdit> edits, const query::Catalog& catalog,
                             Diagnostics& diagnostics) {
  const model::Model& model = *catalog.model;
  check_references(edits, model, diagnostics);
  model::ChangeSet changes{.source = kSource};
  for (const ReadEdit& edit : edits) {
    if (const auto* pool = std::get_if<model::Pool>(&edit.object)) {
      add_unless_there(*pool, model.find_shared_pool(pool->name), changes.pools);
    } else if (const auto* service = std::get_if<model::Service>(&edit.object)) {
      add_unless_there(*service, model.find_service(service->name), changes.services);
    } else if (const auto* records = std::get_if<zones::RRsetEdit>(&edit.object)) {
      changes.records.push_back(*records);
    } else {
      add_removal(edit.key, changes);
    }
  }
  return changes;
}

std::shared_ptr<const query::Catalog> apply_edits(std::span<const ReadEdit> edits,
                                                  model::ChangeSet changes,
                                                  const query::Catalog& catalog,
                                                  Diagnostics& diagnostics) {
  const size_t errors_before = diagnostics.error_count();
  const auto pass_on_warning = [&](const std::string& label, const model::Problem& problem) {
    if (problem.severity == Severity::kWarning) {
      diagnostics.warning({}, fmt::format("{}: {}", label, problem.message));
    }
  };
  auto next = query::apply_changes(catalog, std::move(changes), diagnostics, pass_on_warning);
  if (!next) return nullptr;
  for (const ReadEdit& edit : edits) check_alias_loops(edit, *next, diagnostics);
  return diagnostics.error_count() == errors_before ? next : nullptr;
}

}  // namespace gslb::api
