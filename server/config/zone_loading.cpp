#include "server/config/zone_loading.h"

#include "server/config/key_loading.h"
#include "server/config/values.h"
#include "zones/file/zone_file.h"
#include "zones/generated_zone.h"

namespace gslb {
namespace {

void fill_zone(const ZoneSettings& zone, ZoneBuilder& builder, std::vector<TargetChecks>& targets,
               Diagnostics& diagnostics) {
  if (!zone.file.empty()) {
    targets.push_back(read_zone_file(zone.file, wire_name(zone.name), builder, diagnostics));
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
  std::vector<TargetChecks> targets;
  KeyLoader key_loader(wall_now(), diagnostics);
  std::vector<std::shared_ptr<KeySchedule>> keys;
  for (const ZoneSettings& zone : settings.zones) {
    builders.push_back(set.add_zone(wire_name(zone.name), zone.origin.where));
    CHECK(builders.back() != nullptr);
    builders.back()->sign_with(keys.emplace_back(key_loader.load(zone)));
    fill_zone(zone, *builders.back(), targets, diagnostics);
  }
  for (size_t id = 0; id < settings.zones.size(); ++id) {
    const ZoneSettings& zone = settings.zones[id];
    if (!zone.parent || !settings.zones[*zone.parent].file.empty()) continue;
    // Without the delegation, a parent would deny the names between it and its child (RFC 8020).
    add_nameservers(*builders[*zone.parent], wire_name(zone.name), zone.nameservers);
    if (keys[id] && keys[*zone.parent] && !zone.nameservers.empty())
      add_ds_records(*builders[*zone.parent], *keys[id]);
  }
  for (const Service& service : settings.model->services) {
    set.add_steered(steered_name(service, settings.service_origins[service.id].where));
  }
  ZoneSet zones = set.finish();
  for (size_t id = 0; id < settings.zones.size(); ++id) {
    const Zone* zone = zones.find(wire_name(settings.zones[id].name));
    if (keys[id] && zone != nullptr)
      keys[id]->set_longest_ttl(longest_ttl_in(*zone, *settings.model));
  }
  for (const TargetChecks& checks : targets) checks.run(zones, diagnostics);
  check_signed_nesting(settings, zones, diagnostics);
  return zones;
}

}  // namespace gslb
