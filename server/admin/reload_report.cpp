#include "server/admin/reload_report.h"

namespace gslb::admin {

void ReloadRecord::add(bool applied, const Diagnostics& diagnostics, Time now) {
  ++(applied ? generation : rejected);
  last = {now, applied, generation};
  for (const Diagnostic& entry : diagnostics.entries()) {
    (entry.severity == Severity::kError ? last->errors : last->warnings)
        .push_back(without_severity(entry));
  }
}

store::HistoryEntry history_entry(const ReloadReport& report, const std::string& actor) {
  const std::string_view cause = actor.empty() ? " for a replaced geo database" : "";
  if (report.applied) {
    return store::history_entry(
        report.at, "reload", fmt::format("reloaded as generation {}{}", report.generation, cause),
        actor);
  }
  return store::history_entry(report.at, "reload_rejected",
                              fmt::format("reload{} rejected: {}", cause, report.errors.front()),
                              actor);
}

std::string without_severity(const Diagnostic& diagnostic) {
  return Diagnostic{Severity::kError, diagnostic.where, diagnostic.message}.to_string();
}

}  // namespace gslb::admin
