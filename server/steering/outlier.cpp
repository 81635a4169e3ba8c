#include "server/steering/outlier.h"

#include <algorithm>
#include <cmath>

namespace gslb::steering {

bool Outlier::observe(probes::RequestCounts counts, const probes::EjectionSettings& settings) {
  if (ejected) return false;
  unjudged.errors += counts.errors;
  unjudged.requests += counts.requests;
  if (unjudged.requests < std::max(settings.min_requests, 1.0)) return false;

  error_ratio = unjudged.errors / unjudged.requests;
  unjudged = {};
  bad_reports = error_ratio >= settings.threshold ? bad_reports + 1 : 0;
  return bad_reports >= settings.consecutive;
}

void Outlier::eject(Time now, const probes::EjectionSettings& settings) {
  if (now - until > settings.max_duration) ejections = 0;
  const double doubled = std::ldexp(to_seconds(settings.duration), ejections++);
  until = now + from_seconds(std::min(doubled, to_seconds(settings.max_duration)));
  ejected = true;
  bad_reports = 0;
}

}  // namespace gslb::steering
