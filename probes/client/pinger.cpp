#include "probes/client/pinger.h"

#include <algorithm>
#include <list>

#include "probes/client/echo.h"

namespace gslb::probes {
namespace {

// Of a name. It passes if any of them replies.
constexpr size_t kMostAddressesPinged = 4;

}  // namespace

struct Pinger::Run {
  Run(Pinger& pinger, ProbeOrder ordered, Callback on_done)
      : id(++pinger.last_run_),
        order(std::move(ordered)),
        done(std::move(on_done)),
        timer(pinger.loop_, [&pinger, this] { pinger.on_timer(*this); }) {}

  // It ends from the loop, since start() may still be on the stack.
  void conclude(ProbeResult found) {
    if (result) return;
    result = std::move(found);
    result->latency = steady_now() - wait.started_at;
    timer.start(0s);
  }

  uint64_t id;
  ProbeOrder order;
  Callback done;
  Timer timer;
  std::list<Echo> echoes;  // Empty while its name is being resolved.
  std::optional<ProbeResult> result;
  StallMeter::Wait wait;
};

Pinger::Pinger(Loop& loop) : loop_(loop), resolver_(loop, system_lookup), stalls_(loop) {}

Pinger::~Pinger() = default;

void Pinger::start(const ProbeOrder& order, Callback done) {
  auto owner = std::make_unique<Run>(*this, order, std::move(done));
  Run& run = *owner;
  runs_.emplace(run.id, std::move(owner));
  const std::string& host = order.check->destination.host;
  if (const auto address = IpAddress::parse(host)) return send(run, {{*address}});
  start_clock(run);
  resolver_.resolve(host, [this, id = run.id](const Resolution& found) {
    if (const auto waiting = runs_.find(id); waiting != runs_.end()) send(*waiting->second, found);
  });
}

void Pinger::start_clock(Run& run) {
  run.wait = stalls_.begin(run.order.check->probe.timing.timeout);
  run.timer.start(run.wait.timeout);
}

void Pinger::send(Run& run, const Resolution& found) {
  start_clock(run);
  if (found.addresses.empty()) {
    return run.conclude({.verdict = found.nonexistent ? Verdict::kFailed : Verdict::kInconclusive,
                         .cause = fmt::format("cannot resolve {}: {}",
                                              run.order.check->destination.host, found.cause)});
  }
  for (size_t i = 0; i < std::min(found.addresses.size(), kMostAddressesPinged); ++i) {
    run.echoes.emplace_back(loop_, found.addresses[i], [&run] { weigh_echoes(run); });
  }
  weigh_echoes(run);
}

void Pinger::weigh_echoes(Run& run) {
  const auto verdict_of = [](const Echo& echo) {
    return echo.outcome() ? echo.outcome()->verdict : Verdict::kInconclusive;
  };
  const Echo& best = *std::ranges::min_element(run.echoes, {}, verdict_of);
  const bool all_over =
      std::ranges::all_of(run.echoes, [](const Echo& echo) { return echo.outcome().has_value(); });
  if (all_over || verdict_of(best) == Verdict::kPassed) run.conclude(*best.outcome());
}

void Pinger::on_timer(Run& run) {
  const Duration timeout = run.wait.timeout;
  ProbeResult result{.latency = steady_now() - run.wait.started_at};
  if (run.result) {
    result = *std::move(run.result);
  } else if (run.echoes.empty()) {
    result.cause = fmt::format("cannot resolve {}: timed out", run.order.check->destination.host);
  } else if (const Duration stalled = stalls_.longest(run.wait); stalled > timeout) {
    result.cause = "this process stalled for " + format_duration(stalled);
  } else if (const Duration more = stalls_.extend(run.wait); more > Duration{}) {
    return run.timer.start(more);
  } else {
    result.verdict = Verdict::kFailed;
    result.cause = "no echo reply in " + format_duration(timeout);
  }
  result.id = run.order.id;
  const Callback done = std::move(run.done);
  const uint64_t id = run.id;
  runs_.erase(id);
  done(std::move(result));
}

}  // namespace gslb::probes
