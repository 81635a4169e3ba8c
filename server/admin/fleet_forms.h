#pragma once

#include "server/admin/json_writer.h"
#include "server/admin/metrics_writer.h"
#include "server/admin/server_view.h"

// The fleet's part of the status and of the metrics: null and nothing for a server that has none.
namespace gslb::admin {

void write_fleet(JsonWriter& out, const ServerView& view);
void write_fleet(MetricsWriter& out, const ServerView& view);

}  // namespace gslb::admin
