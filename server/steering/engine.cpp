#include "server/steering/engine.h"

#include <algorithm>
#include <unordered_map>

namespace gslb {
namespace {

// How often a table is published while some ramp is moving.
constexpr Duration kRampStep = 250ms;
constexpr Duration kWorryingProbeLag = 1s;

}  // namespace

Engine::Engine(std::shared_ptr<const Plan> plan, uint64_t seed, Time now, EngineMemory memory)
    : health_(seed), drains_(std::move(memory.drains)), now_(now) {
  adopt(std::move(plan), memory);
  publish();
}

Actions Engine::handle(Event event, Time now) {
  now_ = now;
  std::visit([this](auto& happened) { apply(std::move(happened)); }, event);
  follow_clock();
  rebuild_outdated();
  if (actions_.table_changed) publish();
  actions_.probes = health_.take_due(now);
  watch_probe_lag();
  return std::exchange(actions_, {});
}

Time Engine::next_deadline() const {
  const Time next_step = table_->now < ramps_end_ ? table_->now + kRampStep : kNever;
  return std::min(
      {health_.monitor().next_deadline(), loads_.next_deadline(), next_route_change_, next_step});
}

EngineMemory Engine::remember() const { return {health_.remember(), loads_.remember(), drains_}; }

void Engine::apply(const ProbesFinished& event) {
  for (const ProbeResult& result : event.results) {
    const std::vector<ServiceId> services = health_.record(result, now_, actions_.notices);
    outdated_.insert(outdated_.end(), services.begin(), services.end());
    actions_.own_view_changed |= !services.empty();
  }
}

void Engine::apply(const VotesChanged& event) {
  const std::vector<ServiceId> services =
      health_.count_votes(event.tallies, now_, actions_.notices);
  outdated_.insert(outdated_.end(), services.begin(), services.end());
}

void Engine::apply(FeedRead event) {
  const auto region = region_with_feed(event.region);
  if (!region) return;
  if (!event.report) {
    loads_.fault(*region, event.report.error().message, actions_.notices);
    return;
  }
  const double admit_before = loads_[*region].admission.admit;
  if (loads_.report(*region, std::move(*event.report), now_, actions_.notices)) {
    actions_.controlled = region;
    if (loads_[*region].outlier.ejected) outdate_region(*region);
  }
  actions_.table_changed |= loads_[*region].admission.admit != admit_before;
}

void Engine::apply(const ControllerShared& event) {
  const auto region = region_with_feed(event.region);
  if (!region) return;
  const bool was_ejected = loads_[*region].outlier.ejected;
  loads_.follow(*region, event.load, event.source, now_, actions_.notices);
  if (loads_[*region].outlier.ejected != was_ejected) outdate_region(*region);
  actions_.table_changed = true;
}

void Engine::apply(const MovesLearnt& event) {
  for (const auto& [name, moves] : event.moves) {
    const auto region = region_with_feed(name);
    if (!region) continue;
    loads_.inherit(*region, moves);
    outdate_region(*region);
  }
}

void Engine::apply(DrainsChanged event) {
  const auto outdate_differences = [&](const auto& drains, const auto& others) {
    for (const Drain& drain : drains) {
      if (std::ranges::find(others, drain) != others.end()) continue;
      if (const auto region = plan_->find_region(drain.region)) outdate_region(*region);
    }
  };
  outdate_differences(drains_, event.drains);
  outdate_differences(event.drains, drains_);
  drains_ = std::move(event.drains);
}

void Engine::apply(const AnswersCounted& event) { loads_.count_answers(event.answers); }

void Engine::apply(PlanChanged event) { adopt(std::move(event.plan), remember()); }

std::optional<RegionId> Engine::region_with_feed(std::string_view name) const {
  const auto region = plan_->find_region(name);
  return region && plan_->regions[*region].load ? region : std::nullopt;
}

void Engine::adopt(std::shared_ptr<const Plan> plan, const EngineMemory& memory) {
  std::unordered_map<std::string, RouteState> earlier;
  for (ServiceId id = 0; id < routes_.size(); ++id) {
    earlier[plan_->services[id].name] = std::move(routes_[id]);
  }
  plan_ = std::move(plan);
  neighbours_ = std::make_shared<Neighbours>(rank_neighbours(*plan_));
  health_.configure(plan_, memory.health, now_);
  loads_.configure(plan_, memory.loads, now_);

  routes_.clear();
  serving_.assign(plan_->regions.size(), {});
  for (ServiceId id = 0; id < plan_->services.size(); ++id) {
    routes_.push_back(std::move(earlier[plan_->services[id].name]));
    rebuild(id);
  }
  actions_.table_changed = true;
}

void Engine::follow_clock() {
  for (const RegionId region : loads_.advance(now_, actions_.notices)) outdate_region(region);
  actions_.table_changed |= table_->now < ramps_end_ && now_ >= table_->now + kRampStep;
  if (now_ < next_route_change_) return;

  next_route_change_ = kNever;
  for (ServiceId id = 0; id < routes_.size(); ++id) {
    if (now_ >= routes_[id].next_change) {
      outdated_.push_back(id);
    } else {
      next_route_change_ = std::min(next_route_change_, routes_[id].next_change);
    }
  }
}

void Engine::watch_probe_lag() {
  const Duration lag = health_.monitor().lag(now_);
  if (!probes_late_ && lag > kWorryingProbeLag) {
    probes_late_ = true;
    actions_.notices.push_back(
        {Notice::Kind::kProbesLate,
         fmt::format("probes are {} behind schedule: there are more than can be run, so they run "
                     "less often and failures take longer to notice",
                     format_duration(lag))});
  } else if (probes_late_ && lag == 0s) {
    probes_late_ = false;
    actions_.notices.push_back({Notice::Kind::kProbesOnTime, "probes are back on schedule"});
  }
}

void Engine::outdate_region(RegionId region) {
  const std::vector<ServiceId>& services = loads_.layout(region).services;
  outdated_.insert(outdated_.end(), services.begin(), services.end());
}

void Engine::rebuild_outdated() {
  std::ranges::sort(outdated_);
  outdated_.erase(std::unique(outdated_.begin(), outdated_.end()), outdated_.end());
  for (const ServiceId service : std::exchange(outdated_, {})) {
    count_serving(*routes_[service].route, -1);
    rebuild(service);
  }
}

void Engine::rebuild(ServiceId service) {
  RouteState& state = routes_[service];
  const bool was_all_down = state.all_down;
  state = build_route({*plan_, health_, loads_, drains_, now_}, service, state);
  count_serving(*state.route, +1);
  health_.set_all_down(service, state.all_down, now_);
  next_route_change_ = std::min(next_route_change_, state.next_change);
  ramps_end_ = std::max(ramps_end_, state.ramps_end);
  actions_.table_changed = true;

  if (state.all_down && !was_all_down) {
    const std::string& name = plan_->services[service].name;
    actions_.notices.push_back({.kind = Notice::Kind::kAllDown,
                                .message = name + " has no healthy endpoint left for some or all "
                                                  "of its queries; all_down decides their answers",
                                .service = name});
  }
}

void Engine::count_serving(const Route& route, int change) {
  for (const Pool& pool : route.pools) {
    for (const Candidate& candidate : pool.candidates) {
      if (!candidate.standing.healthy()) continue;
      Serving& region = serving_[candidate.region];
      if (region.endpoints == 0) region.slow_start = candidate.slow_start;
      region.endpoints += change;
    }
  }
}

void Engine::publish() {
  auto table = std::make_shared<SteeringTable>();
  table->now = now_;
  table->neighbours = neighbours_;
  table->routes.reserve(routes_.size());
  for (const RouteState& state : routes_) table->routes.push_back(state.route);
  for (RegionId id = 0; id < static_cast<RegionId>(serving_.size()); ++id) {
    const bool live = serving_[id].endpoints > 0;
    actions_.own_view_changed |= live != loads_[id].live;
    loads_.set_live(id, live, serving_[id].slow_start, now_);
    table->regions.push_back(loads_.gate(id));
    ramps_end_ = std::max(ramps_end_, loads_[id].spread.end());
  }
  table_ = std::move(table);
}

}  // namespace gslb
