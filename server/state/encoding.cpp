#include "server/state/encoding.h"

#include <nlohmann/json.hpp>

namespace nlohmann {

template <>
struct adl_serializer<gslb::Duration> {
  static void to_json(json& stored, gslb::Duration duration) { stored = duration.count(); }
  static void from_json(const json& stored, gslb::Duration& duration) {
    duration = gslb::Duration(stored.get<int64_t>());
  }
};

template <>
struct adl_serializer<gslb::Time> {
  static void to_json(json& stored, gslb::Time time) { stored = time.time_since_epoch(); }
  static void from_json(const json& stored, gslb::Time& time) {
    time = gslb::Time(stored.get<gslb::Duration>());
  }
};

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& stored, const std::optional<T>& value) {
    stored = value ? json(*value) : json();
  }
  static void from_json(const json& stored, std::optional<T>& value) {
    value = stored.is_null() ? std::nullopt : std::optional<T>(stored.get<T>());
  }
};

}  // namespace nlohmann

namespace gslb {

// The members' names are the stored names: to rename one is to change the format.
NLOHMANN_JSON_SERIALIZE_ENUM(BreakerState, {{BreakerState::kUnknown, "unknown"},
                                            {BreakerState::kClosed, "closed"},
                                            {BreakerState::kOpen, "open"},
                                            {BreakerState::kHalfOpen, "half_open"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Drain, id, region, service, endpoint, percent, starts_at, ramp,
                                   ends_at, reason, actor, created_at, local)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HistoryEntry, id, at, kind, message, actor, region, service,
                                   endpoint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Receipt, key, fingerprint, status, body, at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Breaker, state, trips, since, retry_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Admission, admit, cached)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outlier, error_ratio, bad_reports, ejections, ejected, until)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ramp, start, length, from, to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadReport, utilization, binding, observed_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RegionLoad, admission, outlier, spread, ceiling, report,
                                   heard_at, target, shedding, live)

namespace {

std::string encode(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <typename T>
Result<T> decode(std::string_view what, std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<T>();
  } catch (const nlohmann::json::exception& error) {
    return failure("{} cannot be read: {}", what, error.what());
  }
}

}  // namespace

std::string encode_drain(const Drain& drain) { return encode(drain); }
Result<Drain> decode_drain(std::string_view text) { return decode<Drain>("a drain", text); }

std::string encode_history_entry(const HistoryEntry& entry) { return encode(entry); }
Result<HistoryEntry> decode_history_entry(std::string_view text) {
  return decode<HistoryEntry>("a history entry", text);
}

std::string encode_receipt(const Receipt& receipt) { return encode(receipt); }
Result<Receipt> decode_receipt(std::string_view text) {
  return decode<Receipt>("a stored reply", text);
}

std::string encode_health(const RememberedHealth& health) { return encode(health); }
Result<RememberedHealth> decode_health(std::string_view text) {
  return decode<RememberedHealth>("the remembered health", text);
}

std::string encode_loads(const RememberedLoads& loads) { return encode(loads); }
Result<RememberedLoads> decode_loads(std::string_view text) {
  return decode<RememberedLoads>("the remembered load", text);
}

}  // namespace gslb
