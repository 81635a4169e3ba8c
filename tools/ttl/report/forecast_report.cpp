#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "tools/ttl/report/wording.h"

namespace gslb::ttl {
namespace {

constexpr double kNearlyAll = 0.99;

// Far enough to show the fall, and where there is a tail, that it goes on.
double horizon(const Forecast& forecast) {
  const Prediction& prediction = forecast.prediction;
  const double bounded = prediction.conforming
                             ? prediction.conforming->total()
                             : to_seconds(forecast.inquiry.conditions.ttl) +
                                   detection(forecast.inquiry.conditions).longest() + 1;
  const double anycast = forecast.anycast ? forecast.anycast->time_to_move(1) : 0;
  return std::max(anycast, prediction.unbounded_share > 0 ? 2 * bounded : bounded);
}

std::string say_worst(const Prediction& prediction) {
  return std::isinf(prediction.worst()) ? "no bound" : say_seconds(prediction.worst());
}

std::string bound_verdict(const Prediction& prediction) {
  std::string verdict;
  if (prediction.unbounded_share > 0) {
    verdict = fmt::format("No worst case exists: {} of traffic is not bound by the TTL.",
                          say_share(prediction.unbounded_share));
  }
  if (!prediction.conforming) return verdict;
  const WorstCase::Term largest = prediction.conforming->largest();
  return fmt::format("{} has left within {}. The largest term is {}, at {}.",
                     verdict.empty() ? "All traffic" : verdict + " The conforming rest",
                     say_seconds(prediction.conforming->total()), largest.name,
                     say_seconds(largest.seconds));
}

std::vector<Fact> forecast_figures(const Forecast& forecast) {
  const Inquiry& inquiry = forecast.inquiry;
  const Departure& departure = forecast.prediction.departure;
  std::vector<Fact> figures{{"Mean", say_seconds(departure.mean())},
                            {"Half moved", say_seconds(departure.time_to_move(0.5))},
                            {"99% moved", say_seconds(departure.time_to_move(kNearlyAll))},
                            {"Worst case", say_worst(forecast.prediction)}};
  if (inquiry.at) {
    figures.push_back({"Still there at " + say_duration(*inquiry.at),
                       say_share(departure.stale_share(to_seconds(*inquiry.at)))});
  }
  if (forecast.requests_lost) {
    figures.push_back({fmt::format("Requests lost at {}/s", say_number(*inquiry.request_rate)),
                       say_number(*forecast.requests_lost)});
  }
  figures.push_back({fmt::format("Queries/s, {} caches", say_number(inquiry.cache_entries)),
                     say_number(forecast.queries_per_second)});
  if (forecast.anycast) {
    figures.push_back({"Anycast, worst case", say_seconds(forecast.anycast->time_to_move(1))});
  }
  return figures;
}

std::vector<Chart> forecast_charts(const Forecast& forecast) {
  const Prediction& prediction = forecast.prediction;
  const double nearly_all = prediction.departure.time_to_move(kNearlyAll);
  Chart chart = stale_chart(horizon(forecast));
  chart.series.push_back(stale_series(chart, "DNS", "stale_share", prediction.departure));
  if (forecast.anycast) {
    chart.series.push_back(
        stale_series(chart, "Anycast", "anycast_stale_share", *forecast.anycast));
    chart.series.back().dashed = true;
  }
  if (prediction.conforming) {
    const WorstCase& worst = *prediction.conforming;
    if (worst.detection > 0) chart.moments.push_back({"detected by now", worst.detection});
    chart.moments.push_back(
        {prediction.unbounded_share > 0 ? "conforming clients gone" : "worst case", worst.total()});
  }
  if (std::isinf(nearly_all) || nearly_all <= chart.x.back()) return {chart};

  Chart tail = stale_chart(nearly_all);
  tail.title = "The long tail";
  tail.series.push_back(stale_series(tail, "DNS", "stale_share", prediction.departure));
  tail.moments.push_back({"99% moved", nearly_all});
  tail.in_terminal = false;
  return {chart, tail};
}

Table terms_table(const Prediction& prediction) {
  const WorstCase& worst = *prediction.conforming;
  Table table{prediction.unbounded_share > 0 ? "The worst case for conforming clients"
                                             : "The worst case, term by term",
              {"Term", "At most"}};
  for (const WorstCase::Term& term : worst.terms()) {
    table.rows.push_back({std::string(term.name), say_seconds(term.seconds)});
    table.bars.push_back(term.seconds / worst.largest().seconds);
  }
  return table;
}

std::vector<std::string> forecast_notes(const Inquiry& inquiry) {
  const Conditions& conditions = inquiry.conditions;
  std::vector<std::string> notes;
  const bool reuses_connections = std::ranges::any_of(
      conditions.clients, [](const ClientClass& one) { return one.connection_lifetime > 0s; });
  if (conditions.failure == Failure::kRefused && reuses_connections) {
    notes.emplace_back(
        "Connection reuse adds nothing, because a region that refuses resets its connections. "
        "For one that keeps them open, use --failure errors.");
  }
  if (conditions.failure == Failure::kDrain && inquiry.request_rate) {
    notes.emplace_back(
        "A drain loses no requests, so long as the region stays up until it is empty.");
  }
  if (inquiry.anycast) {
    notes.push_back(fmt::format(
        "Anycast keeps the address and moves the route, so no TTL or cache delays it. It is shown "
        "with the same detection, and routers that converge within {}.",
        say_duration(*inquiry.anycast)));
  }
  return notes;
}

std::vector<Fact> forecast_inputs(const Inquiry& inquiry) {
  std::vector<Fact> inputs = inputs_of(inquiry.conditions);
  inputs.push_back({"Caches", say_number(inquiry.cache_entries)});
  if (inquiry.request_rate) inputs.push_back({"Requests/s", say_number(*inquiry.request_rate)});
  return inputs;
}

std::string judgement_verdict(const Judgement& judgement) {
  const auto ttl = judgement.forecast.inquiry.conditions.ttl;
  const std::string aim =
      fmt::format("{} of traffic within {}", say_share(judgement.objective.share),
                  say_duration(judgement.objective.deadline));
  if (!judgement.largest_ttl) {
    return fmt::format("Missed: no TTL moves {}. The limiting term is {}.", aim,
                       judgement.limiting_term);
  }
  const std::string largest =
      judgement.largest_ttl == kLongestTtl
          ? "So would any TTL."
          : fmt::format("The largest TTL that does is {} s.", judgement.largest_ttl->count());
  if (judgement.solved && ttl < kLongestTtl) {
    return fmt::format("The largest TTL that moves {} is {} s.", aim, ttl.count());
  }
  if (judgement.met)
    return fmt::format("Met: a TTL of {} s moves {}. {}", ttl.count(), aim, largest);
  return fmt::format("Missed: a TTL of {} s does not move {}. {} The limiting term is {}.",
                     ttl.count(), aim, largest, judgement.limiting_term);
}

std::string ttl_label(const Forecast& forecast) {
  return fmt::format("TTL {} s", forecast.inquiry.conditions.ttl.count());
}

// On an even scale, all but the largest few of such values would crowd together at zero.
void spread_out(Axis& axis, const std::vector<double>& values) {
  constexpr double kWideRatio = 20;
  const auto [least, most] = std::ranges::minmax(values);
  axis.logarithmic = least > 0 && most / least > kWideRatio;
  if (axis.logarithmic) axis.label += " (log scale)";
}

std::optional<Chart> trade_off_chart(const Sweep& sweep) {
  Chart chart{.title = "Failover time against query load",
              .x_axis = {"Queries a second at the nameservers"},
              .y_axis = {"Mean time to leave", Unit::kSeconds},
              .series = {{"Mean", "mean_s"}},
              .in_terminal = false};
  for (const Forecast& forecast : sweep) {
    const double mean = forecast.prediction.departure.mean();
    if (std::isinf(mean) || std::isinf(forecast.queries_per_second)) continue;
    chart.x.push_back(forecast.queries_per_second);
    chart.series.front().y.push_back(mean);
    chart.point_labels.push_back(ttl_label(forecast));
  }
  if (chart.x.size() < 2) return std::nullopt;
  spread_out(chart.x_axis, chart.x);
  spread_out(chart.y_axis, chart.series.front().y);
  return chart;
}

Table sweep_table(const Sweep& sweep) {
  const Forecast& longest = sweep.back();
  Table table{fmt::format("Each TTL, with {} caches", say_number(longest.inquiry.cache_entries)),
              {"TTL", "Mean", "99% moved", "Worst case", "Queries/s"}};
  const std::optional<Duration> at = longest.inquiry.at;
  if (at) table.headings.push_back("There at " + say_duration(*at));
  if (longest.requests_lost) table.headings.emplace_back("Requests lost");
  for (const Forecast& forecast : sweep) {
    const Departure& departure = forecast.prediction.departure;
    const auto ttl = forecast.inquiry.conditions.ttl.count();

    table.rows.push_back({fmt::format("{} s", ttl), say_seconds(departure.mean()),
                          say_seconds(departure.time_to_move(kNearlyAll)),
                          say_worst(forecast.prediction), say_number(forecast.queries_per_second)});
    if (at) table.rows.back().push_back(say_share(departure.stale_share(to_seconds(*at))));
    if (forecast.requests_lost) table.rows.back().push_back(say_number(*forecast.requests_lost));
  }
  return table;
}

}  // namespace

Report report_on(const Forecast& forecast) {
  Report report{.title = title_for("Failover window", forecast.inquiry.service),
                .verdict = bound_verdict(forecast.prediction),
                .figures = forecast_figures(forecast),
                .charts = forecast_charts(forecast),
                .notes = forecast_notes(forecast.inquiry),
                .inputs = forecast_inputs(forecast.inquiry)};
  if (forecast.prediction.conforming) report.tables.push_back(terms_table(forecast.prediction));
  return report;
}

Report report_on(const Judgement& judgement) {
  Report report = report_on(judgement.forecast);
  report.title = title_for("Failover objective", judgement.forecast.inquiry.service);
  report.verdict = judgement_verdict(judgement);
  report.charts.front().moments.push_back({"deadline", to_seconds(judgement.objective.deadline)});
  for (Chart& chart : report.charts) chart.in_terminal = false;
  return report;
}

Report report_on(const Sweep& sweep) {
  const Forecast& shortest = sweep.front();
  const Forecast& longest = sweep.back();
  Report report{.title = title_for("Choosing the TTL", longest.inquiry.service),
                .notes = forecast_notes(longest.inquiry),
                .inputs = forecast_inputs(longest.inquiry)};
  std::vector<std::string> ttls;
  for (const Forecast& forecast : sweep) {
    ttls.push_back(std::to_string(forecast.inquiry.conditions.ttl.count()));
  }
  report.inputs.front() = {"TTLs", join(ttls, ", ") + " s"};
  report.verdict = fmt::format(
      "From {} to {}, the mean time to leave a failed region goes from {} to {}, and queries a "
      "second from {} to {}.",
      ttl_label(shortest), ttl_label(longest), say_seconds(shortest.prediction.departure.mean()),
      say_seconds(longest.prediction.departure.mean()), say_number(shortest.queries_per_second),
      say_number(longest.queries_per_second));

  Chart curves = stale_chart(horizon(longest));
  for (const Forecast& forecast : sweep) {
    const auto column = fmt::format("stale_share:{}", forecast.inquiry.conditions.ttl.count());
    curves.series.push_back(
        stale_series(curves, ttl_label(forecast), column, forecast.prediction.departure));
  }
  report.charts.push_back(std::move(curves));
  if (auto trade_off = trade_off_chart(sweep)) report.charts.push_back(*std::move(trade_off));
  report.tables.push_back(sweep_table(sweep));
  return report;
}

}  // namespace gslb::ttl
