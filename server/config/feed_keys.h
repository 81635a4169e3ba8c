#pragma once

#include "probes/settings.h"
#include "server/config/credentials.h"
#include "server/config/yaml_reader.h"

namespace gslb {

// A region's `load`.
FeedSettings read_feed(const YamlValue& value, CredentialFiles& files);

}  // namespace gslb
