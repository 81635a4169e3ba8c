#include "server/sources/config/api_section.h"

#include <algorithm>

#include "server/sources/config/limits.h"
#include "server/sources/config/sections.h"

namespace gslb::config {
namespace {

Status check_target(const ApiTargets& targets, const IpAddress& address) {
  const auto holds = [&](const Prefix& network) { return network.contains(address.unmapped()); };
  if (std::ranges::any_of(targets.networks, holds)) return {};
  return failure("{} is outside api.targets.networks, so it may not be probed",
                 address.to_string());
}

Status check_target(const ApiTargets& targets, const std::string& host) {
  if (const auto address = IpAddress::parse(host)) return check_target(targets, *address);
  const auto matches = [&](const model::NamePattern& pattern) { return pattern.matches(host); };
  if (std::ranges::any_of(targets.hosts, matches)) return {};
  return failure("{} is not among api.targets.hosts, so it may not be looked up", host);
}

}  // namespace

Status ApiTargets::check(const model::Endpoint& endpoint, const model::Probes& probes) const {
  if (!is_limited) return {};
  if (const std::string& alias = endpoint.options->alias; !alias.empty()) {
    if (Status allowed = check_target(*this, alias); !allowed) return allowed;
  }
  const auto is_sent = [](const probes::ProbeSettings& probe) {
    return probe.request.type != probes::ProbeType::kPush;
  };
  if (std::ranges::none_of(probes, is_sent)) return {};
  if (endpoint.probe_address) return check_target(*this, endpoint.probe_address->host);
  if (!endpoint.cname.empty()) return check_target(*this, endpoint.cname);
  for (const IpAddress& address : endpoint.addresses) {
    if (Status allowed = check_target(*this, address); !allowed) return allowed;
  }
  return {};
}

bool ApiTargets::operator==(const ApiTargets& other) const {
  const auto text = &model::NamePattern::text;
  return is_limited == other.is_limited && networks == other.networks &&
         std::ranges::equal(hosts, other.hosts, {}, text, text);
}

void read_api_section(YamlFields& root, Draft& draft) {
  const YamlValue section = root["api"];
  YamlFields api = section.fields();
  const YamlValue value = api["targets"];
  YamlFields fields = value.fields();
  ApiTargets& targets = draft.settings.api_targets;
  targets.is_limited = static_cast<bool>(value);
  for (const YamlValue& item : fields["networks"].items(limit::kApiTargets)) {
    if (const auto network = item.parse(Prefix::parse)) targets.networks.push_back(*network);
  }
  for (const YamlValue& item : fields["hosts"].items(limit::kApiTargets)) {
    if (auto host = item.parse(model::NamePattern::parse))
      targets.hosts.push_back(*std::move(host));
  }
}

std::shared_ptr<const model::Model> withdraw_if_moved(std::shared_ptr<const model::Model> model,
                                                      const model::ChangeSet& changes,
                                                      const std::string& source) {
  if (!changes.globals || model::keeps_region_ids(model->regions, changes.globals->regions)) {
    return model;
  }
  model::ChangeSet removals{.source = source};
  for (const model::Service& service : model->services) {
    if (service.source == source) removals.removed_services.push_back(service.name);
  }
  for (const model::Pool& pool : model->pools) {
    if (pool.is_shared && pool.source == source) removals.removed_pools.push_back(pool.name);
  }
  return removals.empty() ? model : *model->apply(std::move(removals));
}

}  // namespace gslb::config
