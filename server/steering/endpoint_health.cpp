#include "server/steering/endpoint_health.h"

#include <algorithm>
#include <unordered_set>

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

// A whole endpoint goes by its lowest address, so that it matches however another node probes it.
// Endpoints that share an address, and so one of the subjects `taken`, are told apart by name.
Subject claim_subject(const Plan& plan, const Service& service, const Endpoint& endpoint,
                      std::optional<IpAddress> address, std::unordered_set<Subject>& taken) {
  if (!address && !endpoint.addresses.empty()) address = std::ranges::min(endpoint.addresses);
  const std::string& region = plan.regions[endpoint.region].name;
  const std::string place = address ? address->to_string() : endpoint.cname;
  const Subject subject = subject_of(service.name, region, place);
  if (taken.insert(subject).second) return subject;
  return subject_of(service.name, region + "/" + endpoint.name, place);
}

Condition condition_of(const Breaker& breaker) {
  if (breaker.up()) return Condition::kUp;
  return breaker.down() ? Condition::kDown : Condition::kUnprobed;
}

// A breaker remembered from before a restart is no evidence to give others.
Vote vote_of(const CheckStatus& check) {
  if (!check.last_result) return Vote::kAbstain;
  if (check.breaker.down()) return Vote::kDown;
  return check.breaker.wavering() ? Vote::kWavering : Vote::kUp;
}

// Returns the one that it replaces.
Tally set_tally(Tallies& tallies, Subject subject, const Tally& tally) {
  const Tally before = std::exchange(tallies[subject], tally);
  if (tally.total() == 0) tallies.erase(subject);
  return before;
}

// Even if the nodes that waver go on to say down. The first node to confirm a real failure is in
// the minority for a moment, which is not worth a warning.
bool stays_up(const Tally& votes, double down_share) {
  const Tally at_worst{.up = votes.up - votes.wavering, .down = votes.alarms()};
  return verdict(Condition::kDown, at_worst, down_share) == Condition::kUp;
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
  by_subject_.clear();

  std::vector<CheckDefinition> definitions;
  for (ServiceId id = 0; id < plan_->services.size(); ++id) {
    const Service& service = plan_->services[id];
    if (!service.probe) continue;
    std::unordered_set<Subject> subjects;
    for (size_t index = 0; index < service.endpoints.size(); ++index) {
      const Endpoint& endpoint = service.endpoints[index];
      for (ProbeTarget& target : probe_targets(endpoint, service.probe->request.port)) {
        Check check{*service.probe, std::move(target.destination)};
        const Member member{static_cast<EndpointId>(index), target.address, identify(check),
                            claim_subject(*plan_, service, endpoint, target.address, subjects)};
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
  const auto& members = watchers->second.members;
  std::vector<Condition> conditions;
  conditions.reserve(members.size());
  for (const auto& [service, member] : members) conditions.push_back(condition(member));

  const CheckStatus& check = *monitor_.status(result.id);
  const Vote before = vote_of(check);
  monitor_.record(result, now);
  if (vote_of(check) == before) return {};

  std::vector<ServiceId> services;
  for (const auto& [service, member] : members) {
    announce(service, member, conditions[services.size()], notices);
    services.push_back(service);
    if (check.breaker.down() && stays_up(votes(member), plan_->down_share)) {
      notices.push_back(notice(Notice::Kind::kOutvoted, service, member,
                               describe_outvoting(check.cause, Condition::kUp, votes(member))));
    }
  }
  return services;
}

std::vector<ServiceId> EndpointHealth::count_votes(const Tallies& changed, Time now,
                                                   Notices& notices) {
  if (by_subject_.empty()) index_subjects();
  std::vector<ServiceId> services;
  for (const auto& [subject, tally] : changed) {
    const auto found = by_subject_.find(subject);
    if (found == by_subject_.end()) {
      set_tally(others_, subject, tally);
      continue;
    }
    const auto& [service, member] = found->second;
    const Condition before = condition(member);
    // Left to its own turn, a node could be most of an interval behind the first to notice.
    if (tally.alarms() > set_tally(others_, subject, tally).alarms()) {
      monitor_.hasten(member.check, now);
    }
    if (announce(service, member, before, notices)) services.push_back(service);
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

Condition EndpointHealth::condition(const Member& member) const {
  const Condition own = condition_of(status(member).breaker);
  return others_.contains(member.subject) ? verdict(own, votes(member), plan_->down_share) : own;
}

Vote EndpointHealth::own_vote(const Member& member) const { return vote_of(status(member)); }

Tally EndpointHealth::votes(const Member& member) const {
  const auto found = others_.find(member.subject);
  Tally tally = found == others_.end() ? Tally() : found->second;
  tally.add(own_vote(member));
  return tally;
}

void EndpointHealth::index_subjects() {
  for (ServiceId id = 0; id < members_.size(); ++id) {
    for (const Member& member : members_[id]) by_subject_.try_emplace(member.subject, id, member);
  }
}

bool EndpointHealth::announce(ServiceId service, const Member& member, Condition before,
                              Notices& notices) const {
  const Condition after = condition(member);
  const bool down = after == Condition::kDown;
  if (down == (before == Condition::kDown)) return after != before;

  const CheckStatus& check = status(member);
  std::string why = down ? check.cause : "its probes pass";
  if (condition_of(check.breaker) != after) why = describe_majority(after, votes(member));
  notices.push_back(notice(down ? Notice::Kind::kEndpointDown : Notice::Kind::kEndpointUp, service,
                           member, fmt::format("is {}: {}", down ? "down" : "up", why)));
  return true;
}

Notice EndpointHealth::notice(Notice::Kind kind, ServiceId service, const Member& member,
                              std::string_view news) const {
  const Service& steered = plan_->services[service];
  const Endpoint& endpoint = steered.endpoints[member.endpoint];
  const std::string& region = plan_->regions[endpoint.region].name;
  std::string name = fmt::format("{} in {}", steered.name, region);
  if (endpoint.name != region) name += "/" + endpoint.name;
  if (member.address) name += fmt::format(" ({})", member.address->to_string());
  return {kind, fmt::format("{} {}", name, news), region, steered.name, endpoint.name};
}

}  // namespace gslb
