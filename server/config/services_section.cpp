#include "base/text.h"
#include "server/config/endpoint_keys.h"
#include "server/config/limits.h"
#include "server/config/probe_keys.h"
#include "server/config/sections.h"
#include "server/config/service_checks.h"
#include "server/config/values.h"

namespace gslb {
namespace {

std::optional<std::chrono::seconds> read_ttl(const YamlValue& value) {
  const auto ttl = value.duration(0s, 7 * 24h);
  if (!ttl) return std::nullopt;
  if (*ttl % 1s == 0s) return std::chrono::floor<std::chrono::seconds>(*ttl);
  value.error("a TTL must be a whole number of seconds");
  return std::nullopt;
}

void read_ttls(YamlFields& fields, Service& service) {
  const YamlValue written_ttl = fields["ttl"];
  const YamlValue min_ttl = fields["min_ttl"];
  const auto ttl = read_ttl(written_ttl);
  service.ttl = ttl.value_or(service.ttl);
  service.min_ttl = read_ttl(min_ttl).value_or(service.ttl);
  if (service.min_ttl > service.ttl && (ttl || !written_ttl)) {
    min_ttl.error(fmt::format("must be at most ttl, which is {}", format_duration(service.ttl)));
  }
}

void read_all_down(const YamlValue& value, Service& service) {
  if (value.is_map()) {
    service.all_down = AllDown::kFallback;
    service.fallback = read_addresses(value.fields().required("addresses"));
    return;
  }
  const auto parse_word = [](std::string_view text) -> Result<AllDown> {
    if (equal_ignoring_case(text, "open")) return AllDown::kOpen;
    if (equal_ignoring_case(text, "servfail")) return AllDown::kServfail;
    return failure("\"{}\" is not open, servfail or {{addresses: [...]}}", text);
  };
  service.all_down = value.parse(parse_word).value_or(service.all_down);
}

WrittenService read_service(const YamlValue& value, std::string name, Draft& draft) {
  YamlFields fields = value.fields();
  WrittenService written{.service{.name = std::move(name)},
                         .whole = value,
                         .endpoints = fields.required("endpoints"),
                         .priority = fields["priority"],
                         .all_down = fields["all_down"]};
  Service& service = written.service;
  read_ttls(fields, service);
  service.policy = fields["policy"]
                       .choice<Policy>({{"nearest", Policy::kNearest},
                                        {"failover", Policy::kFailover},
                                        {"weighted", Policy::kWeighted}})
                       .value_or(service.policy);
  service.priority =
      written.priority
          .choice<Priority>(
              {{"low", Priority::kLow}, {"normal", Priority::kNormal}, {"high", Priority::kHigh}})
          .value_or(service.priority);
  read_all_down(written.all_down, service);
  service.address_hints = fields["address_hints"].boolean().value_or(service.address_hints);
  service.probe = read_probe(fields["probe"], service.name, draft.credentials);
  service.endpoints = read_endpoints(written.endpoints, service, draft);
  written.geo = read_service_geo(fields["geo"], service, draft);
  service.geo = written.geo.rules;
  return written;
}

// Whether the service can stand in one of the zones.
bool has_place(const Service& service, const YamlValue& value, const Draft& draft) {
  const auto zone = draft.enclosing_zone(service.name);
  if (!zone && draft.zones_are_known) {
    value.error("is outside every zone; write the name in full, or add its zone to zones");
  }
  return zone.has_value();
}

}  // namespace

void read_services_section(YamlFields& root, Draft& draft) {
  RepeatCheck repeats;
  for (const YamlEntry& entry : root["services"].entries(limit::kServices)) {
    const auto name = entry.key.parse(parse_service_name);
    const size_t errors_before = entry.value.error_count();
    WrittenService written = read_service(entry.value, name.value_or(""), draft);
    const bool has_endpoints = !written.service.endpoints.empty();
    if (has_endpoints && entry.value.error_count() == errors_before) {
      check_service(written, draft.plan);
    }
    if (name && repeats.is_new(*name, entry.key) &&
        has_place(written.service, entry.value, draft) && has_endpoints) {
      draft.plan.services.push_back(std::move(written.service));
      draft.settings.service_origins.push_back(entry.value.origin());
    }
  }
}

}  // namespace gslb
