#pragma once

#include <optional>
#include <string_view>

#include "probes/settings.h"
#include "server/config/credentials.h"
#include "server/config/yaml_reader.h"

namespace gslb {

// A service's `probe`, or nothing when it has none. `service_name` is only the default `host` of a
// probe that sends one. If it is empty too, such a probe names the address that it connects to.
std::optional<ProbeSettings> read_probe(const YamlValue& value, std::string_view service_name,
                                        CredentialFiles& files);

}  // namespace gslb
