#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/config/credentials.h"
#include "server/config/geo_section.h"
#include "server/config/settings.h"
#include "server/config/yaml_reader.h"

namespace gslb {

// The settings while they are being read, with what later sections need to know of earlier ones.
struct Draft {
  Settings settings;
  Plan plan;
  CredentialFiles credentials;

  std::map<std::string, size_t, std::less<>> zone_ids;  // Positions in Settings::zones.
  bool zones_are_known = false;                         // Every zone's name could be read.
  std::map<std::string, RegionId, std::less<>> region_ids;
  std::vector<YamlValue> region_values;  // By RegionId.
  WrittenGeoRules geo;                   // The global rules.

  // The deepest zone that holds `name`.
  [[nodiscard]] std::optional<size_t> enclosing_zone(std::string_view name) const;
  // The region that `value` names; an error if there is none.
  [[nodiscard]] std::optional<RegionId> region_named(const YamlValue& value) const;
};

// Each reads its keys from the top level of the file. To add a section, write its reader in a file
// of its own and list it in settings.cpp.
void read_server_section(YamlFields& root, Draft& draft);
void read_traffic_section(YamlFields& root, Draft& draft);
void read_operations_section(YamlFields& root, Draft& draft);
void read_zones_section(YamlFields& root, Draft& draft);
void read_regions_section(YamlFields& root, Draft& draft);
void read_geo_section(YamlFields& root, Draft& draft);
void read_services_section(YamlFields& root, Draft& draft);
void read_fleet_section(YamlFields& root, Draft& draft);

// Warns of load settings that do not suit the services, all of which must have been read.
void check_regions(const Draft& draft);

}  // namespace gslb
