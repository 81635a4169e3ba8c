#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "server/model/change_set.h"

// What makes a model valid, whichever source it comes from. Model::apply() refuses every error. A
// source may ask first, to add where each value was written and to pass on the warnings.
namespace gslb::model {

// The value to blame, within a service or a pool.
enum class Part : uint8_t {
  kWhole,
  kMinTtl,
  kPool,  // A service's choice of a shared pool.
  kPriority,
  kAllDown,
  kProbe,
  kEndpoints,
  // These are of Problem::endpoint.
  kEndpoint,
  kCname,
  kWeight,
  kProbeAddress,
};

struct Problem {
  Severity severity;
  Part part;
  size_t endpoint;
  std::string message;  // It follows the name of that value.
};

class Reporter {
 public:
  virtual ~Reporter() = default;

  virtual void report(const Problem& problem) = 0;

  // For a message that speaks of a second value, as in "on line 12". Empty if that is not known.
  [[nodiscard]] virtual std::string place_of_endpoint(size_t /*position*/) const { return ""; }
  [[nodiscard]] virtual std::string place_of(const Fence& /*fence*/) const { return ""; }
};

void check_globals(const Globals& globals, Reporter& reporter);
void check_pool(const Pool& pool, const std::vector<Region>& regions, Reporter& reporter);
// Its `pool` must be in place, and is not itself checked.
void check_service(const Service& service, Reporter& reporter);

}  // namespace gslb::model
