#include "zones/zone_set.h"

#include <utility>

namespace gslb::zones {

void ZoneSet::add(std::shared_ptr<const Zone> zone) {
  const size_t position = zones_.size();
  CHECK(by_origin_.edit().insert(zone->origin().wire(), position).is_new);
  origin_sizes_[zone->origin().size()] = true;
  zones_.items_.edit(position) = std::move(zone);
}

void ZoneSet::replace(std::shared_ptr<const Zone> zone) {
  const size_t position = position_of(*zone);
  zones_.items_.edit(position) = std::move(zone);
}

const Zone* ZoneSet::find(NameView name) const noexcept {
  for (;; name = name.parent()) {
    if (origin_sizes_[name.size()]) {
      if (const auto position = by_origin_->find(name.wire())) return zones_[*position].get();
    }
    if (name.is_root()) return nullptr;
  }
}

size_t ZoneSet::position_of(const Zone& zone) const {
  const auto position = by_origin_->find(zone.origin().wire());
  CHECK(position);
  return *position;
}

void report_outside_zones(const SteeredName& steered, Diagnostics& diagnostics) {
  diagnostics.error(
      steered.where,
      fmt::format("the service {} is outside every zone; add its zone under \"zones\"",
                  Name::folded(steered.name).to_string()));
}

ZoneBuilder* ZoneSetBuilder::add_zone(NameView origin, const SourceLocation& where) {
  if (!by_origin_.insert(Name::folded(origin).wire(), zones_.size()).is_new) {
    diagnostics_.error(where, fmt::format("the zone {} is listed twice", origin.to_string()));
    return nullptr;
  }
  return &zones_.emplace_back(origin, where);
}

void ZoneSetBuilder::add_steered(SteeredName steered) {
  const Name folded = Name::folded(steered.name);
  for (NameView name = folded;; name = name.parent()) {
    if (const auto position = by_origin_.find(name.wire())) {
      zones_[*position].add_steered(std::move(steered));
      return;
    }
    if (name.is_root()) break;
  }
  report_outside_zones(steered, diagnostics_);
}

ZoneSet ZoneSetBuilder::finish() {
  ZoneSet set;
  for (ZoneBuilder& builder : zones_) {
    if (auto zone = builder.finish(diagnostics_)) set.add(std::move(zone));
  }
  return set;
}

}  // namespace gslb::zones
