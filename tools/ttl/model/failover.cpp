#include "tools/ttl/model/failover.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gslb::ttl {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();
// Resolvers count whole seconds, and so may serve an answer for one more than its TTL.
constexpr Duration kExtraSecond = 1s;

Duration failing_probe(const Conditions& conditions) {
  const Duration timeout = conditions.probe.timeout;
  return conditions.failure == Failure::kBlackhole ? timeout
                                                   : std::min(conditions.round_trip, timeout);
}

// From the first failed probe to the last. They are timed from start to start, and never overlap.
Duration confirmation(const Conditions& conditions) {
  const probes::ProbeTiming& probe = conditions.probe;
  return (probe.fall - 1) * std::max(probe.recheck, failing_probe(conditions));
}

// For how long before the change answers carry min_ttl.
Duration warning(const Conditions& conditions) {
  if (conditions.failure != Failure::kDrain) return confirmation(conditions);
  return std::min<Duration>(conditions.notice, conditions.ttl + kExtraSecond);
}

Duration cache_lifetime(std::chrono::seconds ttl, const ClientClass& clients) {
  return std::max<Duration>(ttl, clients.resolver_floor);
}

// A share of caches that have between `least` and `most` left to run, evenly spread.
struct Remainder {
  double share;
  Duration least;
  Duration most;
};

// Caches that expire during the warning then renew at every `brief`. One that did so first at `x`
// before the change has `brief` less the remainder of x over `brief` left, and x is uniform.
std::vector<Remainder> remainders(Duration usual, Duration brief, Duration warned) {
  if (brief >= usual || warned == 0s) return {{1, {}, usual}};
  const auto share_of = [&](Duration span) { return to_seconds(span) / to_seconds(usual); };
  const Duration unwarned = std::max(usual - warned, Duration{});
  std::vector<Remainder> parts{{share_of(unwarned), {}, unwarned}};

  Duration span = usual - unwarned;
  if (brief == 0s) return {parts.front(), {share_of(span), {}, {}}};
  parts.push_back({share_of(span - span % brief), {}, brief});
  span %= brief;
  const Duration next = brief - warned % brief;
  const Duration unwrapped = std::min(span, brief - next);
  parts.push_back({share_of(unwrapped), next, next + unwrapped});
  parts.push_back({share_of(span - unwrapped), {}, span - unwrapped});
  return parts;
}

void add_class(Prediction& prediction, const Conditions& conditions, const ClientClass& clients) {
  Delay delay = detection(conditions);
  WorstCase worst{.detection = delay.longest()};
  if (!clients.conforms()) prediction.unbounded_share += clients.share;
  if (clients.pinned || clients.tail) {
    delay.tail = clients.pinned ? kForever : to_seconds(*clients.tail);
    prediction.departure.add(clients.share, delay);
    return;
  }

  worst.client_cache = to_seconds(clients.client_cache);
  if (conditions.failure != Failure::kRefused) {
    worst.connection_reuse = to_seconds(clients.connection_lifetime);
  }
  delay.spreads.insert(delay.spreads.end(), {worst.client_cache, worst.connection_reuse});
  if (clients.serve_stale) delay.tail = 1 / *clients.lookup_rate;

  const Duration lifetime = cache_lifetime(conditions.ttl, clients);
  const double expired =
      clients.lookup_rate ? 1 / (1 + *clients.lookup_rate * to_seconds(lifetime)) : 0;
  prediction.departure.add(clients.share * expired, delay);
  const Duration brief = cache_lifetime(conditions.min_ttl, clients);
  for (const Remainder& left : remainders(lifetime, brief, warning(conditions))) {
    Delay cached = delay;
    cached.fixed += to_seconds(left.least);
    cached.spreads.push_back(to_seconds(left.most - left.least));
    prediction.departure.add(clients.share * (1 - expired) * left.share, cached);
  }

  // An idle cache can be filled at any moment, so the bound does not rely on their rhythm.
  const Duration longest = std::max(lifetime - warning(conditions), std::min(brief, lifetime));
  worst.resolver_cache = to_seconds(longest + kExtraSecond);
  if (clients.conforms() && worst.total() > prediction.conforming.value_or(WorstCase{}).total()) {
    prediction.conforming = worst;
  }
}

}  // namespace

std::vector<WorstCase::Term> WorstCase::terms() const {
  return {{"detection", detection},
          {"resolver cache", resolver_cache},
          {"client cache", client_cache},
          {"connection reuse", connection_reuse}};
}

WorstCase::Term WorstCase::largest() const { return std::ranges::max(terms(), {}, &Term::seconds); }

double Prediction::worst() const { return unbounded_share > 0 ? kForever : conforming->total(); }

// Whatever else comes to delay a verdict belongs here, as a fixed or a spread wait.
Delay detection(const Conditions& conditions) {
  if (conditions.detected_after) return {.fixed = to_seconds(*conditions.detected_after)};
  Delay delay{.fixed = to_seconds(conditions.publication)};
  if (conditions.failure == Failure::kDrain) return delay;
  delay.spreads.push_back(to_seconds(conditions.probe.interval));
  delay.fixed += to_seconds(failing_probe(conditions) + confirmation(conditions));
  return delay;
}

Prediction predict(const Conditions& conditions) {
  Prediction prediction;
  for (const ClientClass& clients : conditions.clients) add_class(prediction, conditions, clients);
  return prediction;
}

Departure predict_anycast(const Conditions& conditions, Duration convergence) {
  Delay delay = detection(conditions);
  delay.spreads.push_back(to_seconds(convergence));
  Departure departure;
  departure.add(1, delay);
  return departure;
}

// An entry asks again one lifetime and one wait for a lookup after it last did.
double queries_per_second(const Conditions& conditions, double cache_entries) {
  double queries = 0;
  for (const ClientClass& clients : conditions.clients) {
    if (clients.pinned) continue;
    const double cycle =
        to_seconds(clients.tail.value_or(cache_lifetime(conditions.ttl, clients))) +
        (clients.lookup_rate && !clients.tail ? 1 / *clients.lookup_rate : 0);
    queries += clients.share * cache_entries / cycle;
  }
  return queries;
}

}  // namespace gslb::ttl
