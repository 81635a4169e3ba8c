#include <algorithm>
#include <map>

#include "base/text.h"
#include "tools/ttl/report/wording.h"

namespace gslb::ttl {
namespace {

std::string drill_verdict(const Comparison& comparison) {
  const Drill& drill = comparison.drill;
  const std::string moved =
      fmt::format("{} of {} watched subnets left {}.", drill.moves.size() - drill.unmoved(),
                  drill.moves.size(), drill.target);
  if (drill.unmoved() > 0 && !comparison.exceeds_bound()) {
    return moved + " The watch ended before the rest were due.";
  }
  return fmt::format("{} It was last given {} after {}, which is {} the predicted bound of {}.",
                     moved, say_seconds(std::max(drill.last_stale(), 0.0)),
                     drill.from_failure ? "the failure" : "detection",
                     comparison.exceeds_bound() ? "past" : "within", say_seconds(comparison.bound));
}

Chart drill_chart(const Comparison& comparison) {
  const Drill& drill = comparison.drill;
  Chart chart = stale_chart(std::max(drill.ended, comparison.bound));
  if (drill.unmoved() > 0) {
    std::erase_if(chart.x, [&](double time) { return time > drill.ended; });
  }
  chart.title = "Subnets still given " + drill.target;
  chart.y_axis.label = "Share of the subnets that had it";
  chart.series = {stale_series(chart, "measured", "measured_stale_share", drill),
                  stale_series(chart, "predicted", "predicted_stale_share", comparison.predicted)};
  chart.series.back().dashed = true;
  if (drill.from_failure) {
    chart.moments.push_back({"detected", drill.detected});
  } else {
    chart.x_axis.label = "Time since detection";
  }
  chart.moments.push_back({"predicted bound", comparison.bound});
  return chart;
}

Table resolvers_table(const Drill& drill) {
  std::map<SocketAddress, Drill> by_resolver;
  for (const Move& move : drill.moves) by_resolver[move.resolver].moves.push_back(move);
  Table table{"Resolvers", {"Resolver", "Subnets", "Cache entries", "Moved", "Last stale answer"}};
  for (const auto& [resolver, part] : by_resolver) {
    table.rows.push_back({resolver.to_string(), std::to_string(part.moves.size()),
                          std::to_string(part.cache_entries()),
                          std::to_string(part.moves.size() - part.unmoved()),
                          say_seconds(std::max(part.last_stale(), 0.0))});
  }
  return table;
}

std::vector<std::string> drill_notes(const Drill& drill) {
  std::vector<std::string> notes;
  if (!drill.detected_at_nameserver) {
    notes.emplace_back(
        "The first move stands for detection, which in truth came earlier. Use --nameserver to "
        "see the moment itself.");
  }
  if (drill.earlier_moves > 0) {
    notes.push_back(fmt::format(
        "Left out: {} that moved while others were still given {}, as in slow start or under load.",
        counted(drill.earlier_moves, "subnet"), drill.target));
  }
  if (drill.doubtful) {
    notes.push_back(fmt::format(
        "The end of another region's slow start would look the same. If {} is what failed, --from "
        "says so, and the watch then ends by itself.",
        drill.target));
  }
  constexpr size_t kEnoughEntries = 30;
  if (drill.cache_entries() < kEnoughEntries) {
    notes.push_back(fmt::format(
        "Subnets that share a cache entry move at once, and this drill saw only {}, so trust the "
        "bound and not the curve. For more entries, poll more resolvers, or spread --client wider "
        "at one that passes subnets on (ECS).",
        drill.cache_entries()));
  }
  return notes;
}

}  // namespace

Report report_on(const Measurement& measurement) {
  const Comparison& comparison = measurement.comparison;
  const Drill& drill = comparison.drill;
  Report report{.title = title_for("Failover drill", measurement.log.names.front()),
                .verdict = drill_verdict(comparison),
                .figures = {{"Last stale answer", say_seconds(std::max(drill.last_stale(), 0.0))},
                            {"Predicted bound", say_seconds(comparison.bound)},
                            {"Largest gap to the model", say_share(comparison.largest_gap)}},
                .charts = {drill_chart(comparison)},
                .tables = {resolvers_table(drill)},
                .notes = drill_notes(drill),
                .inputs = inputs_of(measurement.inquiry.conditions)};
  if (drill.from_failure) {
    report.figures.insert(report.figures.begin(), {"Detected after", say_seconds(drill.detected)});
  }
  const std::string& service = measurement.inquiry.service;
  if (!service.empty() && service != measurement.log.names.front()) {
    report.inputs.insert(report.inputs.begin(), {"Service", service});
  }
  report.inputs.push_back({"Polls/s", say_number(measurement.polls_per_second())});
  report.inputs.push_back({"Each subnet polled every", say_duration(measurement.log.round)});
  report.inputs.push_back({"Queries answered", fmt::format("{} of {}", measurement.log.answers,
                                                           measurement.log.queries)});
  return report;
}

}  // namespace gslb::ttl
