#pragma once

#include <optional>
#include <string_view>

#include "probes/settings.h"
#include "server/sources/config/credentials.h"
#include "server/sources/config/yaml_reader.h"

namespace gslb::config {

// A service's `probe`, or nothing when it has none. `service_name` is only the default `host` of a
// probe that sends one. If it is empty too, such a probe names the address that it connects to.
std::optional<probes::ProbeSettings> read_probe(const YamlValue& value,
                                                std::string_view service_name,
                                                CredentialFiles& files);

}  // namespace gslb::config
