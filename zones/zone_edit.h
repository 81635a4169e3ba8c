#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/diagnostics.h"
#include "zones/zone_builder.h"
#include "zones/zone_set.h"

namespace gslb::zones {

// Replaces all the records of one type at one name.
struct RRsetEdit {
  Name owner;
  RecordType type{};
  uint32_t ttl = 0;
  std::vector<std::vector<uint8_t>> rdatas;  // None deletes the set.
  SourceLocation where;                      // For messages; without it they blame the zone.
};

// Removing what is not there is no error.
struct ZoneEdits {
  std::vector<RRsetEdit> rrsets;  // Of several for one set, the last counts.
  std::vector<Name> unsteered;
  std::vector<SteeredName> steered;  // Added or replaced, after the removals.
};

// The names that may change in a zone before it is packed again.
inline constexpr size_t kMaxOverlayNames = 8192;

// `zones` with all of the edits, each in the deepest zone that holds its name; or nothing, with
// errors reported, if building the result from scratch would fail. Warnings are only of the edited
// names and their ancestors.
//
// The cost follows the edits, unless a zone is packed again. That happens past kMaxOverlayNames,
// and when a cut or a DNAME comes or goes above names that are not edited with it.
std::optional<ZoneSet> edit_zones(const ZoneSet& zones, const ZoneEdits& edits,
                                  Diagnostics& diagnostics);

}  // namespace gslb::zones
