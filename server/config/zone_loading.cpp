#include "server/config/zone_loading.h"

#include "server/config/values.h"
#include "zones/file/zone_file.h"
#include "zones/generated_zone.h"
#include "zones/rdata.h"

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

// Without the delegation, a parent would deny the names between itself and its child (RFC 8020).
void delegate(const ZoneSettings& child, ZoneBuilder& parent) {
  constexpr uint32_t kTtl = 3600;
  const Name cut = wire_name(child.name);
  for (const Nameserver& server : child.nameservers) {
    parent.add({cut, RecordType::kNs, kTtl, server.name.wire()});
    for (const IpAddress& glue : server.addresses) {
      parent.add({server.name, address_type(glue.family()), kTtl, glue.bytes()});
    }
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
    delegate(zone, *builders[*zone.parent]);
  }
  const std::vector<Service>& services = settings.plan->services;
  for (ServiceId id = 0; id < services.size(); ++id) {
    set.add_steered(steered_name(services[id], id, settings.service_origins[id].where));
  }
  return set.finish();
}

}  // namespace gslb
