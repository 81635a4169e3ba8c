#pragma once

#include "server/sources/kubernetes/access.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {

// Reads the connection's kubeconfig, in YAML or JSON, and the certificates that it names. The file
// is kubectl's, so keys that are not known are passed over. No error repeats a secret.
Result<kubernetes::Access> read_kubeconfig(const kubernetes::Connection& connection);

}  // namespace gslb::config
