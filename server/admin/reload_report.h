#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "server/store/records.h"

namespace gslb::admin {

struct ReloadReport {
  Time at;
  bool applied = false;
  uint64_t generation = 0;  // The one served afterwards.
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

struct ReloadRecord {
  void add(bool applied, const Diagnostics& diagnostics, Time now);

  uint64_t generation = 1;
  uint64_t rejected = 0;
  std::optional<ReloadReport> last;
};

// Without an actor, it was for a geo database.
store::HistoryEntry history_entry(const ReloadReport& report, const std::string& actor);

// For where the severity is told apart.
std::string without_severity(const Diagnostic& diagnostic);

}  // namespace gslb::admin
