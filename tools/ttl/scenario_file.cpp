#include "tools/ttl/scenario_file.h"

#include "server/sources/config/latency_section.h"
#include "server/sources/config/place_keys.h"
#include "server/sources/config/settings.h"
#include "tools/ttl/client_mix.h"
#include "tools/ttl/incident_keys.h"
#include "tools/ttl/names.h"
#include "tools/ttl/simulation/workload.h"

namespace gslb::ttl {
namespace {

constexpr size_t kMostPopulations = 1000;
constexpr size_t kMostIncidents = 100;
constexpr double kLeastRate = 1e-3;
constexpr double kGreatestRate = 1e12;
constexpr Duration kUsualQueue = 10s;

void read_site(const config::YamlValue& value, SiteSettings& site) {
  config::YamlFields fields = value.fields();
  site.capacity = fields["capacity"].number(kLeastRate, kGreatestRate).value_or(site.capacity);
  const bool queues =
      fields["overload"].choice<bool>({{"shed", false}, {"queue", true}}).value_or(false);
  site.queue = fields["queue"].duration(0s, 1h).value_or(queues ? kUsualQueue : 0s);
  site.feed_scale = fields["feed_scale"].number(0, 1e6).value_or(site.feed_scale);
  if (const config::YamlValue written = fields["collapse"]) {
    config::YamlFields keys = written.fields();
    Collapse& collapse = site.collapse.emplace();
    collapse.above = keys["above"].number(0.1, 1000).value_or(collapse.above);
    collapse.after = keys["after"].duration(0s, kLongestTime).value_or(collapse.after);
  }
}

void read_sites(const config::YamlValue& value, Scenario& scenario) {
  for (const model::Region& region : scenario.plan.regions)
    scenario.sites.push_back({region.capacity});
  for (const config::YamlEntry& entry : value.entries(SIZE_MAX)) {
    const auto region =
        entry.key.parse([&](std::string_view name) { return region_named(scenario.plan, name); });
    if (region) read_site(entry.value, scenario.sites[*region]);
  }
}

void read_whereabouts(config::YamlFields& fields, const model::Plan& plan, Population& population) {
  const auto near = fields.required("near").parse(
      [&](std::string_view name) { return region_named(plan, name); });
  if (near) {
    population.location = plan.regions[*near].location;
    population.has_location = plan.regions[*near].has_location;
  }
  population.network = fields["network"].parse(Prefix::parse);
  population.asn = fields["asn"].parse(config::parse_asn_key).value_or(geo::Asn{});
  population.country = fields["country"].parse(config::parse_country_key).value_or(geo::Country{});
  for (const config::YamlValue& item : fields["subdivision"].items(geo::Subdivision::kLevels)) {
    const auto part = item.parse(config::parse_subdivision_key);
    if (!part) continue;
    if (!population.country.known()) population.country = part->country;
    if (part->country != population.country) {
      item.error(fmt::format("is not in {}", population.country.to_string()));
    }
    population.subdivisions.push_back(*part);
  }
}

Population read_population(const config::YamlEntry& entry, const model::Plan& plan) {
  config::YamlFields fields = entry.value.fields();
  Population population{.name = entry.key.text().value_or("")};
  population.service = (plan.services.size() == 1 ? fields["service"] : fields.required("service"))
                           .parse([&](std::string_view name) { return service_named(plan, name); })
                           .value_or(0);
  read_whereabouts(fields, plan, population);
  population.rate = fields.required("rate").number(kLeastRate, kGreatestRate).value_or(1);
  population.caches = fields["caches"].integer(1, kMostCaches).value_or(population.caches);
  population.ecs = fields["ecs"].boolean().value_or(population.ecs);
  population.clients = read_client_mix(fields["clients"]);
  return population;
}

CircuitSettings read_circuit(const config::YamlValue& value) {
  config::YamlFields fields = value.fields();
  CircuitSettings circuit;
  circuit.threshold = fields["threshold"].number(0.01, 1).value_or(circuit.threshold);
  circuit.window = fields["window"].duration(1ms, 1h).value_or(circuit.window);
  circuit.cooldown = fields["cooldown"].duration(1ms, 1h).value_or(circuit.cooldown);
  return circuit;
}

RetrySettings read_retries(const config::YamlValue& value) {
  config::YamlFields fields = value.fields();
  RetrySettings retries;
  retries.timeout = fields["timeout"].duration(1ms, 1h).value_or(retries.timeout);
  retries.tiers = static_cast<int>(fields["tiers"].integer(1, 20).value_or(retries.tiers));
  retries.attempts =
      static_cast<int>(fields["attempts"].integer(1, 100).value_or(retries.attempts));
  retries.backoff = fields["backoff"].duration(0s, 1h).value_or(retries.backoff);
  retries.max_backoff = fields["max_backoff"]
                            .duration(retries.backoff, 1h)
                            .value_or(std::max(retries.backoff, retries.max_backoff));
  retries.jitter = fields["jitter"].boolean().value_or(retries.jitter);
  retries.budget = fields["budget"].number(0, 1);
  if (const config::YamlValue breaker = fields["breaker"]) retries.breaker = read_circuit(breaker);

  if (retries.backoff == 0s) {
    for (const auto* key : {"jitter", "max_backoff"})
      fields[key].has_no_effect("without a backoff");
  }
  if (retries.attempts == 1) {
    for (const auto* key : {"tiers", "backoff", "budget"}) {
      fields[key].has_no_effect("with only one attempt");
    }
  }
  return retries;
}

void read_feed_quality(const config::YamlValue& value, Scenario& scenario) {
  config::YamlFields fields = value.fields();
  scenario.feeds.delay = fields["delay"].duration(0s, 1h).value_or(scenario.feeds.delay);
  scenario.feeds.noise = fields["noise"].number(0, 1).value_or(scenario.feeds.noise);
  if (fields["enabled"].boolean().value_or(true)) return;
  for (model::Region& region : scenario.plan.regions) region.load.reset();
}

void read_world(config::YamlFields& fields, Scenario& scenario) {
  read_sites(fields["regions"], scenario);
  read_feed_quality(fields["feeds"], scenario);
  const config::YamlValue populations = fields.required("populations");
  const size_t errors_before = populations.error_count();
  for (const config::YamlEntry& entry : populations.entries(kMostPopulations)) {
    scenario.populations.push_back(read_population(entry, scenario.plan));
  }
  if (populations && scenario.populations.empty() && populations.error_count() == errors_before) {
    populations.error("must have at least one population");
  }
  for (const config::YamlValue& event : fields["events"].items(kMostIncidents)) {
    scenario.incidents.push_back(read_incident(event, scenario));
  }
}

// The configuration's capacities need only be relative, and may well not be requests a second.
void check_capacity(config::YamlFields& fields, const Scenario& scenario) {
  double capacity = 0;
  for (size_t id = 0; id < scenario.sites.size(); ++id) {
    if (scenario.sites[id].capacity != scenario.plan.regions[id].capacity) return;
    capacity += scenario.sites[id].capacity;
  }
  double demand = 0;
  for (const Population& population : scenario.populations) demand += population.rate;
  if (demand <= capacity) return;
  fields["populations"].error(fmt::format(
      "they send {:g} requests a second, and the configuration's capacities add up to {:g}; give "
      "each region's in requests a second, as regions.NAME.capacity in this file",
      demand, capacity));
}

void read_scenario_map(const config::YamlValue& value, const config::Settings& settings,
                       Scenario& scenario, Diagnostics& diagnostics) {
  const std::string path =
      value.file_path().value_or(settings.latency ? settings.latency->map_file : "");
  if (path.empty()) return;
  scenario.latency_map = config::read_latency_map(path, *settings.model, diagnostics);
  if (!scenario.latency_map) value.error("is not a sound latency map");
}

void read_timing(config::YamlFields& fields, Scenario& scenario) {
  scenario.duration = fields["duration"].duration(1s, 7 * 24h).value_or(scenario.duration);
  scenario.step = fields["step"].duration(1ms, 1s).value_or(scenario.step);
  scenario.seed = fields["seed"].integer(0, INT64_MAX).value_or(scenario.seed);
  scenario.retries = read_retries(fields["retries"]);
}

}  // namespace

std::optional<Scenario> read_scenario(const std::string& path, Diagnostics& diagnostics,
                                      const std::optional<std::string>& config) {
  Scenario scenario;
  std::optional<config::Settings> settings;
  const bool sound = config::read_yaml_file(path, diagnostics, [&](const config::YamlValue& root) {
    config::YamlFields fields = root.fields();
    read_format_version(fields);
    scenario.title = fields["title"].text().value_or(path);
    read_timing(fields, scenario);

    const auto named = (config ? fields["config"] : fields.required("config")).file_path();
    if (config || named) {
      settings =
          config::read_settings(config ? *config : *named, diagnostics, config::Credentials::kSkip);
    }
    if (!settings) {
      // They name regions and services, so each would be one more error.
      for (const auto* key : {"regions", "feeds", "populations", "events", "latency_map"})
        fields[key];
      return;
    }
    scenario.plan = model::Plan::of(*settings->model);
    read_world(fields, scenario);
    read_scenario_map(fields["latency_map"], *settings, scenario, diagnostics);
    if (root.error_count() > 0) return;
    check_capacity(fields, scenario);
    if (const Status size = check_workload(scenario); !size) root.error(size.error().message);
  });
  return sound && settings ? std::optional(std::move(scenario)) : std::nullopt;
}

}  // namespace gslb::ttl
