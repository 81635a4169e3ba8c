#include "tools/ctl/endpoint_owners.h"

#include <set>

#include "base/text.h"

namespace gslb::ctl {

std::string pool_of(const Json& subject) {
  return subject.contains("pool") ? text_at(subject, "pool") : "";
}

std::vector<EndpointOwner> owners_in(const Json& status) {
  std::vector<EndpointOwner> owners;
  std::set<std::string> dead_pools;
  if (const auto pools = status.find("pools"); pools != status.end()) {
    for (const Json& pool : *pools) {
      const std::string name = text_at(pool, "name");
      owners.push_back({fmt::format("pool {} ({})", name, counted(pool.at("services"), "service")),
                        &pool.at("endpoints"), pool.at("all_down") == true});
      if (owners.back().all_down) dead_pools.insert(name);
    }
  }
  for (const Json& service : status.at("services")) {
    const std::string pool = pool_of(service);
    owners.push_back({text_at(service, "name"),
                      &service.at(pool.empty() ? "endpoints" : "drained_endpoints"),
                      service.at("all_down") == true && !dead_pools.contains(pool), pool.empty()});
  }
  return owners;
}

}  // namespace gslb::ctl
