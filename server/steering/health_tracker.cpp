#include "server/steering/health_tracker.h"

#include <algorithm>

#include "base/text.h"
#include "server/steering/failover.h"

namespace gslb::steering {
namespace {

// One target can have thousands of services, whose notices would bury all others.
constexpr size_t kMostPoolsAnnounced = 100;

Condition condition_of(const probes::Breaker& breaker) {
  if (breaker.up()) return Condition::kUp;
  return breaker.down() ? Condition::kDown : Condition::kUnprobed;
}

// Even if the nodes that waver go on to say down. The first node to confirm a real failure is in
// the minority for a moment, which is not worth a warning.
bool stays_up(const Tally& votes, double down_share) {
  const Tally at_worst{.up = votes.up - votes.wavering, .down = votes.alarms()};
  return verdict(Condition::kDown, at_worst, down_share) == Condition::kUp;
}

bool is_tied(const Tally& votes, double down_share) {
  return votes.up > 0 &&
         verdict(Condition::kUp, votes, down_share) != verdict(Condition::kDown, votes, down_share);
}

// Of a target that `pools` use. A tie is left to each node, unless they must all give one endpoint.
Condition fleet_verdict(const Target& target, const model::Model& model,
                        std::span<const model::PoolId> pools) {
  const Condition own = condition_of(target.status.breaker);
  if (target.others.total() == 0) return own;
  const auto must_agree = [&](model::PoolId id) { return has_exclusive_level(model.pools[id]); };
  if (is_tied(target.votes(), model.down_share) && std::ranges::any_of(pools, must_agree)) {
    return Condition::kUp;
  }
  return verdict(own, target.votes(), model.down_share);
}

// Sorted, and without repeats.
std::vector<TargetId> targets_of(const PoolHealth& pool) {
  std::vector<TargetId> targets;
  if (!pool.members) return targets;
  for (const Member& member : *pool.members) targets.push_back(member.target);
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  return targets;
}

Notice notice_about(const model::Model& model, const model::Pool& pool, const Member& member,
                    Notice::Kind kind, std::string_view news) {
  const model::Endpoint& endpoint = pool.endpoints[member.endpoint];
  const std::string& region = model.regions[endpoint.region].name;
  std::string name = fmt::format("{} in {}", pool.label(), region);
  if (endpoint.name != region) name += "/" + endpoint.name;
  if (const auto address = member.address(pool)) name += fmt::format(" ({})", address->to_string());
  return {kind, fmt::format("{} {}", name, news), region, pool.is_shared ? "" : pool.name,
          endpoint.name};
}

}  // namespace

void HealthTracker::set_model(std::shared_ptr<const model::Model> model,
                              const EngineMemory& memory) {
  const std::shared_ptr<const model::Model> before = std::exchange(model_, std::move(model));
  if (before && before->regions == model_->regions) return;

  std::vector<HealthRecord> regions;
  for (const model::Region& region : model_->regions) {
    const std::optional<geo::RegionId> was =
        before ? before->find_region(region.name) : std::nullopt;
    const auto remembered = memory.records.find(region_key(region));
    regions.push_back(remembered != memory.records.end() ? remembered->second : kAlwaysUp);
    if (was) regions.back() = health_.regions[*was];
  }
  health_.regions = std::move(regions);
}

void HealthTracker::track(const model::Pool& pool, const PreviousState& previous, Time now) {
  const Carryover carryover(*model_, pool, previous);
  std::vector<Member> members = list_members(pool);
  for (Member& member : members) {
    const probes::Check check = check_of(pool, member);
    const geo::RegionId region = pool.endpoints[member.endpoint].region;
    const auto [known, is_new] = by_check_.try_emplace(probes::identify(check));
    if (is_new) {
      const auto [breaker, record] = carryover.of(member, known->first);
      known->second = add_target({.id = known->first,
                                  .check = std::make_shared<probes::Check>(check),
                                  .inherited = breaker,
                                  .group = region},
                                 record, now);
    }
    member.target = known->second;
    if (!is_new && users_[member.target].region != region) monitor_.set_group(known->first, region);
    users_[member.target].region = region;
  }
  PoolHealth health = carryover.of_pool(now);
  health.members = std::make_shared<const std::vector<Member>>(std::move(members));
  set_members(pool.id, std::move(health));
}

void HealthTracker::untrack(model::PoolId pool) { set_members(pool, {}); }

void HealthTracker::set_members(model::PoolId pool, PoolHealth next) {
  PoolHealth& stored = health_.pools.edit(pool);
  const std::vector<TargetId> had = targets_of(stored);
  const std::vector<TargetId> has = targets_of(next);
  stored = std::move(next);
  for (const TargetId id : had) {
    if (std::ranges::binary_search(has, id)) continue;
    std::vector<model::PoolId>& pools = users_[id].pools;
    pools.erase(std::ranges::lower_bound(pools, pool));
    if (pools.empty()) maybe_unused_.push_back(id);
  }
  for (const TargetId id : has) {
    if (std::ranges::binary_search(had, id)) continue;
    std::vector<model::PoolId>& pools = users_[id].pools;
    pools.insert(std::ranges::lower_bound(pools, pool), pool);
  }
}

TargetId HealthTracker::add_target(const probes::CheckDefinition& definition,
                                   const HealthRecord& record, Time now) {
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<TargetId>(users_.size()));
    users_.emplace_back();
  }
  const TargetId id = vacant_.back();
  vacant_.pop_back();
  const probes::CheckId check = definition.id;
  monitor_.add(definition, now);

  Target& target = health_.targets.edit(id);
  target = {.check = check, .status = *monitor_.status(check), .record = record};
  // With a breaker, the record is a verdict that a fleet may have had a part in, and it stands
  // until there is a probe result or a vote.
  if (target.status.breaker.state == probes::BreakerState::kUnknown) {
    target.record.change_to(Condition::kUnprobed, now);
  }
  return id;
}

void HealthTracker::drop_unused_targets() {
  for (const TargetId id : std::exchange(maybe_unused_, {})) {
    if (!users_[id].pools.empty() || by_check_.erase(health_.targets[id].check) == 0) continue;
    monitor_.remove(health_.targets[id].check);
    health_.targets.edit(id) = {};
    users_[id] = {};
    vacant_.push_back(id);
  }
}

std::span<const model::PoolId> HealthTracker::record(const probes::ProbeResult& result, Time now,
                                                     Notices& notices) {
  const auto found = by_check_.find(result.id);
  if (found == by_check_.end()) return {};
  const TargetId id = found->second;
  Target& target = health_.targets.edit(id);
  const Vote before = target.own_vote();
  const bool was_rebuffed = target.status.breaker.rebuffed();
  monitor_.record(result, now);
  target.status = *monitor_.status(result.id);
  if (target.own_vote() == before && target.status.breaker.rebuffed() == was_rebuffed) {
    // A reload may have changed who settles a tie.
    if (!is_tied(target.votes(), model_->down_share) || !judge(id, now, notices)) return {};
    return users_[id].pools;
  }

  judge(id, now, notices);
  if (before != Vote::kDown && target.status.breaker.down() &&
      stays_up(target.votes(), model_->down_share)) {
    announce(id, Notice::Kind::kOutvoted,
             describe_outvoting(target.status.cause, Condition::kUp, target.votes()), notices);
  }
  return users_[id].pools;
}

std::span<const model::PoolId> HealthTracker::count_votes(TargetId id, const Tally& others,
                                                          Time now, Notices& notices) {
  // A replayed vote may be on a target that has gone.
  if (users_[id].pools.empty() || health_.targets[id].others == others) return {};
  Target& target = health_.targets.edit(id);
  // Left to its own turn, a node could be most of an interval behind the first to notice.
  if (others.alarms() > target.others.alarms()) monitor_.hasten(target.check, now);
  target.others = others;
  return judge(id, now, notices) ? std::span<const model::PoolId>(users_[id].pools)
                                 : std::span<const model::PoolId>();
}

std::vector<model::PoolId> HealthTracker::judge_all(Time now, Notices& notices) {
  std::vector<model::PoolId> pools;
  for (const auto& [check, id] : by_check_) {
    if (!judge(id, now, notices)) continue;
    pools.insert(pools.end(), users_[id].pools.begin(), users_[id].pools.end());
  }
  return pools;
}

bool HealthTracker::judge(TargetId id, Time now, Notices& notices) {
  Target& target = health_.targets.edit(id);
  const Condition own = condition_of(target.status.breaker);
  const Condition before = target.record.condition;
  const Condition after = fleet_verdict(target, *model_, users_[id].pools);
  target.record.change_to(after, now);

  if (const bool down = after == Condition::kDown; down != (before == Condition::kDown)) {
    std::string why = down ? target.status.cause : "its probes pass";
    if (own != after) why = describe_majority(after, target.votes());
    announce(id, down ? Notice::Kind::kEndpointDown : Notice::Kind::kEndpointUp,
             fmt::format("is {}: {}", down ? "down" : "up", why), notices);
  }
  return after != before;
}

void HealthTracker::announce(TargetId id, Notice::Kind kind, const std::string& news,
                             Notices& notices) const {
  const std::span<const model::PoolId> pools = users_[id].pools;
  for (const model::PoolId pool_id : pools.first(std::min(pools.size(), kMostPoolsAnnounced))) {
    const model::Pool& pool = model_->pools[pool_id];
    for (const Member& member : health_.members(pool)) {
      if (member.target == id) notices.push_back(notice_about(*model_, pool, member, kind, news));
    }
  }
  if (pools.size() <= kMostPoolsAnnounced) return;
  notices.back().message += fmt::format("; the same probe stands for {} besides",
                                        counted(pools.size() - kMostPoolsAnnounced, "service"));
}

bool HealthTracker::set_ejected(geo::RegionId region, bool ejected, Time now) {
  HealthRecord& record = health_.regions[region];
  if (record.is_out() == ejected) return false;
  record.change_to(ejected ? Condition::kEjected : Condition::kUp, now);
  return true;
}

void HealthTracker::learn(geo::RegionId region, RegionMoves moves) {
  Time& back_at = health_.regions[region].back_at;
  back_at = std::max(back_at, moves.back_at);
  if (moves.lost_at <= moves.back_at) return;
  for (const auto& [check, id] : by_check_) {
    const HealthRecord& record = health_.targets[id].record;
    if (users_[id].region == region && record.last_known != Condition::kUp &&
        record.lost_at < moves.lost_at) {
      health_.targets.edit(id).record.lost_at = moves.lost_at;
    }
  }
}

bool HealthTracker::set_all_down(const model::Pool& pool, Family family, bool all_down, Time now) {
  const auto index = static_cast<size_t>(family);
  if (health_.of(pool).families[index].is_out() == all_down) return false;
  health_.pools.edit(pool.id).families[index].change_to(
      all_down ? Condition::kDown : Condition::kUp, now);
  return true;
}

void HealthTracker::set_urgent(model::PoolId pool, bool urgent, Time now) {
  for (const Member& member : *health_.pools[pool].members) {
    int& waiting = users_[member.target].urgent;
    waiting += urgent ? 1 : -1;
    monitor_.set_urgent(health_.target(member).check, waiting > 0, now);
  }
}

}  // namespace gslb::steering
