#include "server/sources/config/pool_keys.h"

#include <algorithm>

#include "server/model/limits.h"
#include "server/sources/config/probe_keys.h"
#include "server/sources/config/values.h"

namespace gslb::config {

WrittenPool::WrittenPool(const YamlValue& whole, YamlFields& fields, std::string name,
                         bool is_shared, Need need, Draft& draft)
    : pool{.name = std::move(name), .is_shared = is_shared},
      draft_(draft),
      whole_(whole),
      endpoints_(need == Need::kEndpoints ? fields.required("endpoints") : fields["endpoints"]),
      policy_(fields["policy"]),
      priority_(fields["priority"]),
      all_down_(fields["all_down"]),
      probe_(fields["probe"]),
      geo_(fields["geo"]) {
  pool.policy = policy_
                    .choice<model::Policy>({{"nearest", model::Policy::kNearest},
                                            {"failover", model::Policy::kFailover},
                                            {"weighted", model::Policy::kWeighted}})
                    .value_or(pool.policy);
  pool.priority = priority_
                      .choice<model::Priority>({{"low", model::Priority::kLow},
                                                {"normal", model::Priority::kNormal},
                                                {"high", model::Priority::kHigh}})
                      .value_or(pool.priority);
  read_all_down();
  pool.probe = read_probe(probe_, is_shared ? "" : pool.name, draft.credentials);

  const std::vector<YamlValue> items = endpoints_.some_items(limit::kEndpoints);
  pool.endpoints.reserve(items.size());
  endpoint_values_.reserve(items.size());
  for (const YamlValue& item : items) read_endpoint(item);
  pool.geo = read_pool_geo(geo_, pool, draft);
}

void WrittenPool::read_all_down() {
  if (all_down_.is_map()) {
    pool.all_down = model::AllDown::kFallback;
    pool.fallback = read_addresses(all_down_.fields().required("addresses"));
    return;
  }
  const auto parse_word = [](std::string_view text) -> Result<model::AllDown> {
    if (equal_ignoring_case(text, "open")) return model::AllDown::kOpen;
    if (equal_ignoring_case(text, "servfail")) return model::AllDown::kServfail;
    return failure("\"{}\" is not open, servfail or {{addresses: [...]}}", text);
  };
  pool.all_down = all_down_.parse(parse_word).value_or(pool.all_down);
}

void WrittenPool::read_endpoint(const YamlValue& value) {
  const size_t errors_before = value.error_count();
  model::Endpoint endpoint;
  {
    YamlFields fields = value.fields();
    if (const auto region = draft_.region_named(fields.required("region"))) {
      endpoint.region = *region;
      endpoint.name = draft_.globals.regions[*region].name;
    }
    if (auto name = fields["name"].parse(model::parse_identifier)) endpoint.name = *std::move(name);
    const YamlValue addresses = fields["addresses"];
    endpoint.addresses = read_addresses(addresses);

    const auto& [whole, cname, weight, probe_address] = endpoint_values_.emplace_back(
        EndpointValues{value, fields["cname"], fields["weight"], fields["probe_address"]});
    endpoint.cname = cname.parse(model::parse_host_name).value_or("");
    if (addresses && cname) cname.error("cannot stand beside addresses; give one or the other");
    endpoint.weight = weight.integer(0, limit::kWeight).value_or(endpoint.weight);
    if (const auto destination = probe_address.parse(parse_destination)) {
      auto& shared = draft_.probe_addresses[{destination->host, destination->port}];
      if (!shared) shared = std::make_shared<probes::Destination>(*destination);
      endpoint.probe_address = shared;
    }
  }
  if (value.error_count() == errors_before) {
    pool.endpoints.push_back(std::move(endpoint));
  } else {
    endpoint_values_.pop_back();
  }
}

void WrittenPool::check(bool all_sound) {
  all_sound_ = all_sound;
  model::check_pool(pool, draft_.globals.regions, *this);
}

void WrittenPool::refuse_all(std::string_view message) const {
  for (const YamlValue* value : {&endpoints_, &policy_, &priority_, &all_down_, &probe_, &geo_}) {
    if (*value) value->error(message);
  }
}

void WrittenPool::report(const model::Problem& problem) {
  if (!all_sound_ && problem.part != model::Part::kEndpoint && problem.part != model::Part::kCname)
    return;
  if (problem.severity == Severity::kError) {
    value_of(problem).error(problem.message);
  } else {
    value_of(problem).warning(problem.message);
  }
}

const YamlValue& WrittenPool::value_of(const model::Problem& problem) const {
  switch (problem.part) {
    case model::Part::kPriority:
      return priority_;
    case model::Part::kAllDown:
      return all_down_;
    case model::Part::kProbe:
      return probe_;
    case model::Part::kEndpoints:
      return endpoints_;
    case model::Part::kEndpoint:
      return endpoint_values_[problem.endpoint].whole;
    case model::Part::kCname:
      return endpoint_values_[problem.endpoint].cname;
    case model::Part::kWeight:
      return endpoint_values_[problem.endpoint].weight;
    case model::Part::kProbeAddress:
      return endpoint_values_[problem.endpoint].probe_address;
    default:
      return whole_;
  }
}

std::string WrittenPool::place_of_endpoint(size_t position) const {
  return fmt::format("on line {}", endpoint_values_[position].whole.origin().where.line);
}

std::string WrittenPool::place_of(const model::Fence& fence) const {
  const std::string& main_file = draft_.settings.path;
  const bool is_elsewhere = whole_.origin().where.file != main_file &&
                            std::ranges::count(draft_.geo.fences(), &fence) > 0;
  return is_elsewhere ? fmt::format("at {}:{}", main_file, fence.line)
                      : fmt::format("on line {}", fence.line);
}

}  // namespace gslb::config
