#include "server/admin/latency_forms.h"

#include <cmath>

#include "server/admin/json_forms.h"
#include "server/model/geography.h"

namespace gslb::admin {
namespace {

using nlohmann::json;

// By the builder's clock, which may be ahead.
std::optional<double> age_of(const latency::MapView& map, Time now) {
  if (!map.built) return std::nullopt;
  return std::max(0.0, std::round(to_seconds(to_wall(now) - *map.built)));
}

json map_json(const latency::MapView& map, Time now) {
  return {{"digest", map.digest},
          {"entries", map.entries},
          {"built_at", map.built ? json(format_rfc3339(*map.built)) : json()},
          {"age_s", number_json(age_of(map, now))}};
}

json gains_json(const std::vector<geo::LatencyGain>& gains, bool with_networks) {
  json all = json::array();
  for (const geo::LatencyGain& gain : gains) {
    all.push_back({{"country", null_if_empty(gain.country.to_string())},
                   {"from", null_if_empty(gain.from)},
                   {"to", gain.to},
                   {"subnets", gain.subnets},
                   {"share", gain.share},
                   {"gain_ms", gain.gain_ms}});
    if (with_networks) all.back()["network"] = gain.network.to_string();
  }
  return all;
}

void write_build(MetricsWriter& out, const latency::BuildView& build) {
  out.gauge("gslbd_latency_build_seconds", "How long the latest build took.")
      .add(to_seconds(build.took));
  out.gauge("gslbd_latency_covered_ratio", "The share of sampled traffic that is measured.")
      .add(build.covered_share);
  out.gauge("gslbd_latency_moved_ratio", "The share that the map takes from its nearest region.")
      .add(build.moved_share);
  out.gauge("gslbd_latency_gain_seconds", "The mean gain over distance, of all sampled traffic.")
      .add(build.mean_gain_ms / 1000);
}

}  // namespace

void write_latency(JsonWriter& out, const ServerView& view) {
  if (!view.latency) return out.null();
  const latency::View& own = *view.latency;
  out.tree({{"role", to_string(own.role)},
            {"in_use", model::uses_latency(*view.model)},
            {"map", own.map ? map_json(*own.map, view.now) : json()},
            {"subnets", own.table ? json(own.table->subnets) : json()},
            {"problems", own.problems}});
}

void write_latency(MetricsWriter& out, const ServerView& view) {
  if (!view.latency) return;
  const latency::View& own = *view.latency;
  out.gauge("gslbd_latency_info", "This node's role, and the digest of its latency map.")
      .add({{"role", to_string(own.role)}, {"digest", own.map ? own.map->digest : ""}}, 1);
  out.gauge("gslbd_latency_healthy", "Whether it can get a new latency map, and store it.")
      .add(own.problems.empty());
  out.gauge("gslbd_latency_map_entries", "The entries of the latency map.")
      .add(own.map ? own.map->entries : 0);
  if (const std::optional<double> age = own.map ? age_of(*own.map, view.now) : std::nullopt) {
    out.gauge("gslbd_latency_map_age_seconds", "Since the latency map was built.").add(*age);
  }
  auto& samples = out.counter("gslbd_latency_samples_total", "Samples, by what became of them.");
  for (size_t fate = 0; fate < latency::kFateNames.size(); ++fate) {
    samples.add({{"result", latency::kFateNames[fate]}}, own.samples.counts[fate]);
  }
  if (own.table) {
    out.gauge("gslbd_latency_subnets", "The subnets that have samples.").add(own.table->subnets);
    out.gauge("gslbd_latency_subnets_limit", "How many can.").add(own.table->capacity);
  }
  if (own.last_build) write_build(out, *own.last_build);
}

Reply latency_report_reply(const geo::LatencyReport& report, const model::Model& model) {
  const auto level = [](size_t sampled, size_t measured) {
    return json{{"sampled", sampled}, {"measured", measured}};
  };
  json regions = json::array();
  for (const geo::RegionCoverage& region : report.regions) {
    regions.push_back({{"name", region.region},
                       {"subnets", region.subnets},
                       {"share_by_distance", region.share_by_distance},
                       {"share_by_latency", region.share_by_latency}});
  }
  return json_reply(http_status::kOk,
                    {{"built_at", format_rfc3339(report.built)},
                     {"in_use", model::uses_latency(model)},
                     {"coverage",
                      {{"subnets", level(report.subnets, report.measured_subnets)},
                       {"blocks", level(report.blocks, report.measured_blocks)},
                       {"countries", level(report.countries, report.measured_countries)},
                       {"share", report.covered_share}}},
                     {"moved_share", report.moved_share},
                     {"mean_gain_ms", report.mean_gain_ms},
                     {"held", report.held},
                     {"waiting_share", report.waiting_share},
                     {"regions", regions},
                     {"countries", gains_json(report.by_country, false)},
                     {"networks", gains_json(report.networks, true)}});
}

}  // namespace gslb::admin
