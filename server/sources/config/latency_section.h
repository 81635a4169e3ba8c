#pragma once

#include <memory>
#include <string>

#include "base/diagnostics.h"
#include "geo/latency/map.h"
#include "server/model/model.h"

namespace gslb::config {

// The regions that a map or a sample may name, by RegionId.
std::vector<std::string> latency_regions(const model::Model& model);

// These block, and give null after an error. `name` stands for the text in messages.
std::shared_ptr<const geo::LatencyMap> read_latency_map(const std::string& path,
                                                        const model::Model& model,
                                                        Diagnostics& diagnostics);
std::shared_ptr<const geo::LatencyMap> latency_map_in(std::string_view text,
                                                      const std::string& name,
                                                      const model::Model& model,
                                                      Diagnostics& diagnostics);

}  // namespace gslb::config
