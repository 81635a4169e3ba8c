#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "probes/health/pushed_checks.h"
#include "server/steering/engine.h"
#include "server/store/records.h"

// Each enumeration is stored by name, and one that is not listed reads as the first. These must be
// in its own namespace: anywhere else they are not found, and it would be stored as a number.
namespace gslb::probes {
NLOHMANN_JSON_SERIALIZE_ENUM(BreakerState, {{BreakerState::kUnknown, "unknown"},
                                            {BreakerState::kClosed, "closed"},
                                            {BreakerState::kOpen, "open"},
                                            {BreakerState::kHalfOpen, "half_open"}})
}  // namespace gslb::probes

namespace gslb::steering {
NLOHMANN_JSON_SERIALIZE_ENUM(Condition, {{Condition::kUnprobed, "unprobed"},
                                         {Condition::kUp, "up"},
                                         {Condition::kEjected, "ejected"},
                                         {Condition::kDown, "down"}})
NLOHMANN_JSON_SERIALIZE_ENUM(OrderKind, {{OrderKind::kDrain, "drain"},
                                         {OrderKind::kForceUp, "force_up"},
                                         {OrderKind::kHold, "hold"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Restraint, {{Restraint::kNone, "none"},
                                         {Restraint::kAllOverCapacity, "all_over_capacity"},
                                         {Restraint::kNoRoom, "no_room"},
                                         {Restraint::kWholeResolvers, "whole_resolvers"},
                                         {Restraint::kLump, "lump"},
                                         {Restraint::kDistrustedFeed, "distrusted_feed"},
                                         {Restraint::kUnmovedFeed, "unmoved_feed"},
                                         {Restraint::kCascade, "cascade"}})
}  // namespace gslb::steering

// Records as state.db and etcd hold them: JSON, with durations in microseconds, and times in
// microseconds since the Unix epoch on the wall clock. Only source files include this.
namespace gslb::store {

template <typename Record>
struct StoredFields {};

#define GSLB_STORED_FIELD(name) visit(#name, record.name);
#define GSLB_STORED_FIELDS(Record, ...)                                         \
  template <>                                                                   \
  struct StoredFields<Record> {                                                 \
    using Listed = Record;                                                      \
    static void each(auto& record, const auto& visit) {                         \
      NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GSLB_STORED_FIELD, __VA_ARGS__)) \
    }                                                                           \
  }

// To store another member, add its name. None may be renamed or removed, since release 0.1.0
// requires all that it knows. That release also drops the others when it rewrites a record, so what
// must outlast it belongs in a document or key of its own.
GSLB_STORED_FIELDS(steering::Drain, id, region, service, endpoint, percent, starts_at, ramp,
                   ends_at, reason, actor, created_at, local, kind, hosts);
GSLB_STORED_FIELDS(probes::PushedReport, healthy, reason, at, relayed);
GSLB_STORED_FIELDS(HistoryEntry, id, at, kind, message, actor, region, service, endpoint);
GSLB_STORED_FIELDS(Receipt, key, fingerprint, status, body, at);
GSLB_STORED_FIELDS(probes::Breaker, state, trips, since, retry_at, check, timed_out);
GSLB_STORED_FIELDS(steering::HealthRecord, condition, last_known, lost_at, back_at);
GSLB_STORED_FIELDS(steering::Admission, admit, cached);
GSLB_STORED_FIELDS(steering::Outlier, error_ratio, bad_reports, ejections, ejected, until);
GSLB_STORED_FIELDS(steering::Ramp, start, length, from, to);
GSLB_STORED_FIELDS(probes::LoadReport, utilization, binding, observed_at);
// These are without what the controller relearns from a few reports.
GSLB_STORED_FIELDS(steering::Gauge, latest, smoothed, usual, peak, overloaded, overloaded_for,
                   step_shows_for, sturdy);
GSLB_STORED_FIELDS(steering::Welcome, offered, taken, gain, allowance);
GSLB_STORED_FIELDS(steering::Lump, from, to, size, away, left);
GSLB_STORED_FIELDS(steering::LumpWatch, lump);
GSLB_STORED_FIELDS(steering::Effort, cutting, ramping, cached, utilization, need, age);
GSLB_STORED_FIELDS(steering::Valve, effort, watch);
GSLB_STORED_FIELDS(steering::ByClientKind<steering::Valve>, subnets, resolvers);
GSLB_STORED_FIELDS(steering::ByClientKind<steering::Welcome>, subnets, resolvers);
GSLB_STORED_FIELDS(steering::ByClientKind<bool>, subnets, resolvers);
GSLB_STORED_FIELDS(steering::Balance, gauge, resolvers, valves, welcomes);
GSLB_STORED_FIELDS(steering::Swamping, since, until, demand, departed);
GSLB_STORED_FIELDS(steering::RegionLoad, admission, outlier, spread, ceiling, report, heard_at,
                   target, shedding, live, stale, balance, restraint, spreads, hurried_until,
                   contested_until, shaken_until, shaken, swamping);

// Reads and writes those records, and optionals, vectors and maps by name of them.
class StoredForm {
 public:
  // For values whose times are steady, as nearly all are.
  static StoredForm converting_times() { return StoredForm(clock_step()); }
  // For those whose times are on the wall clock already.
  static StoredForm keeping_times() { return StoredForm({}); }

  // Writes over what `stored` holds. So at any depth, the fields of a record that this release does
  // not know stay for as long as the record does.
  template <typename T>
  void write(const T& value, nlohmann::json& stored) const {
    if constexpr (requires { typename StoredFields<T>::Listed; }) {
      if (!stored.is_object()) stored = nlohmann::json::object();
      StoredFields<T>::each(
          value, [&](const char* name, const auto& field) { this->write(field, stored[name]); });
    } else if constexpr (requires { typename T::mapped_type; }) {
      nlohmann::json earlier = std::exchange(stored, nlohmann::json::object());
      for (const auto& [name, entry] : value) {
        if (earlier.contains(name)) stored[name] = std::move(earlier[name]);
        write(entry, stored[name]);
      }
    } else {
      stored = value;
    }
  }
  template <typename T>
  void write(const std::optional<T>& value, nlohmann::json& stored) const {
    if (value) return write(*value, stored);
    stored = nullptr;
  }
  // Elements have no names to be known by, so these are written afresh.
  template <typename T>
  void write(const std::vector<T>& values, nlohmann::json& stored) const {
    stored = nlohmann::json::array();
    for (const T& value : values) write(value, stored.emplace_back());
  }
  void write(Time time, nlohmann::json& stored) const {
    write(to_wall(time, step_).time_since_epoch(), stored);
  }
  static void write(Duration duration, nlohmann::json& stored) { stored = duration.count(); }

  // What is missing or null stays as `value` has it. A field of the wrong type throws.
  template <typename T>
  void read(const nlohmann::json& stored, T& value) const {
    using Fields = const nlohmann::json::object_t&;
    if constexpr (requires { typename StoredFields<T>::Listed; }) {
      std::ignore = stored.get_ref<Fields>();
      StoredFields<T>::each(
          value, [&](const char* name, auto& field) { this->read_field(stored, name, field); });
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (const auto& entry : stored.get_ref<Fields>()) read(entry.second, value[entry.first]);
    } else {
      stored.get_to(value);
    }
  }
  template <typename T>
  void read(const nlohmann::json& stored, std::optional<T>& value) const {
    read(stored, value.emplace());
  }
  template <typename T>
  void read(const nlohmann::json& stored, std::vector<T>& values) const {
    for (const nlohmann::json& element : stored.get_ref<const nlohmann::json::array_t&>()) {
      read(element, values.emplace_back());
    }
  }
  void read(const nlohmann::json& stored, Time& time) const {
    time = to_steady(Time(Duration(stored.get<int64_t>())), step_);
  }
  static void read(const nlohmann::json& stored, Duration& duration) {
    duration = Duration(stored.get<int64_t>());
  }

  template <typename T>
  void read_field(const nlohmann::json& record, const char* name, T& value) const {
    const auto field = record.find(name);
    if (field != record.end() && !field->is_null()) read(*field, value);
  }

  // As write(), over the text that was stored `earlier`.
  template <typename T>
  [[nodiscard]] std::string encode(const T& value, std::string_view earlier) const {
    nlohmann::json stored = object_in(earlier);
    write(value, stored);
    return text_of(stored);
  }

  // `what` names it in an error.
  template <typename T>
  [[nodiscard]] Result<T> decode(std::string_view what, std::string_view text, T defaults) const {
    try {
      read(nlohmann::json::parse(text), defaults);
      return defaults;
    } catch (const nlohmann::json::exception& error) {
      return failure("{} cannot be read: {}", what, error.what());
    }
  }

  // For a document that is one `field` and a version.
  template <typename T>
  [[nodiscard]] std::string encode_document(const char* field, const T& value,
                                            std::string_view earlier = {}) const {
    nlohmann::json stored = object_in(earlier);
    stored["version"] = kDocumentVersion;
    write(value, stored[field]);
    return text_of(stored);
  }

  // An empty text is an empty document.
  template <typename T>
  [[nodiscard]] Result<T> decode_document(const char* field, std::string_view text) const {
    if (text.empty()) return T();
    const nlohmann::json stored = object_in(text);
    if (stored.value("version", nlohmann::json()) != kDocumentVersion || !stored.contains(field)) {
      return failure("its {} are damaged, or of a later release", field);
    }
    return decode(fmt::format("its {}", field), text_of(stored[field]), T());
  }

  // An empty one, if `text` is anything else.
  static nlohmann::json object_in(std::string_view text) {
    nlohmann::json parsed = nlohmann::json::parse(text, nullptr, false);
    if (!parsed.is_object()) parsed = nlohmann::json::object();
    return parsed;
  }

  // Users' text need not be UTF-8.
  static std::string text_of(const nlohmann::json& stored) {
    return stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

 private:
  static constexpr int kDocumentVersion = 1;

  explicit StoredForm(Duration step) : step_(step) {}

  Duration step_;
};

}  // namespace gslb::store
