#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/steering/health.h"

namespace gslb::guards {

// Whether a pool that is up would stay so under the probes that a change gives it. Pure: the caller
// runs the probes.
class ProbeTrial {
 public:
  struct Failure {
    std::string message;
    std::string pool;  // The shared one's name, or else the service's.
    bool is_shared = false;
    std::string service;  // One that would have that pool.
  };

  // Of the services that differ between `before` and `after`. `health` is of the model `served`,
  // and `resolved` has the addresses of any aliases that `after` lacks. It keeps none of them.
  ProbeTrial(const steering::Health& health, const model::Model& served, const model::Model& before,
             const model::Model& after, const model::Model& resolved);

  // The probes to run, with ids from 0. Empty if nothing is at stake.
  [[nodiscard]] std::vector<probes::ProbeOrder> orders() const;
  // Above the id of every order.
  [[nodiscard]] size_t id_limit() const { return checks_.size(); }
  // How long they may take.
  [[nodiscard]] Duration patience() const;
  // Gives an order to run again, for a first failure that came soon after the trial began.
  std::optional<probes::ProbeOrder> record(const probes::ProbeResult& result, Duration elapsed);
  [[nodiscard]] bool is_over() const { return open_cases_ == 0 || awaited_ == 0; }
  // A probe without a verdict counts as one that passed.
  [[nodiscard]] std::vector<Failure> failures() const;

 private:
  enum class State : uint8_t { kUndecided, kPassed, kFailed };

  struct TriedCheck {
    std::shared_ptr<const probes::Check> check;
    State state = State::kUndecided;
    bool was_retried = false;
    std::string cause;
    std::vector<size_t> cases;  // Those that wait for it.
  };

  // The probed part of an endpoint, in one family.
  struct Probed {
    std::vector<std::vector<size_t>> addresses;  // The checks of each, by position in `checks_`.
    size_t needed = 1;

    auto operator<=>(const Probed&) const = default;
  };

  // Endpoints of which some must pass.
  struct Case {
    Failure failure;
    std::vector<Probed> endpoints;
    size_t needed = 1;
    bool is_open = true;
  };

  void learn(const steering::Health& health, const model::Pool& pool);
  void compare(const model::Pool& was, const model::Pool& is, Family family);
  std::vector<Probed> probed_in(const model::Pool& pool, Family family);
  void add_case(const model::Pool& pool, Family family, std::vector<Probed> endpoints,
                size_t needed);
  [[nodiscard]] bool passes(const Probed& endpoint, bool is_hopeful) const;
  [[nodiscard]] bool passes(const Case& one, bool is_hopeful) const;
  [[nodiscard]] std::string first_cause(const Case& one) const;
  static std::vector<size_t> checks_in(const std::vector<Probed>& endpoints);

  std::unordered_map<probes::CheckId, State> known_;
  std::unordered_map<probes::CheckId, size_t> positions_;
  std::vector<TriedCheck> checks_;
  std::vector<Case> cases_;
  size_t open_cases_ = 0;
  size_t awaited_ = 0;
};

}  // namespace gslb::guards
