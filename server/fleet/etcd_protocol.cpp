#include "server/fleet/etcd_protocol.h"

#include "base/text.h"
#include "server/fleet/encoding.h"

namespace gslb::fleet {
namespace {

using nlohmann::json;

// The gateway writes 64-bit numbers as text, and leaves out those that are zero.
int64_t integer_field(const json& message, const char* field) {
  return static_cast<int64_t>(parse_unsigned(message.value(field, "0")).value_or(0));
}

// It leaves out empty lists too.
const json& list_field(const json& message, const char* field) {
  static const json empty = json::array();
  const auto found = message.find(field);
  return found != message.end() ? *found : empty;
}

json keys_under(std::string prefix) {
  json range{{"key", to_base64(prefix)}};
  ++prefix.back();
  range["range_end"] = to_base64(prefix);
  return range;
}

EtcdEntry entry_from(const json& pair, std::string_view prefix) {
  return {.key = from_base64(pair.at("key").get<std::string>()).substr(prefix.size()),
          .value = from_base64(pair.value("value", "")),
          .revision = integer_field(pair, "mod_revision"),
          .lease = integer_field(pair, "lease")};
}

std::optional<std::string> refusal_in(const json& message) {
  if (message.contains("error")) {
    const json& error = message.at("error");
    return (error.is_string() ? error : error.at("message")).get<std::string>();
  }
  // From etcd 3.6 a refusal is a bare gRPC status.
  if (message.contains("message")) {
    return message.at("message").get<std::string>();
  }
  if (message.contains("compact_revision")) return "the changes to watch have been compacted";
  if (message.value("canceled", false)) {
    return "the watch was cancelled: " + message.value("cancel_reason", "no reason given");
  }
  return std::nullopt;
}

Result<EtcdReply> reply_from(const json& document, std::string_view prefix) {
  // The messages of a stream are wrapped.
  const json& message = document.contains("result") ? document.at("result") : document;
  if (auto refusal = refusal_in(message)) return Error{std::move(*refusal)};

  EtcdReply reply{.revision = integer_field(message.at("header"), "revision"),
                  .lease = integer_field(message, "TTL") > 0 ? integer_field(message, "ID") : 0,
                  .succeeded = message.value("succeeded", false),
                  .token = message.value("token", "")};
  for (const json& pair : list_field(message, "kvs")) {
    reply.entries.push_back(entry_from(pair, prefix));
  }
  for (const json& event : list_field(message, "events")) {
    reply.entries.push_back(entry_from(event.at("kv"), prefix));
    if (event.value("type", "PUT") == "DELETE") reply.entries.back().value.reset();
  }
  return reply;
}

}  // namespace

EtcdCall EtcdProtocol::log_in(const std::string& user, const std::string& password) {
  return {"/v3/auth/authenticate", json{{"name", user}, {"password", password}}.dump(
                                       -1, ' ', false, json::error_handler_t::replace)};
}

EtcdCall EtcdProtocol::grant(std::chrono::seconds ttl) {
  return {"/v3/lease/grant", json{{"TTL", ttl.count()}}.dump()};
}

EtcdCall EtcdProtocol::keep_alive(LeaseId lease) {
  return {"/v3/lease/keepalive", json{{"ID", std::to_string(lease)}}.dump()};
}

EtcdCall EtcdProtocol::list() const { return {"/v3/kv/range", keys_under(prefix_).dump()}; }

EtcdCall EtcdProtocol::find_missed(Revision seen, Revision latest) const {
  json range = keys_under(prefix_);
  range.update({{"revision", latest},
                {"min_mod_revision", seen + 1},
                {"keys_only", true},
                {"limit", 1},
                {"serializable", true}});
  return {"/v3/kv/range", range.dump()};
}

EtcdCall EtcdProtocol::watch(Revision seen) const {
  json range = keys_under(prefix_);
  range["start_revision"] = seen + 1;
  return {"/v3/watch", json{{"create_request", range}}.dump()};
}

EtcdCall EtcdProtocol::commit(const EtcdTransaction& transaction, LeaseId lease) const {
  json conditions = json::array();
  const auto require = [&](const std::string& key, const char* target, const char* field,
                           const json& value) {
    conditions.push_back({{"key", to_base64(prefix_ + key)},
                          {"target", target},
                          {"result", "EQUAL"},
                          {field, value}});
  };
  for (const auto& [key, revision] : transaction.provided)
    require(key, "MOD", "mod_revision", revision);
  for (const auto& [key, value] : transaction.provided_values) {
    value ? require(key, "VALUE", "value", to_base64(*value))
          : require(key, "MOD", "mod_revision", 0);
  }
  json operations = json::array();
  for (const auto& [first, end] : transaction.deleted_ranges) {
    const json range{{"key", to_base64(prefix_ + first)}, {"range_end", to_base64(prefix_ + end)}};
    operations.push_back({{"request_delete_range", range}});
  }
  for (const auto& [key, write] : transaction.writes) {
    json operation{{"key", to_base64(prefix_ + key)}};
    if (write.value) operation["value"] = to_base64(*write.value);
    if (write.leased) operation["lease"] = std::to_string(lease);
    operations.push_back({{write.value ? "request_put" : "request_delete_range", operation}});
  }
  return {"/v3/kv/txn", json{{"compare", conditions}, {"success", operations}}.dump()};
}

Result<EtcdReply> EtcdProtocol::read(std::string_view text) const {
  auto reply = read_json(text, [&](const json& document) { return reply_from(document, prefix_); });
  if (!reply) return failure("the reply is not one of etcd's v3 JSON gateway");
  return *std::move(reply);
}

}  // namespace gslb::fleet
