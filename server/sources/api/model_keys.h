#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "server/model/service.h"

// The keys that would declare an object of the model, less those that have their defaults. The text
// of the files is not kept, so this is how their objects are shown.
namespace gslb::api {

// What an object was read among.
struct Surroundings {
  const std::vector<model::Region>& regions;
  const model::GeoRules& global_rules;
};

// These have no secrets.
nlohmann::json keys_of(const model::Pool& pool, const Surroundings& surroundings);
nlohmann::json keys_of(const model::Service& service, const Surroundings& surroundings);

// Hides the values of the probes' headers, and the queries of their paths.
void withhold_secrets(nlohmann::json& keys);
// Whether it was read from keys that had been through that.
bool has_withheld_secret(const probes::ProbeSettings& probe);

}  // namespace gslb::api
