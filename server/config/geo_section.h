#pragma once

#include <array>
#include <string>
#include <vector>

#include "server/config/yaml_reader.h"
#include "server/steering/plan.h"

namespace gslb {

struct Draft;

// What a strict rule allows.
struct Confinement {
  std::vector<RegionId> regions;  // Sorted.
  std::string clients;            // The rule's key, such as "DE".
  int line = 0;
};

struct WrittenGeoRules {
  GeoRules rules;
  // For networks, countries and continents. Rules that allow the same regions have one entry.
  std::array<std::vector<Confinement>, 3> confinements;
};

// A service's `geo`, laid over the global rules. Its policy and endpoints must have been read.
WrittenGeoRules read_service_geo(const YamlValue& value, const Service& service,
                                 const Draft& draft);

}  // namespace gslb
