#pragma once

#include <span>
#include <string>

#include "server/guards/objection.h"
#include "server/sources/config/source_files.h"
#include "zones/zone_set.h"

// A name that moves takes an edit of two files. If the one that receives it is held back, the other
// must wait too. `files` are those of the new configuration.
namespace gslb::guards {

// For the services that the file with that key has lost. Returns whether it objects.
bool object_to_service_moves(std::span<const std::string> gone, const std::string& key,
                             const config::SourceFiles& files, Objections& objections);

// For names whose records have made way for a service, or for a CNAME to one.
void object_to_zone_moves(const zones::ZoneSet& before, const zones::ZoneSet& after,
                          const config::SourceFiles& files, Objections& objections);

}  // namespace gslb::guards
