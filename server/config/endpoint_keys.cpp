#include "server/config/endpoint_keys.h"

#include <algorithm>

#include "server/config/limits.h"
#include "server/config/values.h"

namespace gslb {
namespace {

constexpr int64_t kHeaviestWeight = 1'000'000;

struct WrittenEndpoint {
  Endpoint endpoint;
  YamlValue weight;
};

WrittenEndpoint read_endpoint(const YamlValue& value, const Service& service, const Draft& draft) {
  YamlFields fields = value.fields();
  Endpoint endpoint;
  if (const auto region = draft.region_named(fields.required("region"))) {
    endpoint.region = *region;
    endpoint.name = draft.plan.regions[*region].name;
  }
  endpoint.name = fields["name"].parse(parse_identifier).value_or(endpoint.name);

  const YamlValue addresses = fields["addresses"];
  const YamlValue cname = fields["cname"];
  endpoint.addresses = read_addresses(addresses);
  endpoint.cname = cname.parse(parse_host_name).value_or("");
  if (addresses && cname) cname.error("cannot stand beside addresses; give one or the other");
  if (!endpoint.cname.empty() && endpoint.cname == service.name) {
    cname.error("is the service's own name, so the alias would never end");
  }

  const YamlValue probe_address = fields["probe_address"];
  endpoint.probe_address = probe_address.parse(parse_destination);
  if (!service.probe) probe_address.has_no_effect("since the service has no probe");

  const YamlValue weight = fields["weight"];
  endpoint.weight = weight.integer(0, kHeaviestWeight).value_or(endpoint.weight);
  return {std::move(endpoint), weight};
}

// Admits the endpoints of one service that agree with those before them.
class EndpointRoll {
 public:
  Status admit(const Endpoint& endpoint, int line, const Plan& plan) {
    if (endpoint.addresses.empty() && endpoint.cname.empty()) {
      return failure("needs addresses or a cname");
    }
    if (lines_.empty()) of_aliases_ = !endpoint.cname.empty();
    if (of_aliases_ == endpoint.cname.empty()) {
      return failure(
          "a service's endpoints must all have addresses, or all a cname: resolvers "
          "would serve one region's CNAME to the clients of every other");
    }
    const auto [first, added] = lines_.emplace(std::pair(endpoint.region, endpoint.name), line);
    if (added) return {};
    return failure("{} already has an endpoint called \"{}\", on line {}; give each its own name",
                   plan.regions[endpoint.region].name, endpoint.name, first->second);
  }

 private:
  std::map<std::pair<RegionId, std::string>, int> lines_;
  bool of_aliases_ = false;
};

void check_weights(const std::vector<WrittenEndpoint>& endpoints, Policy policy,
                   const YamlValue& list) {
  std::map<RegionId, int> per_region;
  for (const WrittenEndpoint& each : endpoints) ++per_region[each.endpoint.region];
  for (const auto& [endpoint, weight] : endpoints) {
    if (endpoint.weight <= 1) continue;
    if (policy == Policy::kFailover) {
      weight.has_no_effect("under policy failover, which takes endpoints in the order listed");
    } else if (policy == Policy::kNearest && per_region[endpoint.region] == 1) {
      weight.has_no_effect(
          "on a region's only endpoint; to share between regions, use policy: "
          "weighted");
    }
  }
  const auto is_standby = [](const WrittenEndpoint& each) { return each.endpoint.weight == 0; };
  if (!endpoints.empty() && std::ranges::all_of(endpoints, is_standby)) {
    list.warning("every weight is 0, so none is a standby and all count equally");
  }
}

}  // namespace

std::vector<Endpoint> read_endpoints(const YamlValue& value, const Service& service,
                                     const Draft& draft) {
  const std::vector<YamlValue> items = value.some_items(limit::kEndpoints);
  std::vector<WrittenEndpoint> written;
  EndpointRoll roll;
  for (const YamlValue& item : items) {
    const size_t errors_before = item.error_count();
    WrittenEndpoint next = read_endpoint(item, service, draft);
    if (item.error_count() != errors_before) continue;
    if (const Status status = roll.admit(next.endpoint, item.origin().where.line, draft.plan)) {
      written.push_back(std::move(next));
    } else {
      item.error(status.error().message);
    }
  }
  if (written.size() == items.size()) check_weights(written, service.policy, value);

  std::vector<Endpoint> endpoints;
  endpoints.reserve(written.size());
  for (WrittenEndpoint& each : written) endpoints.push_back(std::move(each.endpoint));
  return endpoints;
}

}  // namespace gslb
