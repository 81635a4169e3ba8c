#pragma once

#include <string>
#include <vector>

#include "probes/settings.h"

namespace gslb {

struct EtcdSettings {
  std::vector<std::string> endpoints;  // As in "https://10.0.0.1:2379"; never empty.
  TlsSettings tls;
  std::string prefix = "/gslbd/";  // Ends with a slash.

  bool operator==(const EtcdSettings&) const = default;
};

struct FleetSettings {
  std::string node;
  EtcdSettings etcd;

  bool operator==(const FleetSettings&) const = default;
};

}  // namespace gslb
