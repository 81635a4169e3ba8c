#include "server/model/validation.h"

#include <cmath>
#include <set>

#include "server/model/limits.h"
#include "server/model/names.h"

namespace gslb::model {

void check_globals(const Globals& globals, Reporter& reporter) {
  const auto require = [&](bool holds, std::string message) {
    if (!holds) reporter.report({Severity::kError, Part::kWhole, 0, std::move(message)});
  };
  require(globals.regions.size() <= limit::kRegions,
          fmt::format("there can be at most {}", limit::kRegions));
  for (const double share : {globals.max_ejected_share, globals.down_share}) {
    require(share >= 0 && share <= 1, "a share must be from 0 to 1");
  }
  std::set<std::string_view> names;
  for (const auto& [name, location, capacity, feed] : globals.regions) {
    const Status named = check_folded(name, parse_identifier);
    require(named.ok(), named ? "" : named.error().message);
    require(names.insert(name).second, name + " is given twice");
    require(std::abs(location.latitude) <= 90 && std::abs(location.longitude) <= 180,
            name + " is not on Earth");
    require(capacity > 0 && std::isfinite(capacity), name + " needs a capacity above 0");
    require(!feed || (feed->interval > 0s && feed->target > 0),
            name + " needs a load interval and target above 0");
  }
}

void check_service(const Service& service, Reporter& reporter) {
  const auto error = [&](Part part, std::string message, size_t endpoint = 0) {
    reporter.report({Severity::kError, part, endpoint, std::move(message)});
  };
  if (const Status named = check_folded(service.name, parse_service_name); !named) {
    error(Part::kWhole, named.error().message);
  }
  if (service.min_ttl < 0s || service.ttl > limit::kTtl) {
    error(Part::kWhole, "a TTL must be from 0s to " + format_duration(limit::kTtl));
  } else if (service.min_ttl > service.ttl) {
    error(Part::kMinTtl, "must be at most ttl, which is " + format_duration(service.ttl));
  }
  const std::vector<Endpoint>& endpoints = service.pool->endpoints;
  for (size_t position = 0; position < endpoints.size(); ++position) {
    if (endpoints[position].cname != service.name) continue;
    if (service.pool_name.empty()) {
      error(Part::kCname, "is the service's own name, so the alias would never end", position);
    } else {
      error(Part::kPool, "has the service's own name as a cname, so the alias would never end");
    }
  }
}

}  // namespace gslb::model
