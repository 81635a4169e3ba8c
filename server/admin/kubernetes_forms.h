#pragma once

#include "server/admin/json_writer.h"
#include "server/admin/metrics_writer.h"
#include "server/admin/server_view.h"

// The Kubernetes clusters' parts of the status and the metrics.
namespace gslb::admin {

void write_clusters(JsonWriter& out, const ServerView& view);
void write_clusters(MetricsWriter& out, const ServerView& view);

}  // namespace gslb::admin
