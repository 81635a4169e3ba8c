#include "server/admin/json_forms.h"

#include "server/admin/drain_order.h"
#include "server/insight/drain_check.h"

namespace gslb::admin {
namespace {

std::string_view drain_state(const steering::Drain& drain, const model::Model& model, Time now) {
  if (!DrainScope::of(drain).exists_in(model)) return "dormant";
  if (now < drain.starts_at) return "scheduled";
  return now < drain.starts_at + drain.ramp ? "ramping" : "active";
}

nlohmann::json drain_json(const steering::Drain& drain, const model::Model& model, Time now,
                          insight::Departures& departures) {
  return {{"id", drain.id},
          {"region", drain.region},
          {"service", null_if_empty(drain.service)},
          {"endpoint", null_if_empty(drain.endpoint)},
          {"percent", drain.percent},
          {"state", drain_state(drain, model, now)},
          {"starts_at", time_json(drain.starts_at)},
          {"ramp_s", to_seconds(drain.ramp)},
          {"ends_at", time_json(drain.ends_at)},
          {"clients_gone_at", time_json(departures.clients_gone_at(drain))},
          {"reason", drain.reason},
          {"actor", drain.actor},
          {"created_at", time_json(drain.created_at)},
          {"local", drain.local}};
}

}  // namespace

nlohmann::json drain_json(const steering::Drain& drain, const model::Model& model, Time now) {
  return drains_json({&drain, 1}, model, now).front();
}

nlohmann::json drains_json(std::span<const steering::Drain> drains, const model::Model& model,
                           Time now) {
  insight::Departures departures(model);
  auto list = nlohmann::json::array();
  for (const steering::Drain& drain : drains)
    list.push_back(drain_json(drain, model, now, departures));
  return list;
}

nlohmann::json history_json(std::span<const store::HistoryEntry> history) {
  auto list = nlohmann::json::array();
  for (const store::HistoryEntry& entry : history) {
    list.push_back({{"id", entry.id},
                    {"at", time_json(entry.at)},
                    {"kind", entry.kind},
                    {"message", entry.message},
                    {"actor", null_if_empty(entry.actor)},
                    {"region", null_if_empty(entry.region)},
                    {"service", null_if_empty(entry.service)},
                    {"endpoint", null_if_empty(entry.endpoint)}});
  }
  return list;
}

nlohmann::json reload_json(const ReloadReport& report) {
  return {{"at", time_json(report.at)},
          {"applied", report.applied},
          {"generation", report.generation},
          {"errors", report.errors},
          {"warnings", report.warnings}};
}

}  // namespace gslb::admin
