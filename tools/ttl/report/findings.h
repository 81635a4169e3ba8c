#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/ttl/model/comparison.h"
#include "tools/ttl/model/objective.h"
#include "tools/ttl/report/report.h"
#include "tools/ttl/simulation/outcome.h"
#include "tools/ttl/simulation/scenario.h"

// What each command finds, and the two ways to tell it: to people, and as JSON.
namespace gslb::ttl {

// What the user asks of the model.
struct Inquiry {
  std::string service;  // Empty when the settings come from flags alone.
  Conditions conditions;
  double cache_entries = 10'000;
  std::optional<double> request_rate;  // To the failed region.
  std::optional<Duration> anycast;     // Its convergence time.
  std::optional<Duration> at;
};

struct Forecast {
  Inquiry inquiry;
  Prediction prediction;
  double queries_per_second = 0;
  std::optional<double> requests_lost;
  std::optional<Departure> anycast;
};

Forecast forecast(Inquiry inquiry);

struct Judgement {
  Objective objective;
  Forecast forecast;
  bool met = false;                // At the forecast's TTL.
  std::string_view limiting_term;  // If not.
  std::optional<std::chrono::seconds> largest_ttl;
  bool solved = false;  // The TTL is our answer, and not the user's.
};

Judgement check(const Inquiry& inquiry, const Objective& objective);
// The check at the largest TTL that passes it, or else at 1 s.
Judgement solve(const Inquiry& inquiry, const Objective& objective);

// In order of TTL.
using Sweep = std::vector<Forecast>;

struct Run {
  Scenario scenario;
  Outcome outcome;

  // New requests a second at the start, for each service that has clients.
  [[nodiscard]] std::map<model::ServiceId, double> request_rates() const;
};

struct Measurement {
  Inquiry inquiry;
  DrillLog log;
  Comparison comparison;

  [[nodiscard]] double polls_per_second() const {
    return static_cast<double>(log.watches.size()) / to_seconds(log.round);
  }
};

Report report_on(const Forecast& forecast);
Report report_on(const Judgement& judgement);
Report report_on(const Sweep& sweep);
Report report_on(const Run& run);
Report report_on(const Measurement& measurement);

std::string to_json(const Forecast& forecast);
std::string to_json(const Judgement& judgement);
std::string to_json(const Sweep& sweep);
std::string to_json(const Run& run);
std::string to_json(const Measurement& measurement);

}  // namespace gslb::ttl
