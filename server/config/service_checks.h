#pragma once

#include "server/config/geo_section.h"

namespace gslb {

// A service, and the values to blame for what is wrong with it as a whole.
struct WrittenService {
  Service service;
  WrittenGeoRules geo;
  YamlValue whole;
  YamlValue endpoints;
  YamlValue priority;
  YamlValue all_down;
};

// Checks across the keys of a service, each of which is sound by itself.
void check_service(const WrittenService& written, const Plan& plan);

}  // namespace gslb
