#include "tools/ttl/simulation/simulation.h"

#include <cmath>
#include <functional>
#include <list>
#include <map>
#include <numbers>
#include <unordered_map>

#include "server/steering/engine.h"
#include "tools/ttl/simulation/placement.h"
#include "tools/ttl/simulation/recorder.h"

namespace gslb::ttl {
namespace {

// Any time will do that is well after the default Time, which stands for "long ago".
constexpr Time kStart{24h * 365 * 50};
constexpr Duration kAnswerCountPeriod = 1s;

// Box and Muller's method; the standard library's differs between implementations.
double standard_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(random.unit()));
  return radius * std::cos(2 * std::numbers::pi * random.unit());
}

// A flap or a pause would outlast a recovery by itself, so one cuts it short.
Time end_of(const Incident& incident, const std::vector<Incident>& all) {
  using enum Incident::Kind;
  Time end = incident.lasts ? kStart + incident.at + *incident.lasts : kNever;
  if (incident.kind != kFlap && incident.kind != kPause) return end;
  for (const Incident& other : all) {
    if (other.kind == kRecover && other.at > incident.at && other.region == incident.region &&
        (!other.service || other.service == incident.service)) {
      end = std::min(end, kStart + other.at);
    }
  }
  return end;
}

// Plays the daemon's part for the Engine, with the World in place of the network.
class Simulation {
 public:
  explicit Simulation(const Scenario& scenario)
      : scenario_(scenario),
        placement_(place_populations(scenario)),
        engine_(placement_.model, scenario.seed, kStart),
        world_(scenario),
        recorder_(scenario),
        random_(scenario.seed ^ stable_hash("feeds")),
        feed_losses_(scenario.sites.size()),
        queries_counted_(scenario.plan.services.size()) {}

  Outcome run() && {
    find_probe_targets();
    run_until(kStart);  // As the daemon does, probe everything before the first answer.
    caches_.emplace(scenario_, *placement_.atlas, *engine_.table(),
                    [this](model::ServiceId service, geo::RegionId region) {
                      return world_.fault(region, service) == Fault::kRefusing;
                    });
    start_feeds();
    for (const Incident& incident : scenario_.incidents) {
      at(kStart + std::max(incident.at - incident.notice, Duration{}), [&] { begin(incident); });
    }
    for (int64_t step = 0; step < scenario_.duration / scenario_.step; ++step) run_step(step);
    return std::move(recorder_.outcome());
  }

 private:
  using Task = std::function<void()>;

  struct Outage {
    geo::RegionId region;
    std::optional<model::ServiceId> service;
    Fault fault;
  };

  void run_step(int64_t step) {
    run_until(kStart + step * scenario_.step);
    caches_->advance(step, *engine_.table());
    const Flow flow = world_.run(*caches_, now_);
    recorder_.record(step, flow, world_, engine_.loads());

    for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(scenario_.sites.size()); ++id) {
      if (!world_.site(id).collapses()) continue;
      impose({id, std::nullopt, Fault::kHanging}, kNever);
      std::optional<Duration>& collapsed_at = recorder_.outcome().regions[id].collapsed_at;
      collapsed_at = collapsed_at.value_or(now_ - kStart);
    }
  }

  void run_until(Time end) {
    for (;;) {
      const Time task_due = agenda_.empty() ? kNever : agenda_.begin()->first;
      const Time due = std::min(task_due, engine_.next_deadline());
      if (due > end) break;
      now_ = std::max(now_, due);
      if (due == task_due) {
        agenda_.extract(agenda_.begin()).mapped()();
      } else {
        tell(steering::Tick{});
      }
    }
    now_ = end;
  }

  void at(Time due, Task task) { agenda_.emplace(due, std::move(task)); }

  void repeat(Time first, Duration period, Time end, const Task& task) {
    if (first >= end) return;
    at(first, [=, this] {
      task();
      repeat(first + period, period, end, task);
    });
  }

  void tell(steering::Event event) {
    steering::Actions actions = engine_.handle(std::move(event), now_);
    for (steering::Notice& notice : actions.notices) {
      recorder_.outcome().notices.push_back({now_ - kStart, std::move(notice)});
    }
    for (const probes::ProbeOrder& order : actions.probes) {
      const auto [region, service] = probe_targets_.at(order.id);
      const probes::ProbeResult result = world_.probe(order, region, service, now_);
      at(now_ + result.latency, [this, result] { tell(steering::ProbesFinished{{result}}); });
    }
  }

  void find_probe_targets() {
    for (model::ServiceId id = 0; id < scenario_.plan.services.size(); ++id) {
      for (const steering::Member& member : engine_.health().members(engine_.model().pool_of(id))) {
        const geo::RegionId region =
            scenario_.plan.services[id].pool->endpoints[member.endpoint].region;
        probe_targets_.try_emplace(engine_.health().target(member).check, region, id);
      }
    }
  }

  void start_feeds() {
    for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(scenario_.sites.size()); ++id) {
      const auto& feed = scenario_.plan.regions[id].load;
      if (!feed) continue;
      const Duration phase = from_seconds(to_seconds(feed->interval) * random_.unit());
      repeat(kStart + scenario_.step + phase, feed->interval, kNever, [this, id] { report(id); });
    }
    repeat(kStart + kAnswerCountPeriod, kAnswerCountPeriod, kNever, [this] { count_answers(); });
  }

  void report(geo::RegionId id) {
    const probes::RequestCounts counts = world_.take_counts(id);
    if (feed_losses_[id] > 0 || world_.fault(id, std::nullopt) != Fault::kNone) return;
    const double error =
        scenario_.sites[id].feed_scale * (1 + scenario_.feeds.noise * standard_normal(random_));
    const probes::LoadReport report{
        .utilization = world_.site(id).utilization() * std::max(error, 0.0),
        .binding = "requests",
        .observed_at = now_,
        .counts = counts};
    at(now_ + scenario_.feeds.delay, [this, id, report] {
      tell(steering::FeedRead{scenario_.plan.regions[id].name, report});
    });
  }

  void count_answers() {
    std::vector<uint64_t> answers = caches_->queries();
    for (size_t id = 0; id < answers.size(); ++id) answers[id] -= queries_counted_[id];
    queries_counted_ = caches_->queries();
    tell(steering::AnswersCounted{std::move(answers)});
  }

  void begin(const Incident& incident) {
    const Time end = end_of(incident, scenario_.incidents);
    switch (incident.kind) {
      case Incident::Kind::kRefuse:
        return fail(incident, Fault::kRefusing, end);
      case Incident::Kind::kHang:
        return fail(incident, Fault::kHanging, end);
      case Incident::Kind::kPause:
        return world_.site(incident.region).pause_until(std::min(end, now_ + scenario_.duration));
      case Incident::Kind::kFlap:
        return repeat(now_, incident.period, end, [&, end] {
          fail(incident, Fault::kRefusing, std::min(end, now_ + incident.period / 2));
        });
      case Incident::Kind::kRecover:
        if (!incident.service) world_.site(incident.region).restart(incident.warm_up, now_);
        return fail(incident, Fault::kNone, kNever);
      case Incident::Kind::kDrain:
        return drain(incident, end);
      case Incident::Kind::kCrowd:
        world_.multiply_demand(incident.population, incident.factor);
        return at(end, [&] { world_.multiply_demand(incident.population, 1 / incident.factor); });
      case Incident::Kind::kFeedLoss:
        ++feed_losses_[incident.region];
        return at(end, [&] { --feed_losses_[incident.region]; });
    }
  }

  void fail(const Incident& incident, Fault fault, Time end) {
    impose({incident.region, incident.service, fault}, end);
  }

  // Where they overlap the later one holds, and when it ends the earlier one does again.
  void impose(const Outage& outage, Time end) {
    const auto imposed = outages_.insert(outages_.end(), outage);
    world_.set_fault(outage.region, outage.service, outage.fault);
    at(end, [this, imposed] {
      world_.set_fault(imposed->region, imposed->service, Fault::kNone);
      outages_.erase(imposed);
      for (const Outage& other : outages_)
        world_.set_fault(other.region, other.service, other.fault);
    });
  }

  void drain(const Incident& incident, Time end) {
    std::vector<steering::Drain> drains = engine_.drains();
    drains.push_back({
        .id = std::to_string(drains.size()),
        .region = scenario_.plan.regions[incident.region].name,
        .service = incident.service ? scenario_.plan.services[*incident.service].name : "",
        .percent = incident.percent,
        .starts_at = kStart + incident.at,
        .ramp = incident.ramp,
        .ends_at = incident.lasts ? std::optional(end) : std::nullopt,
    });
    tell(steering::DrainsChanged{std::move(drains)});
  }

  const Scenario& scenario_;
  Placement placement_;
  steering::Engine engine_;
  World world_;
  std::optional<Caches> caches_;
  Recorder recorder_;
  Random random_;

  Time now_ = kStart;
  std::multimap<Time, Task> agenda_;
  std::list<Outage> outages_;
  std::unordered_map<probes::CheckId, std::pair<geo::RegionId, model::ServiceId>> probe_targets_;
  std::vector<int> feed_losses_;  // By RegionId: those under way.
  std::vector<uint64_t> queries_counted_;
};

}  // namespace

Outcome simulate(const Scenario& scenario) { return Simulation(scenario).run(); }

}  // namespace gslb::ttl
