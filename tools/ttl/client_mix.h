#pragma once

#include <optional>
#include <string>

#include "server/sources/config/yaml_reader.h"
#include "tools/ttl/model/clients.h"

namespace gslb::ttl {

// Of every duration that the user gives.
inline constexpr Duration kLongestTime = 30 * 24h;

// The name of a preset, or a map of classes by name.
ClientMix read_client_mix(const config::YamlValue& value);

// A file that has such a value under `clients`.
std::optional<ClientMix> read_client_mix_file(const std::string& path, Diagnostics& diagnostics);

// Refuses a `version` that this release cannot read. A file without one is of the first.
void read_format_version(config::YamlFields& root);

}  // namespace gslb::ttl
