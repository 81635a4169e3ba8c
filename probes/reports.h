#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/time.h"
#include "probes/settings.h"

// What passes between the pure core and the prober.
namespace gslb::probes {

// One probe of one destination. Endpoints whose checks are identical share one.
struct Check {
  ProbeSettings probe;
  Destination destination;
};

// Equal for checks that send the same, judge alike and keep the same times, however their settings
// are spelt. So it outlasts a reload.
using CheckId = uint64_t;

CheckId identify(const Check& check);

enum class ProbePurpose : uint8_t { kRoutine, kConfirmFailure, kTryRecovery };

struct ProbeOrder {
  CheckId id;
  std::shared_ptr<const Check> check;
  uint32_t group = 0;  // As in its CheckDefinition.
  ProbePurpose purpose = ProbePurpose::kRoutine;
};

enum class Verdict : uint8_t {
  kPassed,
  kFailed,
  kInconclusive,  // Through our own fault, such as a lack of descriptors or a stalled loop.
};

struct ProbeResult {
  CheckId id = 0;
  Verdict verdict = Verdict::kInconclusive;
  std::string cause;  // Why it did not pass, as in "HTTP 503" or "connection refused".
  Duration latency{};
  std::optional<Duration> retry_after;
  Duration waited{};  // From the order to the start of the probe.
};

struct RequestCounts {
  double errors = 0;
  double requests = 0;
};

struct LoadReport {
  double utilization = 0;  // By the worst signal; finite and not negative.
  std::string binding;     // That signal's field.
  Time observed_at;
  std::optional<RequestCounts> counts;  // Since the report before, where ejection is set up.
  std::string warning;  // Why ejection cannot be judged, when the feed lacks its counters.
};

}  // namespace gslb::probes
