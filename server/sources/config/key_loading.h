#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/diagnostics.h"
#include "server/sources/config/settings.h"
#include "zones/dnssec/key_schedule.h"
#include "zones/zone_set.h"

namespace gslb::config {

// Reads the keys of signed zones. It lists each folder once, however many zones share it.
class KeyLoader {
 public:
  KeyLoader(Time now, Diagnostics& diagnostics) : now_(now), diagnostics_(diagnostics) {}

  // Null if the zone is not signed, or after an error.
  std::shared_ptr<zones::KeySchedule> load(const ZoneSettings& zone);

 private:
  Time now_;
  Diagnostics& diagnostics_;
  std::map<std::string, Result<zones::KeyFolder>> folders_;
};

// Of all its records, steered or not.
Duration longest_ttl_in(const zones::Zone& zone, const model::Model& model);

// Adds the child's DS records: of every key that it will publish, so that they hold throughout.
void add_ds_records(zones::ZoneBuilder& parent, const zones::KeySchedule& child);

// Reports each zone that a signed zone around it does not delegate, and so proves not to exist.
void check_signed_nesting(const Settings& settings, const zones::ZoneSet& zones,
                          Diagnostics& diagnostics);

// Warns of each zone that validators who knew it as it was would now find bogus.
void warn_of_broken_trust(const Settings& settings, const zones::ZoneSet& zones,
                          const zones::ZoneSet& before, Time now, Diagnostics& diagnostics);

}  // namespace gslb::config
