#include "server/admin/objects/object_replies.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "server/admin/json_forms.h"
#include "server/admin/objects/write_requests.h"
#include "server/model/names.h"
#include "server/sources/api/json_text.h"
#include "server/sources/api/model_keys.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/record_keys.h"
#include "server/sources/api/weight_ramp.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::admin {
namespace {

using nlohmann::json;
using store::ObjectKey;
using store::ObjectKind;

constexpr size_t kUsualPageSize = 100;
constexpr size_t kLargestPageSize = 1000;
constexpr size_t kMostPageBytes = size_t{8} << 20;

// Null if no file has it.
json keys_in_files(const ObjectKey& key, const ObjectBackend::Served& served) {
  const model::Model& model = *served.catalog->model;
  const api::Surroundings surroundings{model.regions, served.global_rules};
  // Its removal may be held back.
  if (served.standing.served(key)) return nullptr;
  if (key.kind == ObjectKind::kRecords) {
    const std::optional<zones::RRset> records = api::find_records(*served.catalog, key);
    return records ? api::keys_of(*records) : json();
  }
  if (key.kind == ObjectKind::kPool) {
    const model::Pool* pool = model.find_shared_pool(key.name);
    return pool != nullptr ? api::keys_of(*pool, surroundings) : json();
  }
  const model::Service* service = model.find_service(key.name);
  return service != nullptr ? api::keys_of(*service, surroundings) : json();
}

// Of what is not the API's.
std::string owner_word(std::string_view source) {
  return source == kubernetes::kSource ? "kubernetes" : "file";
}

json ramp_json(const store::Object& object) {
  const auto ramp = api::WeightRamp::decode(object.content.ramp);
  if (!ramp || ramp->ends_at() <= wall_now()) return nullptr;
  return {{"starts_at", format_rfc3339(ramp->starts_at)},
          {"ends_at", format_rfc3339(ramp->ends_at())}};
}

json listed_object(const ObjectKey& key, bool is_ours, const Caller& caller,
                   const ObjectBackend::Served& served) {
  const auto object = is_ours ? served.standing.objects.find(key) : nullptr;
  const auto held = served.standing.held_back->find(key);
  const bool is_held = object && held != served.standing.held_back->end();
  return {
      {"name", key.name},
      {"owner", object ? "api" : owner_word(api::source_in(*served.catalog, key))},
      {"revision", object ? json(object->revision) : json()},
      {"keys", object ? shown_keys(key, object->content.body, caller) : keys_in_files(key, served)},
      {"ramp", object ? ramp_json(*object) : json()},
      {"problem", is_held ? json(held->second.reason) : json()}};
}

// Each with whether it is the API's. The records of zone files may be millions, and are left out.
std::vector<std::pair<std::string_view, bool>> names_after(const std::string& after,
                                                           ObjectKind kind,
                                                           const std::string& owner,
                                                           const ObjectBackend::Served& served) {
  std::vector<std::pair<std::string_view, bool>> names;
  for (const store::Object& object : served.standing.objects.all(kind)) {
    if (object.name > after && (owner.empty() || owner == "api")) {
      names.emplace_back(object.name, true);
    }
  }
  const auto add = [&](const std::string& name, const std::string& source) {
    if (name <= after || source == api::kSource) return;
    if (owner.empty() ? !served.standing.objects.find({kind, name}) : owner == owner_word(source)) {
      names.emplace_back(name, false);
    }
  };
  const model::Model& model = *served.catalog->model;
  if (kind == ObjectKind::kService) {
    for (const model::Service& service : model.services) add(service.name, service.source);
  } else if (kind == ObjectKind::kPool) {
    for (const model::Pool& pool : model.pools) {
      if (pool.is_shared) add(pool.name, pool.source);
    }
  }
  return names;
}

}  // namespace

std::string etag_of(store::RevisionNumber revision) { return fmt::format("\"{}\"", revision); }

json shown_keys(const ObjectKey& key, const std::string& body, const Caller& caller) {
  Result<json> keys = api::parse_json(body);
  if (!keys) return nullptr;
  if (!caller.check(right_over(key.kind), api::bare_name(key))) api::withhold_secrets(*keys);
  return *std::move(keys);
}

Result<size_t> page_size(const Request& request) {
  const std::string limit = request.parameter("limit");
  const size_t size = limit.empty() ? kUsualPageSize : parse_unsigned(limit).value_or(0);
  if (size >= 1 && size <= kLargestPageSize) return size;
  return failure("limit must be a whole number from 1 to {}", kLargestPageSize);
}

Reply object_reply(const RouteMatch& match, const Request& request,
                   const ObjectBackend::Served& served) {
  auto named = key_in(match, served.catalog->zones);
  if (Reply* refusal = std::get_if<Reply>(&named)) return std::move(*refusal);
  const ObjectKey& key = std::get<ObjectKey>(named);
  const auto object = served.standing.objects.find(key);
  const json keys =
      object ? shown_keys(key, object->content.body, request.caller) : keys_in_files(key, served);
  if (keys.is_null()) return error_reply(http_status::kNotFound, "there is no " + key.label());
  Reply reply = json_reply(http_status::kOk, keys);
  reply.headers = {
      {"ETag",
       object ? etag_of(object->revision) : fmt::format("\"file-{:x}\"", stable_hash(reply.body))},
      {"Gslb-Owner", object ? "api" : owner_word(api::source_in(*served.catalog, key))}};
  return reply;
}

Reply objects_reply(const RouteMatch& match, const Request& request,
                    const ObjectBackend::Served& served) {
  const Result<size_t> limit = page_size(request);
  if (!limit) return error_reply(http_status::kBadRequest, limit.error().message);
  const std::string owner = to_lower(request.parameter("owner"));
  if (!owner.empty() && owner != "api" && owner != "file" && owner != "kubernetes") {
    return error_reply(http_status::kBadRequest, "owner must be api, file or kubernetes");
  }
  const ObjectKind kind = kind_of(*match.route);
  const Result<ObjectKey> last = api::parse_key(kind, request.parameter("after"));
  auto names = names_after(last ? last->name : request.parameter("after"), kind, owner, served);
  const size_t count = std::min(*limit, names.size());
  std::partial_sort(names.begin(), names.begin() + static_cast<ptrdiff_t>(count), names.end());

  json page = json::array();
  for (size_t bytes = 0; page.size() < count && bytes < kMostPageBytes;) {
    const auto [name, is_ours] = names[page.size()];
    page.push_back(listed_object({kind, std::string(name)}, is_ours, request.caller, served));
    bytes += api::text_of(page.back()).size();
  }
  const json next = page.size() < names.size() ? page.back()["name"] : json();
  return json_reply(http_status::kOk, {{"revision", served.standing.objects.revision},
                                       {std::string(api::section_of(kind)), std::move(page)},
                                       {"next", next}});
}

}  // namespace gslb::admin
