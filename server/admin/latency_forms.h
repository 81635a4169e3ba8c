#pragma once

#include "geo/latency/report.h"
#include "server/admin/json_writer.h"
#include "server/admin/message.h"
#include "server/admin/metrics_writer.h"
#include "server/admin/server_view.h"

// The latency map's parts of the status and the metrics, and its report.
namespace gslb::admin {

void write_latency(JsonWriter& out, const ServerView& view);
void write_latency(MetricsWriter& out, const ServerView& view);

Reply latency_report_reply(const geo::LatencyReport& report, const model::Model& model);

}  // namespace gslb::admin
