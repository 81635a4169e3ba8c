#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/sources/config/credentials.h"
#include "server/sources/config/file_reader.h"
#include "server/sources/config/geo_section.h"
#include "server/sources/config/settings.h"
#include "server/sources/config/yaml_reader.h"

namespace gslb::config {

// The settings while they are being read, with what later sections need to know of earlier ones.
struct Draft {
  Settings settings;
  model::Globals globals;
  CredentialFiles credentials;
  // For what is not about the main file's own values, and how many errors it began with.
  Diagnostics& diagnostics;
  size_t errors_before = diagnostics.error_count();
  bool is_last_good = false;  // There is nothing else to start from.

  std::map<std::string, size_t, std::less<>> zone_ids;  // Positions in Settings::zones.
  bool zones_are_known = false;                         // Every zone's name could be read.
  std::map<std::string, geo::RegionId, std::less<>> region_ids;
  std::vector<YamlValue> region_values;  // By RegionId.
  model::GeoRules geo;                   // The global rules.
  std::optional<YamlValue> fleet_value;
  std::map<std::pair<std::string, uint16_t>, std::shared_ptr<probes::Destination>> probe_addresses;

  [[nodiscard]] bool is_sound(const YamlValue& root) const {
    return root.error_count() == 0 && diagnostics.error_count() == errors_before;
  }
  // The deepest zone that holds `name`.
  [[nodiscard]] std::optional<size_t> enclosing_zone(std::string_view name) const;
  // The region that `value` names; an error if there is none.
  [[nodiscard]] std::optional<geo::RegionId> region_named(const YamlValue& value) const;
  // Likewise one of `tsig_keys`, or null.
  [[nodiscard]] zones::SharedTsigKey tsig_key_named(const YamlValue& value) const;
};

// Each reads its keys from the top level of the file. To add a section, write its reader in a file
// of its own and list it in settings.cpp.
void read_server_section(YamlFields& root, Draft& draft);
void read_traffic_section(YamlFields& root, Draft& draft);
void read_operations_section(YamlFields& root, Draft& draft);
void read_notify_section(YamlFields& root, Draft& draft);
void read_tsig_section(YamlFields& root, Draft& draft);
void read_zones_section(YamlFields& root, Draft& draft);
void read_regions_section(YamlFields& root, Draft& draft);
void read_geo_section(YamlFields& root, Draft& draft);
void read_fleet_section(YamlFields& root, Draft& draft);
void read_latency_section(YamlFields& root, Draft& draft);
void read_aliases_section(YamlFields& root, Draft& draft);
void read_api_section(YamlFields& root, Draft& draft);
void read_guards_section(YamlFields& root, Draft& draft);
void read_kubernetes_section(YamlFields& root, Draft& draft);

// The `updates` of a zone whose other keys have been read.
std::vector<UpdateGrant> read_update_grants(const YamlValue& value, const ZoneSettings& zone,
                                            const Draft& draft);

// After those: `pools`, `services` and `include`, from which it makes the next model.
void read_services_section(const YamlValue& root, YamlFields& fields, Draft& draft,
                           FileReader& files);

// Of settings that do not suit that model.
void check_regions(const Draft& draft);
void check_fleet(const Draft& draft);
void check_latency(const Draft& draft);

}  // namespace gslb::config
