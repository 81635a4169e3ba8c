#include "server/sources/api/plans.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/text.h"
#include "server/sources/api/json_text.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/weight_ramp.h"

namespace gslb::api {
namespace {

using nlohmann::json;
using store::ObjectKey;
using store::ObjectKind;
using Cause = Refusal::Cause;

std::optional<Refusal> refuse_unless_free(const ObjectKey& key, const Present& present) {
  if (present.objects.find(key)) return std::nullopt;
  const std::string owner = source_in(present.catalog, key);
  if (owner.empty() || owner == kSource) return std::nullopt;
  return belongs_to(key, owner);
}

std::optional<Refusal> refuse_unless_met(const Condition& condition, const ObjectKey& key,
                                         const Present& present) {
  const auto object = present.objects.find(key);
  if (condition.holds(object ? std::optional(object->revision) : std::nullopt)) return std::nullopt;
  return Refusal{Cause::kConditionFailed,
                 object ? fmt::format("the condition fails: {} exists, and was last changed by "
                                      "revision {}; read it again",
                                      key.label(), object->revision)
                        : fmt::format("the condition fails: there is no {}", key.label())};
}

Refusal not_found(const ObjectKey& key) { return {Cause::kNotFound, "there is no " + key.label()}; }

// Its endpoints, as a list even if the one was written alone. Null if the body has none.
json* endpoints_in(json& body) {
  if (!body.is_object() || !body.contains("endpoints")) return nullptr;
  json& endpoints = body["endpoints"];
  if (!endpoints.is_array()) endpoints = json::array({endpoints});
  return std::ranges::all_of(endpoints, &json::is_object) ? &endpoints : nullptr;
}

json weights_written(const std::string& text) {
  Result<json> body = parse_json(text);
  const json* endpoints = body ? endpoints_in(*body) : nullptr;
  json weights;
  if (endpoints == nullptr) return weights;
  for (const json& endpoint : *endpoints) {
    for (const char* key : {"region", "name", "pool", "weight"}) {
      weights.push_back(endpoint.value(key, json()));
    }
  }
  return weights;
}

// A ramp goes on through a change that leaves its weights alone.
store::Content content_for(const std::string& body, const store::Object* existing, Time now) {
  if (existing == nullptr) return {body};
  if (existing->content.body == body) return existing->content;
  const auto ramp = WeightRamp::decode(existing->content.ramp);
  const bool goes_on = ramp && now < ramp->ends_at() &&
                       weights_written(body) == weights_written(existing->content.body);
  return {body, goes_on ? existing->content.ramp : ""};
}

void add_pruned(const Declaration& declaration, const Present& present, std::vector<Edit>& edits) {
  for (const ObjectKind kind : store::kWritableKinds) {
    for (const store::Object& object : present.objects.all(kind)) {
      if (declaration.bodies.contains(object) || !declaration.prunes(object)) continue;
      edits.push_back({object, std::nullopt});
    }
  }
}

Result<size_t> find_endpoint(const std::string& name, const model::Pool& pool,
                             const model::Model& model) {
  std::vector<std::string> names;
  std::vector<size_t> found;
  for (const model::Endpoint& endpoint : pool.as_declared()) {
    const bool is_placed = endpoint.region != model::Endpoint::kNoRegion;
    const std::string full =
        is_placed ? model.regions[endpoint.region].name + "/" + endpoint.name : endpoint.name;
    if (name == full || name == endpoint.name) found.push_back(names.size());
    names.push_back(full);
  }
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    return failure("{} has no endpoint \"{}\"; it has {}", pool.label(), name, join(names, ", "));
  }
  return failure("{} has several endpoints \"{}\"; name one as {}", pool.label(), name,
                 names[found.front()]);
}

// The pool as it is served, with the weights that it was written with.
Result<model::Pool> pool_as_written(const ObjectKey& key, const json* written,
                                    const model::Model& model) {
  const model::Service* service = model.find_service(key.name);
  const model::Pool* served = model.find_shared_pool(key.name);
  if (key.kind == ObjectKind::kService) served = service != nullptr ? &*service->pool : nullptr;
  if (served != nullptr && served->is_shared && key.kind == ObjectKind::kService) {
    return failure("{} has the endpoints of {}; set the weights there", key.name, served->label());
  }
  if (served == nullptr || written == nullptr || written->size() != served->as_declared().size()) {
    return failure("{} is held back on this node; mend that first", key.label());
  }
  model::Pool pool = *served;
  pool.reset_to_declared();
  for (size_t at = 0; at < pool.endpoints.size(); ++at) {
    const json weight = (*written)[at].value("weight", json(model::Endpoint().weight));
    const std::string text = weight.is_string() ? weight.get<std::string>() : weight.dump();
    pool.endpoints[at].weight = static_cast<uint32_t>(parse_double(trim(text)).value_or(0));
  }
  return pool;
}

Result<store::Content> reweighted(const Reweighting& reweighting, const store::Object& object,
                                  const Present& present) {
  Result<json> body = parse_json(object.content.body);
  json* endpoints = body ? endpoints_in(*body) : nullptr;
  Result<model::Pool> pool = pool_as_written(object, endpoints, *present.catalog.model);
  if (!pool) return pool.error();

  // From wherever an earlier ramp has got to.
  const WeightRamp earlier = WeightRamp::decode(object.content.ramp).value_or(WeightRamp());
  const WeightRamp ramp{present.now, reweighting.ramp, earlier.weights_at(*pool, present.now)};
  std::set<size_t> given;
  bool differs = present.now < earlier.ends_at();
  for (const auto& [name, weight] : reweighting.weights) {
    const Result<size_t> position = find_endpoint(name, *pool, *present.catalog.model);
    if (!position) return position.error();
    if (!given.insert(*position).second) return failure("\"{}\" is given twice", name);
    differs |= std::exchange(pool->endpoints[*position].weight, weight) != weight;
    (*endpoints)[*position]["weight"] = weight;
  }
  if (!differs) return object.content;
  if (ramp.takes <= 0s) return store::Content{body->dump()};
  if (const Status gradual = ramp.check_is_gradual(*pool, *present.catalog.model); !gradual)
    return gradual.error();
  return store::Content{body->dump(), ramp.encode()};
}

}  // namespace

bool Condition::holds(std::optional<store::RevisionNumber> changed_by) const {
  if (need == Need::kNothing) return true;
  if (!changed_by) return need == Need::kAbsent;
  return need == Need::kPresent || std::ranges::count(revisions, *changed_by) > 0;
}

Refusal belongs_to(const ObjectKey& key, const std::string& owner) {
  return {Cause::kNotOurs, fmt::format("{} belongs to {}; change it there", key.label(), owner)};
}

Plan plan_declaration(const Declaration& declaration, const Present& present) {
  for (const auto& [key, body] : declaration.bodies) {
    if (auto refusal = refuse_unless_free(key, present)) return *std::move(refusal);
  }
  for (const auto& [key, condition] : declaration.conditions) {
    if (auto refusal = refuse_unless_met(condition, key, present)) return *std::move(refusal);
  }
  if (!declaration.on_latest_revision.holds(present.objects.revision)) {
    return Refusal{
        Cause::kConditionFailed,
        fmt::format("the condition fails: the latest revision is {}", present.objects.revision)};
  }
  std::vector<Edit> edits;
  for (const auto& [key, body] : declaration.bodies) {
    const auto existing = present.objects.find(key);
    if (!body && !existing && declaration.removes_only_what_exists) return not_found(key);
    edits.push_back({key, std::nullopt});
    if (body) edits.back().content = content_for(*body, existing.get(), present.now);
  }
  if (declaration.prunes) add_pruned(declaration, present, edits);
  return edits;
}

Plan plan_reweighting(const Reweighting& reweighting, const Present& present) {
  ObjectKey key = reweighting.key;
  // A token's names may leave a team no other name for its pool, and they cover both alike.
  const model::Service* service = present.catalog.model->find_service(key.name);
  if (service != nullptr && service->pool_name == key.name) key.kind = ObjectKind::kPool;
  if (auto refusal = refuse_unless_free(key, present)) return *std::move(refusal);
  const auto object = present.objects.find(key);
  if (!object) return not_found(key);
  if (auto refusal = refuse_unless_met(reweighting.condition, key, present)) {
    return *std::move(refusal);
  }
  Result<store::Content> content = reweighted(reweighting, *object, present);
  if (!content) return Refusal{Cause::kInvalid, content.error().message};
  return std::vector<Edit>{{key, *std::move(content)}};
}

Plan plan_rollback(store::RevisionNumber target, const store::StoredObjects& stored,
                   Diagnostics& warnings) {
  if (target > stored.objects.revision) {
    return Refusal{Cause::kNotFound, fmt::format("there is no revision {}; the latest is {}",
                                                 target, stored.objects.revision)};
  }
  if (!stored.undoing) {
    return Refusal{Cause::kNotFound, fmt::format("the revisions since {} are no longer all kept, "
                                                 "or a merge of two histories is among them",
                                                 target)};
  }
  std::vector<Edit> edits;
  for (const auto& [key, content] : stored.undoing->contents) {
    // A serial never goes back.
    if (key.kind == ObjectKind::kSerial) continue;
    const auto object = stored.objects.find(key);
    if (object ? content != object->content : content.has_value()) edits.push_back({key, content});
  }
  if (stored.undoing->reloads == 0) return edits;
  const std::string message = fmt::format(
      "a rollback does not undo the {} since revision {}: restore the files, and reload",
      counted(stored.undoing->reloads, "reload"), target);
  if (edits.empty()) return Refusal{Cause::kNotOurs, message};
  warnings.warning({}, message);
  return edits;
}

}  // namespace gslb::api
