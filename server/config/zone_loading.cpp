#include "server/config/zone_loading.h"

#include "server/config/values.h"
#include "zones/file/zone_file.h"
#include "zones/generated_zone.h"

namespace gslb {
namespace {

void fill_zone(const ZoneSettings& zone, ZoneBuilder& builder, Diagnostics& diagnostics) {
  if (!zone.file.empty()) {
    read_zone_file(zone.file, wire_name(zone.name), builder, diagnostics);
  } else if (!zone.nameservers.empty()) {
    add_generated_records(builder, zone.nameservers);
  } else {
    builder.mark_incomplete();
  }
}

}  // namespace

ZoneSet load_zones(const Settings& settings, Diagnostics& diagnostics) {
  ZoneSetBuilder set(diagnostics);
  std::vector<ZoneBuilder*> builders;
  for (const ZoneSettings& zone : settings.zones) {
    builders.push_back(set.add_zone(wire_name(zone.name), zone.origin.where));
    CHECK(builders.back() != nullptr);
    fill_zone(zone, *builders.back(), diagnostics);
  }
  for (const ZoneSettings& zone : settings.zones) {
    if (!zone.parent || !settings.zones[*zone.parent].file.empty()) continue;
    // Without the delegation, a parent would deny the names between it and its child (RFC 8020).
    add_nameservers(*builders[*zone.parent], wire_name(zone.name), zone.nameservers);
  }
  const std::vector<Service>& services = settings.plan->services;
  for (ServiceId id = 0; id < services.size(); ++id) {
    set.add_steered(steered_name(services[id], id, settings.service_origins[id].where));
  }
  return set.finish();
}

}  // namespace gslb
