#pragma once

#include <string>
#include <vector>

#include "tools/ttl/report/figures.h"
#include "tools/ttl/report/findings.h"

// What several reports say alike.
namespace gslb::ttl {

std::string say_duration(Duration duration);

// "`what` of NAME", if there is one.
std::string title_for(std::string_view what, const std::string& name);

std::vector<Fact> ttl_inputs(std::chrono::seconds ttl, std::chrono::seconds min_ttl);
void add_probe_inputs(std::vector<Fact>& inputs, const probes::ProbeTiming& probe);

// The first is the TTL.
std::vector<Fact> inputs_of(const Conditions& conditions);

// Without series, and with round times up to `end` or a little past it.
Chart stale_chart(double end);

// For anything with a stale_share(time).
template <typename Curve>
Series stale_series(const Chart& chart, std::string name, std::string column, const Curve& curve) {
  Series series{std::move(name), std::move(column)};
  for (const double time : chart.x) series.y.push_back(curve.stale_share(time));
  return series;
}

}  // namespace gslb::ttl
