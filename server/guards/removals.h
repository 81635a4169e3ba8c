#pragma once

#include <functional>

#include "server/guards/objection.h"
#include "server/sources/config/configuration.h"
#include "server/store/objects.h"

// Whether a change removes too much. These are pure, but not for the control loop.
namespace gslb::guards {

// A write is measured against all that is served and, if it prunes, against the services that it
// could have pruned.
Objections weigh_write(const query::Catalog& before, const query::Catalog& after,
                       double max_removed,
                       const std::function<bool(const store::ObjectKey&)>& prunes = nullptr);

// A reload is measured against what the files declare, and each file against its own services.
Objections weigh_reload(const config::Configuration& before, const config::Configuration& after);

// Those of `after`, or else of `before`: a file that is cut off may have lost the key itself.
std::optional<config::GuardSettings> guards_over(const config::Configuration& before,
                                                 const config::Configuration& after);

}  // namespace gslb::guards
