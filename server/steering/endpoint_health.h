#pragma once

#include <vector>

#include "server/steering/health.h"

namespace gslb::steering {

// What the probes of one endpoint come to, in one address family.
class EndpointHealth {
 public:
  // `must_not_flap` keeps an endpoint that was up so, while a new address awaits its first probe.
  // That always holds for an alias, whose addresses change without anyone's asking.
  EndpointHealth(const Health& health, const model::Pool& pool, model::EndpointId id, Family family,
                 bool must_not_flap);

  [[nodiscard]] const HealthRecord& record() const { return record_; }
  [[nodiscard]] bool is_unresolved() const { return is_unresolved_; }
  // Some probe may be about to change its verdict.
  [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }
  // It is down, and no probe of it has been refused or answered with an error.
  [[nodiscard]] bool times_out() const {
    return record_.condition == Condition::kDown && !is_rebuffed_;
  }
  // Those that are as well as the endpoint is, or better. When it is down, that is all of them.
  [[nodiscard]] std::vector<IpAddress> best_addresses() const;

 private:
  const Health& health_;
  const model::Pool& pool_;
  const model::Endpoint& endpoint_;
  std::span<const Member> members_;
  Family family_;
  Condition worst_served_ = Condition::kDown;
  HealthRecord record_ = kAlwaysUp;
  bool is_unresolved_ = false;
  bool is_in_doubt_ = false;
  bool is_rebuffed_ = false;
};

}  // namespace gslb::steering
