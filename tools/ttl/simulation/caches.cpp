#include "tools/ttl/simulation/caches.h"

#include <algorithm>
#include <cmath>

#include "tools/ttl/simulation/placement.h"

namespace gslb::ttl {

Caches::Caches(const Scenario& scenario, const geo::Atlas& atlas, const steering::Table& table,
               Resets resets)
    : scenario_(scenario),
      atlas_(atlas),
      resets_(std::move(resets)),
      random_(scenario.seed ^ stable_hash("caches")),
      first_group_{0},
      calendar_(scenario.duration / scenario.step),
      queries_(scenario.plan.services.size()) {
  for (size_t id = 0; id < scenario.populations.size(); ++id) add_population(id, table);
}

void Caches::add_population(size_t id, const steering::Table& table) {
  const Population& population = scenario_.populations[id];
  const bool has_ipv4 = scenario_.plan.services[population.service].pool->serves(Family::kIpv4);
  uint32_t cache = 0;
  for (const ClientClass& clients : population.clients) {
    const double count = std::max(1.0, std::round(clients.share * population.caches));
    groups_.push_back({.population = id,
                       .service = population.service,
                       .family = has_ipv4 ? Family::kIpv4 : Family::kIpv6,
                       .clients = &clients,
                       .share_of_stream = clients.share / count,
                       .streams_at = std::vector<uint32_t>(scenario_.plan.regions.size() + 1)});
    const uint32_t end = cache + static_cast<uint32_t>(count);
    while (cache < end) add_stream(cache++, table);
  }
  first_group_.push_back(groups_.size());
}

void Caches::add_stream(uint32_t cache, const steering::Table& table) {
  Group& group = groups_.back();
  const ClientClass& clients = *group.clients;
  Stream& stream = streams_.emplace_back(
      Stream{.group = static_cast<uint32_t>(groups_.size() - 1), .cache = cache});
  const double lifetime = to_seconds(ask(stream, table));
  stream.connected = stream.known = stream.resolved;
  ++group.streams_at[stream.connected];
  if (clients.pinned) return;

  const double idle = clients.lookup_rate ? 1 / *clients.lookup_rate : 0;
  stream.expires = from_seconds(std::max(0.0, random_.between(-idle, lifetime)));
  if (clients.serve_stale) stream.expires += random_wait(idle);
  if (clients.tail) stream.expires = random_wait(to_seconds(*clients.tail));
  schedule(stream.expires, {static_cast<uint32_t>(streams_.size() - 1), Stage::kResolver});
}

Duration Caches::ask(Stream& stream, const steering::Table& table) {
  const Group& group = groups_[stream.group];
  steering::Client client = client_of(group.population, stream.cache, scenario_.seed);
  client.nonce = static_cast<uint32_t>(mix(++asked_));
  if (!scenario_.populations[group.population].ecs) client.subnet.reset();
  const steering::Decision decision = table.decide(atlas_, group.service, group.family, client);
  if (decision.answer == nullptr ||
      decision.answer->endpoint == steering::SteeredAnswer::kFallback) {
    stream.resolved = static_cast<geo::RegionId>(scenario_.plan.regions.size());
  } else {
    const model::Service& service = scenario_.plan.services[group.service];
    stream.resolved = service.pool->endpoints[decision.answer->endpoint].region;
  }
  return std::max<Duration>(std::chrono::seconds(decision.ttl), group.clients->resolver_floor);
}

void Caches::advance(size_t step, const steering::Table& table) {
  now_ = static_cast<int64_t>(step) * scenario_.step;
  // One renewal may add the next to this same step.
  while (!calendar_[step].empty()) {
    for (const Renewal renewal : std::exchange(calendar_[step], {})) {
      switch (renewal.stage) {
        case Stage::kResolver:
          renew_resolver(renewal.stream, table);
          break;
        case Stage::kClient:
          renew_client(renewal.stream);
          break;
        case Stage::kConnection:
          renew_connection(renewal.stream);
          break;
      }
    }
  }
}

void Caches::renew_resolver(uint32_t id, const steering::Table& table) {
  Stream& stream = streams_[id];
  const Group& group = groups_[stream.group];
  const ClientClass& clients = *group.clients;
  const geo::RegionId before = stream.resolved;
  Duration lifetime = ask(stream, table);
  if (stream.resolved != before) schedule_periodic(clients.client_cache, {id, Stage::kClient});

  bool fetched = true;
  if (clients.tail) {
    lifetime = random_wait(to_seconds(*clients.tail));
  } else if (clients.serve_stale) {
    lifetime += random_wait(1 / *clients.lookup_rate);
  } else if (clients.lookup_rate) {
    // An expired entry holds nothing back, so its traffic follows the table until it is filled.
    fetched = random_wait(1 / *clients.lookup_rate) < scenario_.step;
  }
  if (fetched) ++queries_[group.service];
  stream.expires += std::max(fetched ? lifetime : Duration{}, scenario_.step);
  schedule(stream.expires, {id, Stage::kResolver});
}

void Caches::renew_client(uint32_t id) {
  Stream& stream = streams_[id];
  const Group& group = groups_[stream.group];
  stream.known = stream.resolved;
  const bool has_connection =
      stream.connected < scenario_.plan.regions.size() && !resets_(group.service, stream.connected);
  schedule_periodic(has_connection ? group.clients->connection_lifetime : Duration{},
                    {id, Stage::kConnection});
}

void Caches::renew_connection(uint32_t id) {
  Stream& stream = streams_[id];
  std::vector<uint32_t>& streams_at = groups_[stream.group].streams_at;
  --streams_at[stream.connected];
  stream.connected = stream.known;
  ++streams_at[stream.connected];
  ++moves_;
}

void Caches::schedule(Duration at, Renewal renewal) {
  const auto step = static_cast<size_t>(at / scenario_.step);
  if (step < calendar_.size()) calendar_[step].push_back(renewal);
}

// A renewal that changes nothing need not happen, so these are scheduled only after a change.
void Caches::schedule_periodic(Duration period, Renewal renewal) {
  Duration wait{};
  if (period > 0s) {
    const uint64_t salt = mix(scenario_.seed + static_cast<uint64_t>(renewal.stage));
    const Duration phase =
        from_seconds(to_seconds(period) * to_unit_interval(mix(salt + renewal.stream)));
    wait = period - (now_ + phase) % period;
  }
  schedule(now_ + wait, renewal);
}

Duration Caches::random_wait(double mean_seconds) {
  return from_seconds(-mean_seconds * std::log(random_.unit()));
}

double Caches::share(size_t population, geo::RegionId region) const {
  double share = 0;
  for (size_t id = first_group_[population]; id < first_group_[population + 1]; ++id) {
    share += groups_[id].share_of_stream * groups_[id].streams_at[region];
  }
  return share;
}

}  // namespace gslb::ttl
