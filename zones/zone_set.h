#pragma once

#include <bitset>
#include <deque>
#include <memory>
#include <vector>

#include "base/diagnostics.h"
#include "zones/name.h"
#include "zones/name_index.h"
#include "zones/zone.h"
#include "zones/zone_builder.h"

namespace gslb {

// All the zones of a server. They may be nested. Copies share the zones.
class ZoneSet {
 public:
  // No zone with its origin may be present.
  void add(std::shared_ptr<const Zone> zone);

  // The deepest zone that a folded name is within, or null.
  [[nodiscard]] const Zone* find(NameView name) const noexcept;
  // In the order of adding.
  [[nodiscard]] const std::vector<std::shared_ptr<const Zone>>& all() const { return zones_; }

 private:
  std::vector<std::shared_ptr<const Zone>> zones_;
  NameIndex by_origin_;
  std::bitset<kMaxNameSize + 1> origin_sizes_;  // Spares most suffixes a lookup.
};

// Add every zone and fill it, then add the steered names, then finish.
class ZoneSetBuilder {
 public:
  explicit ZoneSetBuilder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // Null, with an error reported, when the zone was added before. The pointer stays valid.
  ZoneBuilder* add_zone(NameView origin, const SourceLocation& where);
  // Goes to the deepest zone that holds the name; it is an error if none does.
  void add_steered(SteeredName steered);

  // Zones with errors are left out.
  ZoneSet finish();

 private:
  Diagnostics& diagnostics_;
  std::deque<ZoneBuilder> zones_;
  NameIndex by_origin_;
};

}  // namespace gslb
