#pragma once

#include "probes/settings.h"
#include "server/sources/config/credentials.h"
#include "server/sources/config/yaml_reader.h"

namespace gslb::config {

// A region's `load`.
probes::FeedSettings read_feed(const YamlValue& value, CredentialFiles& files);

}  // namespace gslb::config
