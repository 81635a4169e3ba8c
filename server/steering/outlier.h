#pragma once

#include "base/time.h"
#include "probes/reports.h"
#include "probes/settings.h"

namespace gslb::steering {

// A region's record of failing real requests. A plain value, kept across reloads and restarts.
struct Outlier {
  probes::RequestCounts unjudged;  // Too few so far to say anything.
  double error_ratio = 0;          // At the latest judgement.
  int bad_reports = 0;
  int ejections = 0;  // Recent ones; each doubles the next.
  bool ejected = false;
  Time until;  // When the latest ejection ends or ended.

  // Returns whether the region now deserves to be ejected.
  bool observe(probes::RequestCounts counts, const probes::EjectionSettings& settings);
  void eject(Time now, const probes::EjectionSettings& settings);
};

}  // namespace gslb::steering
