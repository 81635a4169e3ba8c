#include "tests/steering/rig.h"

#include <algorithm>

#include "geo/latency/map.h"
#include "server/model/geography.h"
#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/support/must.h"

namespace gslb::test::steering_tests {
namespace {

constexpr Duration kRoundTrip = 5ms;
constexpr uint64_t kSampledSubnets = 2048;

steering::Client nth_subnet(const Prefix& block, uint64_t index) {
  const uint8_t length = block.address.is_v4() ? 24 : 48;
  const uint64_t high = block.address.high() + (index << (64 - length));
  return {ip("127.0.0.1"), Prefix{IpAddress::from_bits(block.address.family(), high), length}};
}

}  // namespace

IpAddress ip(std::string_view text) { return *IpAddress::parse(text); }
Prefix net(std::string_view text) { return *Prefix::parse(text); }

model::Endpoint endpoint_in(geo::RegionId region, std::string name,
                            const std::vector<std::string>& addresses, uint32_t weight) {
  model::Endpoint endpoint{.name = std::move(name), .region = region, .weight = weight};
  for (const std::string& address : addresses) endpoint.addresses.push_back(ip(address));
  return endpoint;
}

model::Plan four_regions() {
  model::Plan plan{.regions = {{"india", {19.1, 72.9}},
                               {"europe", {50.1, 8.7}},
                               {"east", {38.9, -77.4}},
                               {"west", {37.4, -122.0}}}};
  model::Service service{.name = "app.example.com",
                         .pool = model::Pool{.probes = model::Probes(1)}};
  service.pool.edit().probes[0].request.host = service.name;
  for (const geo::RegionId id : {kIndia, kEurope, kEast, kWest}) {
    service.pool.edit().endpoints.push_back(endpoint_in(
        id, plan.regions[id].name, {fmt::format("127.1.{}.1", id), fmt::format("fd00:{}::1", id)}));
  }
  plan.services.push_back(service);
  return plan;
}

model::Plan with_feeds(model::Plan plan) {
  for (model::Region& region : plan.regions) region.load.emplace();
  return plan;
}

Rig::Rig(const model::Plan& plan, const std::vector<std::string>& failing, uint64_t seed,
         steering::EngineMemory memory)
    : engine_(must(plan.to_model()), seed, now_, std::move(memory)) {
  for (const std::string& host : failing) set(host, Behaviour::kRefuses);
  compile_atlas();
  pass(2 * kRoundTrip);
}

void Rig::compile_atlas() {
  static const TemporaryGeoDatabase database({{kMumbai, 19.1, 72.9, "IN"},
                                              {kAnkara, 39.9, 32.9, "TR"},
                                              {kBerlin, 52.5, 13.4, "DE"},
                                              {kParis, 48.9, 2.4, "FR"},
                                              {kBoston, 42.4, -71.1, "US"},
                                              {kMumbai6, 19.1, 72.9, "IN"}});
  geo::AtlasSpec spec = model::atlas_spec(engine_.model());
  spec.databases = {database.path()};
  atlas_ =
      geo::Atlas::with_views(*geo::Atlas::compile(spec), model::atlas_views(engine_.model(), spec));
}

void Rig::follow(std::string_view latency_map) {
  Diagnostics diagnostics;
  auto map = geo::parse_latency_map(latency_map, "", {}, diagnostics);
  if (!map) throw std::runtime_error(diagnostics.to_string());
  atlas_ = geo::Atlas::with_latency_map(atlas_, std::make_shared<geo::LatencyMap>(*std::move(map)),
                                        model::atlas_views(engine_.model(), atlas_->spec()));
}

void Rig::send(steering::Event event) {
  const steering::Actions actions = engine_.handle(std::move(event), now_);
  on_actions(actions);
  notices_.insert(notices_.end(), actions.notices.begin(), actions.notices.end());
  for (const probes::ProbeOrder& order : actions.probes) {
    const std::string& host = order.check->destination.host;
    ++probe_counts_[host];
    probes::ProbeResult result{
        .id = order.id, .verdict = probes::Verdict::kFailed, .latency = kRoundTrip};
    if (behaviours_[host] == Behaviour::kPasses) {
      result.verdict = probes::Verdict::kPassed;
    } else if (behaviours_[host] == Behaviour::kRefuses) {
      result.cause = "connection refused";
    } else {
      result.cause = "timed out";
      result.latency = order.check->probe.timing.timeout;
    }
    in_flight_.emplace(now_ + result.latency, result);
  }
}

void Rig::pass(Duration time) {
  const Time end = now_ + time;
  for (;;) {
    const Time next_result = in_flight_.empty() ? kNever : in_flight_.begin()->first;
    const Time next = std::max(now_, std::min(next_result, engine_.next_deadline()));
    if (next > end) break;
    now_ = next;
    if (next == next_result) {
      send(steering::ProbesFinished{{in_flight_.extract(in_flight_.begin()).mapped()}});
    } else {
      send(steering::Tick{});
    }
  }
  now_ = end;
}

void Rig::reconfigure(const model::Plan& plan) {
  send(steering::ModelChanged{must(engine_.model().apply(plan.changes_from(engine_.model())))});
  compile_atlas();
}

void Rig::set(geo::RegionId region, Behaviour behaviour) {
  for (const model::Service& service : engine_.model().services) {
    for (const model::Endpoint& endpoint : service.pool->endpoints) {
      if (endpoint.region != region) continue;
      for (const IpAddress& address : endpoint.addresses) set(address.to_string(), behaviour);
    }
  }
}

void Rig::kill(geo::RegionId region, Behaviour how) {
  set(region, how);
  wait_for_region(region, true);
}

void Rig::revive(geo::RegionId region) {
  set(region, Behaviour::kPasses);
  wait_for_region(region, false);
}

void Rig::wait_for_region(geo::RegionId region, bool down) {
  const Time limit = now_ + 5min;
  for (const model::Pool& pool : engine_.model().pools) {
    for (const steering::Member& member : engine_.health().members(pool)) {
      if (pool.endpoints[member.endpoint].region != region) continue;
      while (engine_.health().target(member).status.breaker.down() != down) {
        CHECK(now_ < limit);
        pass(100ms);
      }
    }
  }
}

void Rig::report(geo::RegionId region, double utilization,
                 std::optional<probes::RequestCounts> counts) {
  send(steering::FeedRead{engine_.model().regions[region].name,
                          probes::LoadReport{utilization, "utilization", now_, counts}});
}

void Rig::keep_reporting(const std::vector<double>& utilizations, Duration time) {
  for (const Time end = now_ + time; now_ < end; pass(5s)) {
    for (size_t id = 0; id < utilizations.size(); ++id) {
      if (utilizations[id] >= 0) report(static_cast<geo::RegionId>(id), utilizations[id]);
    }
  }
}

void Rig::drain(steering::Drain drain) {
  if (drain.starts_at == Time()) drain.starts_at = now_;
  std::vector<steering::Drain> drains = engine_.drains();
  drains.push_back(std::move(drain));
  send(steering::DrainsChanged{drains});
}

steering::Trace Rig::explain(const steering::Client& client, Family family,
                             model::ServiceId service) const {
  return engine_.table()->explain(*atlas_, service, family, client);
}

steering::Decision Rig::decide(const steering::Client& client, Family family,
                               model::ServiceId service) const {
  return engine_.table()->decide(*atlas_, service, family, client);
}

steering::Decision Rig::ask(std::string_view block, Family family, model::ServiceId service) const {
  return decide(nth_subnet(net(block), 0), family, service);
}

std::string Rig::name_of(const steering::Decision& decision, model::ServiceId service) const {
  if (decision.answer == nullptr) return "SERVFAIL";
  if (decision.answer->endpoint == steering::SteeredAnswer::kFallback) return "fallback";
  return engine_.model().services[service].pool->endpoints[decision.answer->endpoint].name;
}

std::vector<std::string> Rig::placements(std::string_view block, model::ServiceId service) const {
  const Prefix prefix = net(block);
  std::vector<std::string> names;
  for (uint64_t index = 0; index < kSampledSubnets; ++index) {
    names.push_back(name_of(decide(nth_subnet(prefix, index), Family::kIpv4, service), service));
  }
  return names;
}

std::map<std::string, double> Rig::shares(std::string_view block, model::ServiceId service) const {
  std::map<std::string, double> shares;
  for (const std::string& name : placements(block, service)) shares[name] += 1.0 / kSampledSubnets;
  return shares;
}

std::vector<std::string> Rig::said(steering::Notice::Kind kind) const {
  std::vector<std::string> messages;
  for (const steering::Notice& notice : notices_) {
    if (notice.kind == kind) messages.push_back(notice.message);
  }
  return messages;
}

}  // namespace gslb::test::steering_tests
