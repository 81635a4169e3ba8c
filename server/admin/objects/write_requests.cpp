#include "server/admin/objects/write_requests.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "server/admin/body_fields.h"
#include "server/model/limits.h"
#include "server/model/names.h"
#include "server/sources/api/json_text.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/plans.h"
#include "server/sources/config/values.h"

namespace gslb::admin {
namespace {

using nlohmann::json;
using store::ObjectKey;
using store::ObjectKind;
using Need = api::Condition::Need;

constexpr Duration kLongestWeightRamp = 30 * 24h;

// RFC 9110 §13.1.1. A shell readily strips the quotes, so they may be missing.
api::Condition parse_if_match(std::string_view text) {
  if (trim(text) == "*") return {Need::kPresent};
  api::Condition condition{Need::kOneOfRevisions};
  for (std::string_view tag : split(text, ',')) {
    tag = trim(tag);
    if (tag.size() > 2 && tag.front() == '"' && tag.back() == '"')
      tag = tag.substr(1, tag.size() - 2);
    const std::optional<uint64_t> number = parse_unsigned(tag);
    if (number) condition.revisions.push_back(static_cast<int64_t>(*number));
  }
  return condition;
}

std::optional<ObjectKind> kind_of_section(std::string_view section) {
  const auto* kind = std::ranges::find(store::kWritableKinds, section, api::section_of);
  return kind != store::kWritableKinds.end() ? std::optional(*kind) : std::nullopt;
}

std::string scalar_text(const json& value) {
  return value.is_string() ? std::string(trim(value.get_ref<const std::string&>())) : value.dump();
}

// Failure is sticky, and the first is kept.
class WriteReader {
 public:
  WriteReader(const RouteMatch& match, const Request& request, const zones::ZoneSet& zones)
      : match_(match), request_(request), zones_(zones) {}

  std::variant<WriteRequest, Reply> read() && {
    const Operation operation = match_.route->operation;
    if (!match_.variable.empty()) read_subject();
    write_.dry_run = read_switch("dry_run");
    write_.force = read_switch("force");
    read_condition();
    if (!refusal_ && operation != Operation::kDeleteObject) read_body();
    if (!refusal_) read_plan(operation);
    if (refusal_) return *std::move(refusal_);

    Result<Writer> writer =
        Writer::of(request_, fmt::format("{}\n{}\n{}", request_.header("if-match"),
                                         request_.header("if-none-match"), api::text_of(body_)));
    if (!writer) return error_reply(http_status::kBadRequest, writer.error().message);
    write_.actor = writer->actor;
    write_.retry_key = writer->key;
    write_.fingerprint = writer->fingerprint;
    if (operation != Operation::kRollBack) {
      write_.permit = [caller = request_.caller](const model::ChangeSet& changes,
                                                 const model::Model& before) {
        return caller.check(changes, before);
      };
    }
    return WriteRequest{std::move(write_), *std::move(writer), std::move(subject_)};
  }

 private:
  void refuse(int status, std::string_view message) {
    if (!refusal_) refusal_ = error_reply(status, message);
  }
  void malformed(std::string_view message) { refuse(http_status::kBadRequest, message); }

  void check_right(const ObjectKey& key) {
    const Status may = request_.caller.check(right_over(key.kind), api::bare_name(key));
    if (!may) refuse(http_status::kForbidden, may.error().message);
  }

  void read_subject() {
    auto key = key_in(match_, zones_);
    if (Reply* refusal = std::get_if<Reply>(&key)) {
      refusal_ = std::move(*refusal);
    } else {
      check_right(subject_.emplace(std::get<ObjectKey>(key)));
    }
  }

  bool read_switch(const char* name) {
    if (!request_.query.contains(name)) return false;
    const Result<bool> value = parse_switch(request_.parameter(name));
    if (!value) malformed(fmt::format("{} {}", name, value.error().message));
    return value && *value;
  }

  // An empty If-Match is likelier a script's unset variable than no condition.
  void read_condition() {
    if (request_.headers.contains("if-match"))
      condition_ = parse_if_match(request_.header("if-match"));
    if (!request_.headers.contains("if-none-match")) return;
    if (request_.header("if-none-match") != "*" || !subject_ || condition_.need != Need::kNothing) {
      malformed("If-None-Match can only be *, for one object, and without If-Match");
    }
    condition_ = {Need::kAbsent};
  }

  void read_body() {
    Result<json> body = api::parse_json(request_.body);
    if (!body) return malformed(body.error().message);
    body_ = *std::move(body);
  }

  void read_plan(Operation operation) {
    if (operation == Operation::kRollBack) return read_rollback();
    if (operation == Operation::kSetWeights) return read_weights();
    if (operation == Operation::kChangeObjects) {
      read_changes();
    } else {
      declaration_.bodies[*subject_] =
          operation == Operation::kPutObject ? std::optional(api::text_of(body_)) : std::nullopt;
      declaration_.conditions[*subject_] = condition_;
      declaration_.removes_only_what_exists = true;
    }
    write_.prunes = declaration_.prunes;
    write_.plan = [declaration = std::make_shared<api::Declaration>(std::move(declaration_))](
                      const api::Present& present) {
      return api::plan_declaration(*declaration, present);
    };
  }

  bool has_only(std::initializer_list<std::string_view> keys) {
    if (!body_.is_object()) malformed("the body must be a JSON object");
    for (auto field = body_.begin(); !refusal_ && field != body_.end(); ++field) {
      if (std::ranges::count(keys, field.key()) > 0) continue;
      const std::string typed = field.key().substr(0, config::kLongestKeyShown);
      malformed(fmt::format("unknown key \"{}\"{}", typed, did_you_mean(typed, keys)));
    }
    return !refusal_;
  }

  template <typename Visit>
  void for_each_entry(const json& map, std::string_view path, const Visit& visit) {
    if (map.is_null()) return;
    if (!map.is_object()) return malformed(fmt::format("{}: expected keys with values", path));
    for (auto entry = map.begin(); !refusal_ && entry != map.end(); ++entry) {
      visit(entry.key(), *entry);
    }
  }

  const json& field(const char* key) const {
    static const json kAbsent;
    return body_.contains(key) ? body_.at(key) : kAbsent;
  }

  std::optional<ObjectKey> read_key(ObjectKind kind, std::string_view name) {
    Result<ObjectKey> key = api::parse_key(kind, name.substr(0, 2 * config::kLongestKeyShown));
    if (key) return *std::move(key);
    refuse(http_status::kUnprocessable,
           fmt::format("{}: {}", api::section_of(kind), key.error().message));
    return std::nullopt;
  }

  void declare(ObjectKind kind, std::string_view name, const json& keys) {
    const std::optional<ObjectKey> key = read_key(kind, name);
    if (!key) return;
    check_right(*key);
    auto body = keys.is_null() ? std::nullopt : std::optional(api::text_of(keys));
    if (body && body->size() > store::kMaxObjectBytes) {
      refuse(http_status::kTooLarge,
             fmt::format("{} is over the limit of {} bytes", key->label(), store::kMaxObjectBytes));
    }
    if (!declaration_.bodies.emplace(*key, std::move(body)).second) {
      refuse(http_status::kUnprocessable, key->label() + " is given twice");
    }
    if (declaration_.bodies.size() > api::kMaxEditsInWrite) {
      refuse(http_status::kTooLarge,
             fmt::format("one request can name at most {} objects", api::kMaxEditsInWrite));
    }
  }

  void read_changes() {
    if (!has_only({"pools", "services", "records", "if_match", "prune"})) return;
    for_each_entry(field("pools"), "pools", [&](const std::string& name, const json& keys) {
      declare(ObjectKind::kPool, name, keys);
    });
    for_each_entry(field("services"), "services", [&](const std::string& name, const json& keys) {
      declare(ObjectKind::kService, name, keys);
    });
    for_each_entry(field("records"), "records", [&](const std::string& name, const json& types) {
      if (types.is_null()) malformed("records: to remove a name's records, give each type as null");
      for_each_entry(types, "records", [&](const std::string& type, const json& keys) {
        declare(ObjectKind::kRecords, name + "/" + type, keys);
      });
    });
    for_each_entry(field("if_match"), "if_match",
                   std::bind_front(&WriteReader::add_condition, this));
    declaration_.on_latest_revision = condition_;
    if (!field("prune").is_null()) read_prune(field("prune"));
  }

  void add_condition(std::string_view path, const json& tag) {
    const size_t slash = path.find('/');
    const std::optional<ObjectKind> kind = kind_of_section(path.substr(0, slash));
    if (!kind || slash == std::string_view::npos || tag.is_structured()) {
      return malformed(R"(if_match: expected entries such as "services/www.example.com": 7)");
    }
    if (const std::optional<ObjectKey> key = read_key(*kind, path.substr(slash + 1))) {
      declaration_.conditions[*key] =
          tag.is_null() ? api::Condition{Need::kAbsent} : parse_if_match(scalar_text(tag));
    }
  }

  void read_prune(const json& sections) {
    std::vector<ObjectKind> kinds;
    for (const json& section : sections) {
      const std::optional<ObjectKind> kind = kind_of_section(scalar_text(section));
      if (!kind) return malformed("prune: expected a list of services, pools or records");
      const Status may = request_.caller.check(right_over(*kind));
      if (!may) return refuse(http_status::kForbidden, may.error().message);
      kinds.push_back(*kind);
    }
    declaration_.prunes = [kinds, caller = request_.caller](const ObjectKey& key) {
      return std::ranges::count(kinds, key.kind) > 0 && caller.covers(api::bare_name(key));
    };
  }

  void read_weights() {
    if (!has_only({"weights", "ramp"})) return;
    api::Reweighting reweighting{*subject_, condition_};
    for_each_entry(field("weights"), "weights", [&](const std::string& name, const json& value) {
      const std::optional<uint64_t> weight = parse_unsigned(scalar_text(value));
      if (!weight || *weight > limit::kWeight) {
        malformed(fmt::format("weights: each must be a whole number from 0 to {}", limit::kWeight));
      } else if (!reweighting.weights.emplace(model::fold_name(name), *weight).second) {
        malformed(fmt::format("weights: \"{}\" is given twice", name));
      }
    });
    if (reweighting.weights.empty()) malformed("weights must name an endpoint");
    if (!field("ramp").is_null()) {
      const Result<Duration> ramp = parse_duration(scalar_text(field("ramp")));
      if (!ramp || *ramp > kLongestWeightRamp) {
        return malformed("ramp must be a time such as 10m, up to " +
                         format_duration(kLongestWeightRamp));
      }
      reweighting.ramp = *ramp;
    }
    write_.plan = [reweighting = std::move(reweighting)](const api::Present& present) {
      return api::plan_reweighting(reweighting, present);
    };
  }

  void read_rollback() {
    if (!has_only({"revision"})) return;
    const std::optional<uint64_t> revision = parse_unsigned(scalar_text(field("revision")));
    if (!revision || *revision > INT64_MAX) return malformed("revision must be a whole number");
    write_.back_to = *revision;
    write_.plan = [condition = condition_](const api::Present& present) {
      return api::plan_declaration({.on_latest_revision = condition}, present);
    };
  }

  const RouteMatch& match_;
  const Request& request_;
  const zones::ZoneSet& zones_;
  std::optional<Reply> refusal_;
  std::optional<ObjectKey> subject_;
  api::Condition condition_;
  json body_;
  api::Declaration declaration_;
  api::Write write_;
};

// As in a zone file, except that a name which ends in the zone's needs no final dot.
std::string absolute_name(std::string_view name, const std::string& zone) {
  if (name == "@") return zone;
  const bool is_absolute = name.ends_with('.') || config::is_within(model::fold_name(name), zone);
  return is_absolute ? std::string(name) : fmt::format("{}.{}", name, zone);
}

}  // namespace

ObjectKind kind_of(const Route& route) {
  return kind_of_section(split(route.path, '/').at(2)).value_or(ObjectKind::kRecords);
}

Right right_over(ObjectKind kind) {
  return kind == ObjectKind::kRecords ? Right::kRecords : Right::kServices;
}

std::variant<ObjectKey, Reply> key_in(const RouteMatch& match, const zones::ZoneSet& zones) {
  const ObjectKind kind = kind_of(*match.route);
  const auto invalid = [](std::string_view message) {
    return error_reply(http_status::kUnprocessable, message);
  };
  if (kind != ObjectKind::kRecords) {
    const Result<ObjectKey> key = api::parse_key(kind, match.variable);
    if (!key) return invalid(key.error().message);
    return *key;
  }
  const std::vector<std::string_view> parts = split(match.variable, '/');
  const Result<std::string> zone_name = model::parse_zone_name(parts[0]);
  if (!zone_name) return invalid(zone_name.error().message);
  const zones::Name origin = config::wire_name(*zone_name);
  const zones::Zone* zone = zones.find(origin);
  if (zone == nullptr || zone->origin() != origin.view()) {
    return error_reply(http_status::kNotFound, fmt::format("there is no zone \"{}\"", parts[0]));
  }
  const Result<ObjectKey> key =
      api::parse_key(kind, fmt::format("{}/{}", absolute_name(parts[1], *zone_name), parts[2]));
  if (!key) return invalid(key.error().message);
  if (zones.find(api::owner_of(*key)) != zone) {
    return invalid(fmt::format("{} is not in the zone {}", api::bare_name(*key), *zone_name));
  }
  return *key;
}

std::variant<WriteRequest, Reply> read_write_request(const RouteMatch& match,
                                                     const Request& request,
                                                     const zones::ZoneSet& zones) {
  return WriteReader(match, request, zones).read();
}

}  // namespace gslb::admin
