#pragma once

#include "tools/ctl/session.h"

// The Kubernetes clusters in a server's status. One of an earlier release has none.
namespace gslb::ctl {

void print_cluster_alarms(const Json& status, Screen& screen);
void print_clusters(const Json& status, bool list_all, Screen& screen);

}  // namespace gslb::ctl
