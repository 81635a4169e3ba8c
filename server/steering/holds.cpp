#include "server/steering/holds.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/steering/failover.h"
#include "server/steering/hold_identity.h"

namespace gslb::steering {
namespace {

// For which a held endpoint must have been the only one left, before it keeps its clients for good.
// After an outage of this node's own network, it is chance which endpoint is seen to return first.
constexpr Duration kLastResortTime = 30s;
// By then every node that can reach etcd has joined it, and made its claims.
constexpr Duration kHoldVotingTime = 7s;

Drain hold_of(const State& state, const model::Service& service, const model::Endpoint& endpoint) {
  return {.region = state.model->regions[endpoint.region].name,
          .service = service.name,
          .endpoint = endpoint.name,
          .starts_at = state.now,
          .created_at = state.now,
          .kind = OrderKind::kHold,
          .hosts = hosts_of(endpoint)};
}

HoldProgress progress_under(const Drain& hold, const FailoverChoice& choice, Duration failback) {
  if (!choice.up_since) return {};
  const Time since = std::max(*choice.up_since, hold.created_at);
  if (failback == model::kManualFailback) return {since};
  return {since, since + failback};
}

class HoldPlanner {
 public:
  HoldPlanner(const State& state, const HoldVotes* votes) : state_(state), votes_(votes) {
    for (const Drain& order : state.overrides) {
      if (order.kind == OrderKind::kHold) receive(order);
    }
  }

  void review(const model::Service& service) {
    const std::vector<FailoverChoice> choices = survey_failover(state_, service);
    for (size_t leaf = 0; leaf < choices.size(); ++leaf) {
      const FailoverChoice& choice = choices[leaf];
      if (!choice.is_lost && unvisited_.empty()) continue;
      Drain wanted = hold_of(state_, service, service.pool->endpoints[leaf]);
      wanted.local = votes_ != nullptr;
      const std::string subject = subject_of(wanted);
      if (const auto existing = unvisited_.extract(subject)) {
        review_hold(*existing.mapped(), choice, *service.pool);
      } else if (choice.is_lost && !covered_.contains(subject)) {
        plan_.made.push_back(std::move(wanted));
      }
    }
  }

  HoldPlan finish(const MayReturn& may_return) && {
    for (const auto& [subject, hold] : unvisited_) {
      if (!is_ours_to_judge(*hold) || (may_return && may_return(*hold))) continue;
      plan_.released.push_back({*hold, "the configuration no longer holds it"});
    }
    return std::move(plan_);
  }

 private:
  void receive(const Drain& hold) {
    const std::vector<Drain> followed = follow_hold(hold, *state_.model);
    for (const Drain& one : followed) covered_.insert(subject_of(one));
    if (!followed.empty() && followed != std::vector{hold} && is_ours_to_judge(hold)) {
      plan_.repeated.push_back(hold);
      plan_.carried.insert(plan_.carried.end(), followed.begin(), followed.end());
      return;
    }
    const auto [kept, is_first] =
        unvisited_.try_emplace(subject_of(followed.empty() ? hold : followed.front()), &hold);
    if (is_first) return;
    // Every node must keep the same one.
    const Drain* other = &hold;
    if (std::tie(hold.local, hold.id) < std::tie(kept->second->local, kept->second->id)) {
      std::swap(other, kept->second);
    }
    plan_.repeated.push_back(*other);
  }

  // During a rollout, the other nodes' configurations may still have a use for it as it is.
  [[nodiscard]] bool is_ours_to_judge(const Drain& hold) const {
    return hold.local || votes_ == nullptr || votes_->all_alike;
  }

  void review_hold(const Drain& hold, const FailoverChoice& choice, const model::Pool& pool) {
    if (std::string why = reason_to_end(hold, choice, pool); !why.empty()) {
      plan_.released.push_back({hold, std::move(why)});
    } else if (hold.local && votes_ != nullptr && votes_->together_since) {
      count_votes(hold, choice);
    }
  }

  [[nodiscard]] std::string reason_to_end(const Drain& hold, const FailoverChoice& choice,
                                          const model::Pool& pool) const {
    if (choice.is_lost) return "";
    const auto [up_since, ends_at] = progress_under(hold, choice, pool.failback);
    if (ends_at && *ends_at <= state_.now) {
      return "it has been up for " + format_duration(pool.failback);
    }
    // What one node sees on its own is no ground for moving the whole fleet's clients.
    if (!hold.local && votes_ != nullptr && !has_heard_all(Time())) return "";
    if (choice.is_passed_over) return "an endpoint before it has the clients";
    if (choice.is_last_resort && up_since &&
        std::max(*up_since, last_loss_in(state_, pool)) + kLastResortTime <= state_.now) {
      return "no other is healthy, so it has the clients again";
    }
    return "";
  }

  void count_votes(const Drain& hold, const FailoverChoice& choice) {
    const auto others = votes_->holding.find(subject_of(hold));
    const int holding = 1 + (others == votes_->holding.end() ? 0 : others->second);
    const bool all_in = has_heard_all(hold.created_at);
    const int nodes = 1 + votes_->voting + (all_in ? 0 : votes_->absent);
    if (2 * holding >= nodes) {
      plan_.shared.push_back(hold);
    } else if (all_in && !choice.is_lost) {
      plan_.released.push_back({hold, "most other nodes saw no failure"});
    }
  }

  [[nodiscard]] bool has_heard_all(Time since) const {
    return votes_->together_since &&
           std::max(*votes_->together_since, since) + kHoldVotingTime <= state_.now;
  }

  const State& state_;
  const HoldVotes* votes_;
  std::map<std::string, const Drain*> unvisited_;  // By subject.
  std::set<std::string> covered_;                  // The subjects that some hold is for.
  HoldPlan plan_;
};

}  // namespace

std::string subject_of(const Drain& hold) {
  return fmt::format("{} {} {}", hold.service, hold.region, hold.endpoint);
}

std::optional<HoldProgress> progress_of(const Drain& hold, const State& state) {
  const model::Service* service = state.model->find_service(hold.service);
  if (service == nullptr || !holds_failovers(*service->pool)) return std::nullopt;
  const model::Pool& pool = *service->pool;
  const std::vector<Drain> followed = follow_hold(hold, *state.model);
  if (followed.empty()) return std::nullopt;
  const auto leaf = std::ranges::find_if(pool.endpoints, [&](const model::Endpoint& endpoint) {
    return followed.front().covers(*state.model, service->name, endpoint);
  });
  if (leaf == pool.endpoints.end()) return std::nullopt;
  return progress_under(hold, survey_failover(state, *service)[leaf - pool.endpoints.begin()],
                        pool.failback);
}

HoldPlan plan_holds(const State& state, std::span<const model::ServiceId> services,
                    const HoldVotes* votes, const MayReturn& may_return) {
  HoldPlanner planner(state, votes);
  for (const model::ServiceId id : services) planner.review(state.model->services[id]);
  return std::move(planner).finish(may_return);
}

}  // namespace gslb::steering
