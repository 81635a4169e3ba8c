#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/model/difference.h"
#include "server/steering/notice.h"

namespace gslb::ttl {

// One value for each of Outcome::seconds: the mean over the period around it.
using Samples = std::vector<double>;

struct RegionOutcome {
  Samples traffic;      // New requests a second that are sent to it.
  Samples utilization;  // The attempts that are sent to it over its capacity, even if it is down.
  Samples admit;        // The load controller's fraction.
  std::map<model::ServiceId, Samples> traffic_by_service;
  std::optional<Duration> collapsed_at;
};

struct TimedNotice {
  Duration at;
  steering::Notice notice;
};

struct Outcome {
  Duration period{};
  std::vector<double> seconds;

  // Each is a rate a second.
  Samples demand;
  Samples attempts;
  Samples goodput;

  double requests = 0;
  double requests_lost = 0;
  std::vector<RegionOutcome> regions;  // By RegionId.
  std::vector<TimedNotice> notices;    // What gslbd would have logged.
};

// Goodput at this share of demand or more is normal service.
inline constexpr double kRecoveredGoodput = 0.99;

// From the first shortfall of goodput to the end of the last. Nothing if it lasts to the end.
std::optional<Duration> time_to_recover(const Outcome& outcome);

// The most attempts for each new request.
double peak_amplification(const Outcome& outcome);

}  // namespace gslb::ttl
