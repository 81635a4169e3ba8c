#pragma once

#include "server/guards/last_good.h"
#include "server/guards/objection.h"
#include "server/sources/config/configuration.h"
#include "server/sources/config/inputs.h"

namespace gslb::guards {

struct StartOptions {
  // From a process that goes on serving if this one does not, and so is better than any copy.
  bool is_taking_over = false;
  bool force = false;
};

struct FirstLoad {
  std::optional<config::Configuration> configuration;
  Diagnostics diagnostics;  // Errors of the files on disk may come with a last good configuration.
  std::vector<std::string> overridden;  // The objections that were forced.
  bool has_copy = false;
  Refusals refusals;      // Those of the copy.
  config::Inputs inputs;  // Of the files on disk.
};

// What to start with. The files are judged as in a reload of the last good configuration, if there
// is one, and it is served in their place if they would be rejected. Nothing is written.
FirstLoad load_first(const std::string& path, StartOptions options = {});

// What a start would object to in `loaded`.
Objections foresee_objections(const config::Configuration& loaded);

}  // namespace gslb::guards
