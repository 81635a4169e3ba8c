#include "tools/ttl/report/wording.h"

#include <array>

#include "base/text.h"

namespace gslb::ttl {
namespace {

std::string say_habits(const ClientClass& clients) {
  if (clients.pinned) return "never ask again";
  if (clients.tail) return "leave after " + say_duration(*clients.tail) + " on average";
  std::vector<std::string> habits;
  const auto mention = [&](std::string_view habit, Duration duration) {
    if (duration > 0s) habits.push_back(fmt::format("{} {}", habit, say_duration(duration)));
  };
  mention("resolver floor", clients.resolver_floor);
  mention("own cache", clients.client_cache);
  mention("connections", clients.connection_lifetime);
  if (clients.lookup_rate)
    habits.push_back(fmt::format("{:.3g} lookups/s an entry", *clients.lookup_rate));
  if (clients.serve_stale) habits.emplace_back("served stale");
  return habits.empty() ? "honour the TTL" : join(habits, ", ");
}

}  // namespace

std::string say_duration(Duration duration) { return say_seconds(to_seconds(duration)); }

std::string title_for(std::string_view what, const std::string& name) {
  return std::string(what) + (name.empty() ? "" : " of " + name);
}

std::vector<Fact> ttl_inputs(std::chrono::seconds ttl, std::chrono::seconds min_ttl) {
  std::vector<Fact> inputs{{"TTL", fmt::format("{} s", ttl.count())}};
  if (min_ttl < ttl) inputs.push_back({"min_ttl", say_duration(min_ttl)});
  return inputs;
}

void add_probe_inputs(std::vector<Fact>& inputs, const probes::ProbeTiming& probe) {
  inputs.insert(inputs.end(), {{"Probe interval", say_duration(probe.interval)},
                               {"Recheck", say_duration(probe.recheck)},
                               {"Probe timeout", say_duration(probe.timeout)},
                               {"Fall", std::to_string(probe.fall)}});
}

std::vector<Fact> inputs_of(const Conditions& conditions) {
  constexpr std::array kFailures{"connections refused", "black hole", "errors", "drain"};
  std::vector<Fact> inputs = ttl_inputs(conditions.ttl, conditions.min_ttl);
  const auto mention = [&](std::string label, Duration duration) {
    if (duration > 0s) inputs.push_back({std::move(label), say_duration(duration)});
  };
  inputs.push_back({"Failure", kFailures.at(static_cast<size_t>(conditions.failure))});
  if (conditions.failure != Failure::kDrain) {
    add_probe_inputs(inputs, conditions.probe);
    mention("Round trip", conditions.round_trip);
  }
  mention("Notice", conditions.notice);
  mention("Publication delay", conditions.publication);
  for (const ClientClass& clients : conditions.clients) {
    inputs.push_back(
        {fmt::format("{} {}", say_share(clients.share), clients.name), say_habits(clients)});
  }
  return inputs;
}

Chart stale_chart(double end) {
  constexpr int kPoints = 600;
  Chart chart{.title = "Traffic still going to the failed region",
              .x_axis = {"Time since the failure", Unit::kSeconds},
              .y_axis = {"Share of the region's traffic", Unit::kShare},
              .x = {end}};
  const double round_end = x_ticks(chart, 6).back().at;
  chart.x.clear();
  for (int point = 0; point <= kPoints; ++point) chart.x.push_back(round_end * point / kPoints);
  return chart;
}

}  // namespace gslb::ttl
