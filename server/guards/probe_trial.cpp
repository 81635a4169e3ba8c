#include "server/guards/probe_trial.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace gslb::guards {
namespace {

// One lost packet must not refuse a change.
constexpr Duration kRetryWithin = 2s;
// Other changes wait meanwhile.
constexpr Duration kLongestTrial = 15s;

bool has_place_to_send(const model::Endpoint& endpoint, Family family) {
  return !endpoint.cname.empty() ||
         std::ranges::count(endpoint.addresses, family, &IpAddress::family) > 0;
}

// Null if every alias has an address.
const model::Endpoint* find_unresolved(const model::Pool& pool, Family family) {
  const auto found = std::ranges::find_if(pool.endpoints, [&](const model::Endpoint& endpoint) {
    return endpoint.serves(family) && !has_place_to_send(endpoint, family);
  });
  return found != pool.endpoints.end() ? &*found : nullptr;
}

bool lacks_addresses(const model::Pool& pool) {
  return std::ranges::any_of(kFamilies,
                             [&](Family one) { return find_unresolved(pool, one) != nullptr; });
}

// Beside endpoints with probes, one without may be only a maintenance page.
bool can_answer(const model::Pool& pool, Family family) {
  const auto is_probed = [&](const model::Endpoint& one) { return !pool.probes_of(one).empty(); };
  const bool has_probes = std::ranges::any_of(pool.endpoints, is_probed);
  return std::ranges::any_of(pool.endpoints, [&](const model::Endpoint& endpoint) {
    return has_place_to_send(endpoint, family) && is_probed(endpoint) == has_probes;
  });
}

using PoolPair = std::pair<const model::Pool*, const model::Pool*>;

// The pool that each changed service has, and the one that it would have, with one such service.
std::vector<std::pair<PoolPair, std::string>> changed_pools(const model::Model& served,
                                                            const model::Model& before,
                                                            const model::Model& after,
                                                            const model::Model& resolved) {
  std::vector<std::pair<PoolPair, std::string>> pairs;
  std::set<PoolPair> seen;
  after.services.for_each_change(before.services, [&](const auto*, const model::Service* is) {
    const model::Service* was = is != nullptr ? served.find_service(is->name) : nullptr;
    if (was == nullptr) return;
    const model::Service* whole = lacks_addresses(*is->pool) ? resolved.find_service(is->name) : is;
    const PoolPair pair(&*was->pool, &*(whole != nullptr ? whole : is)->pool);
    if (pair.first != pair.second && seen.insert(pair).second) pairs.emplace_back(pair, is->name);
  });
  return pairs;
}

}  // namespace

// Each nested pool is judged too, since what lies beside it may be only a maintenance page.
ProbeTrial::ProbeTrial(const steering::Health& health, const model::Model& served,
                       const model::Model& before, const model::Model& after,
                       const model::Model& resolved) {
  const auto changed = changed_pools(served, before, after, resolved);
  for (const auto& [pair, service] : changed) learn(health, *pair.first);
  std::set<PoolPair> compared;
  for (const auto& entry : changed) {
    const PoolPair& pair = entry.first;
    const size_t earlier = cases_.size();
    pair.second->for_each_level([&](const model::Pool& is) {
      const model::Pool* was = &is == pair.second ? pair.first : served.find_shared_pool(is.name);
      if (was == nullptr || (was->probes == is.probes && was->endpoints == is.endpoints)) return;
      if (!compared.emplace(was, &is).second) return;
      for (const Family family : kFamilies) compare(*was, is, family);
    });
    for (Case& one : std::span(cases_).subspan(earlier)) one.failure.service = entry.second;
  }
}

// This node's own probes count, and not a fleet's votes, since the trial is only this node's.
void ProbeTrial::learn(const steering::Health& health, const model::Pool& pool) {
  for (const steering::Member& member : health.members(pool)) {
    const steering::Target& target = health.target(member);
    const probes::Breaker& breaker = target.status.breaker;
    if (breaker.state == probes::BreakerState::kUnknown) continue;
    known_[target.check] = breaker.up() && !breaker.wavering() ? State::kPassed : State::kFailed;
  }
}

void ProbeTrial::compare(const model::Pool& was, const model::Pool& is, Family family) {
  const model::Endpoint* unresolved = find_unresolved(is, family);
  if (unresolved != nullptr && can_answer(was, family) && !can_answer(is, family)) {
    cases_.push_back({{fmt::format("the alias {} has no {} address, which would take {} down",
                                   unresolved->options->alias, to_string(family), is.label()),
                       is.name, is.is_shared}});
    return;
  }
  const std::vector<Probed> had = probed_in(was, family);
  std::vector<Probed> has = probed_in(is, family);
  const std::set<Probed> earlier(had.begin(), had.end());
  std::vector<Probed> changed = has;
  std::erase_if(changed, [&](const Probed& one) { return earlier.contains(one); });

  const auto is_up = [&](const Probed& one) { return passes(one, /*is_hopeful=*/false); };
  const auto were_up = static_cast<size_t>(std::ranges::count_if(had, is_up));
  const auto stay_up = static_cast<size_t>(std::ranges::count_if(
      has, [&](const Probed& one) { return earlier.contains(one) && is_up(one); }));
  if (changed.empty() || stay_up >= were_up) return;

  // An endpoint with a probe of its own, or with none, does not excuse the pool's.
  if (was.probes != is.probes) add_case(is, family, std::move(changed), 1);
  const size_t quorum = is.min_healthy.by_weight ? 1 : is.min_healthy.of(has.size());
  add_case(is, family, std::move(has), std::min(quorum, were_up));
}

std::vector<ProbeTrial::Probed> ProbeTrial::probed_in(const model::Pool& pool, Family family) {
  std::vector<Probed> endpoints;
  std::optional<model::EndpointId> last;
  for (const steering::Member& member : steering::list_members(pool)) {
    const model::Endpoint& endpoint = pool.endpoints[member.endpoint];
    if (!endpoint.serves(family) || !member.counts_for(pool, family)) continue;
    probes::Check check = steering::check_of(pool, member);
    const probes::CheckId id = probes::identify(check);
    const auto [position, is_new] = positions_.try_emplace(id, checks_.size());
    if (is_new) {
      // Nothing can be sent for a push probe.
      const bool is_pushed = check.probe.request.type == probes::ProbeType::kPush;
      const State unknown = is_pushed ? State::kPassed : State::kUndecided;
      checks_.push_back({std::make_shared<const probes::Check>(std::move(check)),
                         known_.contains(id) ? known_.at(id) : unknown});
    }
    if (std::exchange(last, member.endpoint) != member.endpoint) endpoints.emplace_back();
    Probed& probed = endpoints.back();
    if (member.probe == 0) probed.addresses.emplace_back();
    probed.addresses.back().push_back(position->second);
    probed.needed = endpoint.options->min_healthy.of(probed.addresses.size());
  }
  return endpoints;
}

void ProbeTrial::add_case(const model::Pool& pool, Family family, std::vector<Probed> endpoints,
                          size_t needed) {
  const bool is_dual = std::ranges::all_of(kFamilies, [&](Family one) { return pool.serves(one); });
  const char* in_family = family == Family::kIpv4 ? " in IPv4" : " in IPv6";
  Case one{{fmt::format("the changed probes of {} would take it down{}", pool.label(),
                        is_dual && !pool.is_alias() ? in_family : ""),
            pool.name, pool.is_shared},
           std::move(endpoints),
           needed};
  if (passes(one, /*is_hopeful=*/false)) return;
  for (const size_t position : checks_in(one.endpoints)) {
    TriedCheck& tried = checks_[position];
    if (tried.state != State::kUndecided) continue;
    if (tried.cases.empty()) ++awaited_;
    tried.cases.push_back(cases_.size());
  }
  cases_.push_back(std::move(one));
  ++open_cases_;
}

std::vector<probes::ProbeOrder> ProbeTrial::orders() const {
  std::vector<probes::ProbeOrder> all;
  for (size_t position = 0; position < checks_.size(); ++position) {
    if (!checks_[position].cases.empty()) all.push_back({position, checks_[position].check});
  }
  return all;
}

Duration ProbeTrial::patience() const {
  Duration longest{};
  for (const TriedCheck& tried : checks_) {
    if (!tried.cases.empty()) longest = std::max(longest, tried.check->probe.timing.timeout);
  }
  return std::min<Duration>(longest + 2 * kRetryWithin, kLongestTrial);
}

std::optional<probes::ProbeOrder> ProbeTrial::record(const probes::ProbeResult& result,
                                                     Duration elapsed) {
  TriedCheck& tried = checks_[result.id];
  const bool passed = result.verdict == probes::Verdict::kPassed;
  if (result.verdict != probes::Verdict::kInconclusive) {
    tried.state = passed ? State::kPassed : State::kFailed;
    tried.cause = result.cause;
  }
  if (!passed && elapsed < kRetryWithin && !std::exchange(tried.was_retried, true)) {
    return probes::ProbeOrder{result.id, tried.check};
  }
  --awaited_;
  for (const size_t index : tried.cases) {
    Case& one = cases_[index];
    if (!passed || !one.is_open || !passes(one, /*is_hopeful=*/false)) continue;
    one.is_open = false;
    --open_cases_;
  }
  return std::nullopt;
}

std::vector<ProbeTrial::Failure> ProbeTrial::failures() const {
  std::vector<Failure> all;
  std::set<std::pair<std::string_view, bool>> named;
  for (const Case& one : cases_) {
    if (passes(one, /*is_hopeful=*/true)) continue;
    if (!named.emplace(one.failure.pool, one.failure.is_shared).second) continue;
    all.push_back(one.failure);
    all.back().message += first_cause(one);
  }
  return all;
}

bool ProbeTrial::passes(const Probed& endpoint, bool is_hopeful) const {
  const auto is_good = [&](size_t position) {
    const State state = checks_[position].state;
    return state == State::kPassed || (is_hopeful && state == State::kUndecided);
  };
  const auto good = std::ranges::count_if(
      endpoint.addresses, [&](const auto& checks) { return std::ranges::all_of(checks, is_good); });
  return std::cmp_greater_equal(good, endpoint.needed);
}

bool ProbeTrial::passes(const Case& one, bool is_hopeful) const {
  const auto good = std::ranges::count_if(
      one.endpoints, [&](const Probed& endpoint) { return passes(endpoint, is_hopeful); });
  return std::cmp_greater_equal(good, one.needed);
}

std::string ProbeTrial::first_cause(const Case& one) const {
  for (const size_t position : checks_in(one.endpoints)) {
    const TriedCheck& tried = checks_[position];
    if (tried.state != State::kFailed || tried.cause.empty()) continue;
    return fmt::format(" ({}: {})", tried.check->destination.host, tried.cause);
  }
  return "";
}

std::vector<size_t> ProbeTrial::checks_in(const std::vector<Probed>& endpoints) {
  std::vector<size_t> positions;
  for (const Probed& endpoint : endpoints) {
    for (const std::vector<size_t>& checks : endpoint.addresses) {
      positions.insert(positions.end(), checks.begin(), checks.end());
    }
  }
  return positions;
}

}  // namespace gslb::guards
