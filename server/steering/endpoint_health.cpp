#include "server/steering/endpoint_health.h"

namespace gslb {
namespace {

struct ProbeTarget {
  std::optional<IpAddress> address;
  Destination destination;
};

std::vector<ProbeTarget> probe_targets(const Endpoint& endpoint, uint16_t port) {
  if (const auto& given = endpoint.probe_address) {
    return {{std::nullopt, {given->host, given->port != 0 ? given->port : port}}};
  }
  if (!endpoint.cname.empty()) return {{std::nullopt, {endpoint.cname, port}}};
  std::vector<ProbeTarget> targets;
  targets.reserve(endpoint.addresses.size());
  for (const IpAddress& address : endpoint.addresses) {
    targets.push_back({address, {address.to_string(), port}});
  }
  return targets;
}

}  // namespace

std::string member_key(const Plan& plan, ServiceId service, const Member& member) {
  const Service& steered = plan.services[service];
  const Endpoint& endpoint = steered.endpoints[member.endpoint];
  return fmt::format("{} {} {}{}", steered.name, plan.regions[endpoint.region].name, endpoint.name,
                     member.address ? " " + member.address->to_string() : "");
}

void EndpointHealth::configure(std::shared_ptr<const Plan> plan, const RememberedHealth& remembered,
                               Time now) {
  for (ServiceId id = 0; id < all_down_.size(); ++id) set_all_down(id, false, now);
  plan_ = std::move(plan);
  members_.assign(plan_->services.size(), {});
  all_down_.assign(plan_->services.size(), false);
  watchers_.clear();

  std::vector<CheckDefinition> definitions;
  for (ServiceId id = 0; id < plan_->services.size(); ++id) {
    const Service& service = plan_->services[id];
    if (!service.probe) continue;
    for (size_t index = 0; index < service.endpoints.size(); ++index) {
      const Endpoint& endpoint = service.endpoints[index];
      for (ProbeTarget& target : probe_targets(endpoint, service.probe->request.port)) {
        Check check{*service.probe, std::move(target.destination)};
        const Member member{static_cast<EndpointId>(index), target.address, identify(check)};
        members_[id].push_back(member);

        auto& sharers = watchers_[member.check].members;
        sharers.emplace_back(id, member);
        if (sharers.size() > 1) continue;
        definitions.push_back({.id = member.check,
                               .check = std::make_shared<Check>(std::move(check)),
                               .group = endpoint.region});
        const auto history = remembered.find(member_key(*plan_, id, member));
        if (history != remembered.end()) definitions.back().inherited = history->second;
      }
    }
  }
  monitor_.reconcile(definitions, now);
}

RememberedHealth EndpointHealth::remember() const {
  RememberedHealth remembered;
  for (ServiceId id = 0; id < members_.size(); ++id) {
    for (const Member& member : members_[id]) {
      const Breaker& breaker = status(member).breaker;
      if (breaker.up() || breaker.down()) remembered[member_key(*plan_, id, member)] = breaker;
    }
  }
  return remembered;
}

std::vector<ServiceId> EndpointHealth::record(const ProbeResult& result, Time now,
                                              Notices& notices) {
  const auto watchers = watchers_.find(result.id);
  if (watchers == watchers_.end()) return {};
  const Breaker before = monitor_.status(result.id)->breaker;
  monitor_.record(result, now);
  const Breaker& after = monitor_.status(result.id)->breaker;
  const bool turned = before.down() != after.down();
  if (!turned && before.up() == after.up() && before.wavering() == after.wavering()) return {};

  std::vector<ServiceId> services;
  for (const auto& [service, member] : watchers->second.members) {
    services.push_back(service);
    if (turned) notices.push_back(announce(service, member));
  }
  return services;
}

void EndpointHealth::set_all_down(ServiceId service, bool all_down, Time now) {
  if (all_down_[service] == all_down) return;
  all_down_[service] = all_down;
  for (const Member& member : members_[service]) {
    int& waiting = watchers_[member.check].all_down;
    waiting += all_down ? 1 : -1;
    monitor_.set_urgent(member.check, waiting > 0, now);
  }
}

Notice EndpointHealth::announce(ServiceId service, const Member& member) const {
  const Service& steered = plan_->services[service];
  const Endpoint& endpoint = steered.endpoints[member.endpoint];
  const std::string& region = plan_->regions[endpoint.region].name;
  std::string subject = fmt::format("{} in {}", steered.name, region);
  if (endpoint.name != region) subject += "/" + endpoint.name;
  if (member.address) subject += fmt::format(" ({})", member.address->to_string());

  const CheckStatus& check = status(member);
  const bool down = check.breaker.down();
  return {down ? Notice::Kind::kEndpointDown : Notice::Kind::kEndpointUp,
          subject + (down ? " is down: " + check.cause : " is up: its probes pass"), region,
          steered.name, endpoint.name};
}

}  // namespace gslb
