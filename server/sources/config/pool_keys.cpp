#include "server/sources/config/pool_keys.h"

#include <algorithm>

#include "server/model/limits.h"
#include "server/sources/config/limits.h"
#include "server/sources/config/probe_keys.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

// "10%", or 0.1.
Result<double> parse_share(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const auto number = parse_double(trim(text.substr(0, text.size() - (is_percent ? 1 : 0))));
  const double share = number.value_or(0) / (is_percent ? 100 : 1);
  if (share > 0 && share <= 1) return share;
  return failure("\"{}\" is not a share such as 10%, above 0% and at most 100%", text);
}

Result<model::Quorum> parse_quorum(std::string_view text) {
  if (const auto share = parse_share(text); share && text.ends_with('%')) {
    return model::Quorum{.share = *share};
  }
  if (const auto count = parse_unsigned(text); count >= 1U && count <= limit::kEndpoints) {
    return model::Quorum{.count = static_cast<uint32_t>(*count)};
  }
  return failure("\"{}\" is not a count such as 2, or a share such as 50%", text);
}

Result<uint16_t> parse_answers(std::string_view text) {
  if (equal_ignoring_case(text, "all")) return model::kAllAnswers;
  if (const auto count = parse_unsigned(text); count >= 1U && count <= limit::kAddresses) {
    return static_cast<uint16_t>(*count);
  }
  return failure("\"{}\" is not all, or a number from 1 to {}", text, limit::kAddresses);
}

Result<Duration> parse_failback(std::string_view text) {
  if (equal_ignoring_case(text, "auto")) return Duration();
  if (equal_ignoring_case(text, "manual")) return model::kManualFailback;
  if (const auto wait = parse_duration(text); wait && *wait <= limit::kFailback) return *wait;
  return failure("\"{}\" is not auto, manual, or a time such as 10m, up to {}", text,
                 format_duration(limit::kFailback));
}

std::array<bool, 2> read_families(const YamlValue& value) {
  std::array<bool, 2> families{};
  for (const YamlValue& item : value.some_items(limit::kShortList)) {
    const auto family = item.choice<Family>({{"ipv4", Family::kIpv4}, {"ipv6", Family::kIpv6}});
    if (family) families[static_cast<size_t>(*family)] = true;
  }
  return families;
}

}  // namespace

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
      geo_(fields["geo"]),
      min_healthy_(fields["min_healthy"]),
      min_healthy_weight_(fields["min_healthy_weight"]),
      split_(fields["split"]),
      answers_(fields["answers"]),
      exclusive_(fields["exclusive"]),
      failback_(fields["failback"]) {
  pool.policy = policy_
                    .choice<model::Policy>({{"nearest", model::Policy::kNearest},
                                            {"failover", model::Policy::kFailover},
                                            {"weighted", model::Policy::kWeighted},
                                            {"latency", model::Policy::kLatency}})
                    .value_or(pool.policy);
  pool.priority = priority_
                      .choice<model::Priority>({{"low", model::Priority::kLow},
                                                {"normal", model::Priority::kNormal},
                                                {"high", model::Priority::kHigh}})
                      .value_or(pool.priority);
  read_all_down();
  read_choice();
  pool.probes = read_probes(probe_, service_name(), draft.credentials);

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

void WrittenPool::read_choice() {
  pool.min_healthy = min_healthy_.parse(parse_quorum).value_or(pool.min_healthy);
  if (const auto share = min_healthy_weight_.parse(parse_share)) {
    pool.min_healthy = {.by_weight = true, .share = *share};
    if (min_healthy_)
      min_healthy_weight_.error("cannot stand beside min_healthy; give one of them");
  }
  pool.split = split_
                   .choice<model::Split>(
                       {{"subnet", model::Split::kSubnet}, {"query", model::Split::kQuery}})
                   .value_or(pool.split);
  pool.answers = answers_.parse(parse_answers).value_or(pool.answers);
  pool.exclusive = exclusive_.boolean().value_or(pool.exclusive);
  pool.failback = failback_.parse(parse_failback).value_or(pool.failback);
}

model::EndpointOptions WrittenPool::read_options(YamlFields& fields) {
  model::EndpointOptions options;
  const YamlValue nested = fields["pool"];
  if (const auto name = nested.parse(model::parse_identifier)) {
    options.pool = *name;
    references.push_back({*name, nested.origin()});
  }
  const YamlValue alias = fields["alias"];
  options.alias = alias.parse(model::parse_host_name).value_or("");
  if (const YamlValue families = fields["families"]) {
    options.families = read_families(families);
    if (!alias) families.error("needs alias beside it");
  }
  options.min_healthy = fields["min_healthy"].parse(parse_quorum).value_or(options.min_healthy);
  options.max_share = fields["max_share"].parse(parse_share).value_or(options.max_share);
  if (const YamlValue probe = fields["probe"]) {
    options.probes = read_own_probes(probe, pool.probes, service_name(), draft_.credentials);
  }
  return options;
}

void WrittenPool::read_endpoint(const YamlValue& value) {
  const size_t errors_before = value.error_count();
  model::Endpoint endpoint;
  {
    YamlFields fields = value.fields();
    endpoint.options = read_options(fields);
    const bool is_pool = static_cast<bool>(fields["pool"]);
    const auto region = draft_.region_named(is_pool ? fields["region"] : fields.required("region"));
    endpoint.region = region.value_or(model::Endpoint::kNoRegion);
    if (region) endpoint.name = draft_.globals.regions[*region].name;
    if (is_pool) endpoint.name = endpoint.options->pool;
    if (auto name = fields["name"].parse(model::parse_identifier)) endpoint.name = *std::move(name);
    const YamlValue addresses = fields["addresses"];
    endpoint.addresses = read_addresses(addresses);

    const auto& [whole, cname, weight, probe_address, max_share] =
        endpoint_values_.emplace_back(EndpointValues{value, fields["cname"], fields["weight"],
                                                     fields["probe_address"], fields["max_share"]});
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
  for (const YamlValue* value :
       {&endpoints_, &policy_, &priority_, &all_down_, &probe_, &geo_, &min_healthy_,
        &min_healthy_weight_, &split_, &answers_, &exclusive_, &failback_}) {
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
      return probe_ ? probe_ : endpoints_;
    case model::Part::kEndpoints:
      return endpoints_;
    case model::Part::kMinHealthy:
      return min_healthy_ ? min_healthy_ : min_healthy_weight_;
    case model::Part::kAnswers:
      return answers_;
    case model::Part::kExclusive:
      return exclusive_;
    case model::Part::kFailback:
      return failback_;
    case model::Part::kMaxShare:
      return endpoint_values_[problem.endpoint].max_share;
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
  const int line = endpoint_values_[position].whole.origin().where.line;
  return line > 0 ? fmt::format("on line {}", line) : "";
}

std::string WrittenPool::place_of(const model::Fence& fence) const {
  if (fence.line == 0) return "";
  const std::string& main_file = draft_.settings.path;
  const bool is_elsewhere = whole_.origin().where.file != main_file &&
                            std::ranges::count(draft_.geo.fences(), &fence) > 0;
  return is_elsewhere ? fmt::format("at {}:{}", main_file, fence.line)
                      : fmt::format("on line {}", fence.line);
}

}  // namespace gslb::config
