#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "probes/health_monitor.h"
#include "server/steering/notice.h"
#include "server/steering/plan.h"
#include "server/steering/vote.h"

namespace gslb {

// What is judged on its own: one address of an endpoint, or the whole endpoint when it is an alias
// or has a probe_address.
struct Member {
  EndpointId endpoint;
  std::optional<IpAddress> address;  // Absent: it stands for the whole endpoint.
  CheckId check;
  Subject subject;
};

// Breakers by member_key(), which names the same member in any configuration and any process.
using RememberedHealth = std::unordered_map<std::string, Breaker>;

// "service region endpoint address", without the address for a whole endpoint.
std::string member_key(const Plan& plan, ServiceId service, const Member& member);

// Joins the plan's endpoints to the checks that watch them, and to other nameservers' votes.
class EndpointHealth {
 public:
  explicit EndpointHealth(uint64_t seed) : monitor_(seed) {}

  void configure(std::shared_ptr<const Plan> plan, const RememberedHealth& remembered, Time now);
  [[nodiscard]] RememberedHealth remember() const;

  // Returns the services whose answers the result may change.
  std::vector<ServiceId> record(const ProbeResult& result, Time now, Notices& notices);
  // The same for new tallies of the other nodes' votes. Subjects not named keep theirs.
  std::vector<ServiceId> count_votes(const Tallies& changed, Time now, Notices& notices);
  // While a whole service is down, its checks are retried sooner.
  void set_all_down(ServiceId service, bool all_down, Time now);

  // In the order of the endpoints; none for a service without a probe.
  [[nodiscard]] std::span<const Member> members(ServiceId service) const {
    return members_[service];
  }
  [[nodiscard]] const CheckStatus& status(const Member& member) const {
    return *monitor_.status(member.check);
  }
  // What answers go by: up, down or unprobed. In a fleet it may differ from the member's breaker.
  [[nodiscard]] Condition condition(const Member& member) const;
  [[nodiscard]] Vote own_vote(const Member& member) const;
  // With this node's own.
  [[nodiscard]] Tally votes(const Member& member) const;

  [[nodiscard]] const HealthMonitor& monitor() const { return monitor_; }
  std::vector<ProbeOrder> take_due(Time now) { return monitor_.take_due(now); }

 private:
  struct Watchers {
    std::vector<std::pair<ServiceId, Member>> members;
    int all_down = 0;  // How many of them belong to a service that is wholly down.
  };

  void index_subjects();
  // Returns whether the member's condition has changed.
  bool announce(ServiceId service, const Member& member, Condition before, Notices& notices) const;
  [[nodiscard]] Notice notice(Notice::Kind kind, ServiceId service, const Member& member,
                              std::string_view news) const;

  std::shared_ptr<const Plan> plan_;
  HealthMonitor monitor_;
  std::vector<std::vector<Member>> members_;  // By ServiceId.
  std::vector<bool> all_down_;                // By ServiceId.
  std::unordered_map<CheckId, Watchers> watchers_;

  // Both stay empty outside a fleet.
  Tallies others_;
  std::unordered_map<Subject, std::pair<ServiceId, Member>> by_subject_;
};

}  // namespace gslb
