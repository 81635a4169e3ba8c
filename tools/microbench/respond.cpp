#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/random.h"
#include "geo/latency/map.h"
#include "server/model/difference.h"
#include "server/model/geography.h"
#include "server/query/look_ahead.h"
#include "server/query/responder.h"
#include "server/signing/sign_ahead.h"
#include "server/steering/engine.h"
#include "tools/microbench/benchmarks.h"
#include "zones/generated_zone.h"

namespace gslb {
namespace {

constexpr size_t kSubnets = 100'000;

// Virginia, Oregon, Dublin, Mumbai, Tokyo and São Paulo.
constexpr std::array<geo::Coordinates, 6> kSites{
    {{38.9, -77.4}, {45.8, -119.7}, {53.3, -6.3}, {19.1, 72.9}, {35.7, 139.7}, {-23.5, -46.6}}};

// Regions past the sixth are scattered around the first six.
model::Region make_region(size_t number, Random& random) {
  geo::Coordinates location = kSites[number % kSites.size()];
  if (number >= kSites.size()) {
    location.latitude += random.between(-15, 15);
    location.longitude += random.between(-30, 30);
  }
  return {fmt::format("region-{}", number), location};
}

std::vector<model::Endpoint> endpoints_in(geo::RegionId region, ServiceShape shape) {
  const auto endpoint = [region](const char* name, uint32_t weight, int number) {
    return model::Endpoint{
        name, region, weight, {*IpAddress::parse(fmt::format("192.0.2.{}", number + region))}};
  };
  if (shape == ServiceShape::kPlain) return {endpoint("only", 1, 0)};
  return {endpoint("stable", 95, 0), endpoint("canary", 5, 100)};
}

// Adds the pool to the plan, and gives an endpoint that stands for it.
model::Endpoint nest(model::Plan& plan, model::Pool pool, geo::RegionId region) {
  pool.name = fmt::format("pool-{}", plan.pools.size());
  const std::string& name = plan.pools.emplace_back(std::move(pool)).name;
  return {.name = name, .region = region, .options = model::EndpointOptions{.pool = name}};
}

model::Pool make_pool(model::Plan& plan, ServiceShape shape) {
  model::Pool world;
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(plan.regions.size()); ++id) {
    std::vector<model::Endpoint> here = endpoints_in(id, shape);
    if (shape == ServiceShape::kNested) {
      here = {nest(plan, {.policy = model::Policy::kWeighted, .endpoints = here}, id)};
    }
    world.endpoints.insert(world.endpoints.end(), here.begin(), here.end());
  }
  if (shape != ServiceShape::kNested) return world;
  return {.policy = model::Policy::kFailover,
          .endpoints = {nest(plan, std::move(world), model::Endpoint::kNoRegion),
                        {.name = "sorry", .addresses = {*IpAddress::parse("192.0.2.255")}}}};
}

model::Plan make_plan(AnsweredSite site, Random& random) {
  model::Plan plan;
  for (size_t id = 0; id < site.regions; ++id) plan.regions.push_back(make_region(id, random));
  for (size_t id = 0; id < site.services; ++id) {
    plan.services.push_back(
        {.name = fmt::format("app{}.gslb.example.com", id), .pool = make_pool(plan, site.shape)});
    if (site.map_entries > 0) plan.services.back().pool.edit().policy = model::Policy::kLatency;
  }
  return plan;
}

zones::ZoneSet make_zones(const model::Model& model, bool is_signed) {
  Diagnostics diagnostics;
  zones::ZoneSetBuilder zones(diagnostics);
  const zones::Nameserver nameserver{*zones::Name::parse("ns1.example.com")};
  zones::ZoneBuilder& zone = *zones.add_zone(*zones::Name::parse("gslb.example.com"), {});
  if (is_signed) {
    const zones::StoredKey key{
        .key = zones::SigningKey::generate(zone.origin(), zones::KeyAlgorithm::kEcdsaP256, 3600),
        .timing = {.activate = Time()}};
    zone.sign_with(std::make_shared<zones::KeySchedule>(
        *zones::KeySchedule::make({&key, 1}, Time(), diagnostics)));
  }
  zones::add_generated_records(zone, {&nameserver, 1});
  for (const model::Service& service : model.services)
    zones.add_steered(query::steered_name(service));
  return zones.finish();
}

struct QueryBytes {
  std::array<uint8_t, 64> bytes;
  uint8_t size;
};

QueryBytes make_query(const model::Service& service, const IpAddress& subnet, bool sets_do) {
  // ID 0 and no flags; one question and one additional record.
  constexpr std::array<uint8_t, query::kHeaderSize> kHeader{0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1};
  // An OPT record for 1232 bytes, with an IPv4 /24 whose three octets are still to come.
  const uint8_t flags = sets_do ? 0x80 : 0;
  const std::array<uint8_t, 19> opt{0,  0, 41, 4, 208, 0, 0, flags, 0, 0,
                                    11, 0, 8,  0, 7,   0, 1, 24,    0};
  QueryBytes query;
  zones::WireWriter writer(query.bytes);
  writer.put(kHeader);
  writer.put(zones::Name::parse(service.name)->wire());
  writer.u16(static_cast<uint16_t>(zones::RecordType::kA));
  writer.u16(zones::kClassIn);
  writer.put(opt);
  writer.put(subnet.bytes().first(3));
  CHECK(writer.ok());
  query.size = writer.size();
  return query;
}

// Different /24s that the database locates.
std::vector<IpAddress> draw_subnets(const geo::Atlas& atlas, Random& random) {
  std::vector<IpAddress> subnets;
  std::set<IpAddress> used;
  for (size_t tries = 0; tries < 100 * kSubnets && subnets.size() < kSubnets; ++tries) {
    const IpAddress subnet = IpAddress::from_bits(Family::kIpv4, random.next()).masked(24);
    if (atlas.nearest(subnet).area->ranking.empty() || !used.insert(subnet).second) continue;
    subnets.push_back(subnet);
  }
  return subnets;
}

// Each for a random service.
std::vector<QueryBytes> make_queries(const model::Model& model, std::span<const IpAddress> subnets,
                                     bool sets_do, Random& random) {
  std::vector<QueryBytes> queries;
  for (const IpAddress& subnet : subnets) {
    queries.push_back(
        make_query(model.services[random.below(model.services.size())], subnet, sets_do));
  }
  return queries;
}

std::shared_ptr<const geo::LatencyMap> make_map(std::vector<std::string> regions,
                                                std::span<const IpAddress> subnets) {
  Random random(2);
  geo::LatencyMap map{.regions = std::move(regions)};
  for (const IpAddress& subnet : subnets) {
    const size_t first = random.below(map.regions.size());
    const size_t second = (first + 1 + random.below(map.regions.size() - 1)) % map.regions.size();
    map.entries.push_back(
        {{Prefix{subnet, 24}},
         {static_cast<geo::MapRegion>(first), static_cast<geo::MapRegion>(second)}});
  }
  std::ranges::sort(map.entries, {}, &geo::MapEntry::clients);
  return std::make_shared<const geo::LatencyMap>(std::move(map));
}

struct Workload {
  query::Snapshot snapshot;
  std::vector<QueryBytes> queries;
  size_t next = 0;  // Carries over, so that short runs do not keep to the same few subnets.
};

Result<Workload> make_workload(AnsweredSite site, const std::string& geo_database) {
  Random random(1);
  const auto planned = make_plan(site, random).to_model();
  if (!planned) return planned.error();
  const std::shared_ptr<const model::Model>& model = *planned;
  geo::AtlasSpec spec = model::atlas_spec(*model);
  spec.databases = {geo_database};
  const auto atlas = geo::Atlas::compile(std::move(spec));
  if (!atlas) return atlas.error();

  const std::vector<IpAddress> subnets = draw_subnets(**atlas, random);
  if (subnets.size() < kSubnets) return failure("the database locates too few IPv4 subnets");

  const auto catalog = query::with_latency_map(
      {make_zones(*model, site.is_signed), model, *atlas},
      site.map_entries == 0
          ? nullptr
          : make_map((*atlas)->spec().region_names, std::span(subnets).first(site.map_entries)));
  return Workload{{catalog, steering::Engine(model, /*seed=*/1, Time()).table(),
                   signing::sign_ahead(catalog, nullptr, nullptr, Time())},
                  make_queries(*model, subnets, site.is_signed, random)};
}

void answer_queries(benchmark::State& state, Workload& workload) {
  query::Request request{.source = *IpAddress::parse("127.0.0.1")};
  std::array<uint8_t, query::kMaxUdpReplySize> reply;
  int64_t scope_sum = 0;
  size_t size = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const QueryBytes& query = workload.queries[workload.next++ % kSubnets];
    request.message = zones::Bytes(query.bytes).first(query.size);
    const query::Outcome outcome = query::respond(workload.snapshot, request, reply);
    CHECK(outcome.steered);
    size = outcome.size;
    scope_sum += outcome.steered->scope;
  }
  state.counters["reply_bytes"] = size;
  state.counters["mean_scope"] = benchmark::Counter(scope_sum, benchmark::Counter::kAvgIterations);
}

// As a busy UDP worker does. The time is still that of one query.
void answer_batches(benchmark::State& state, Workload& workload) {
  query::Request request{.source = *IpAddress::parse("127.0.0.1")};
  std::array<uint8_t, query::kMaxUdpReplySize> reply;
  while (state.KeepRunningBatch(query::kMaxBatchSize)) {
    FixedList<query::Query, query::kMaxBatchSize> batch;
    while (!batch.full()) {
      const QueryBytes& query = workload.queries[workload.next++ % kSubnets];
      request.message = zones::Bytes(query.bytes).first(query.size);
      batch.emplace(*workload.snapshot.catalog, request);
    }
    query::look_ahead(workload.snapshot, batch);
    for (const query::Query& query : batch) {
      CHECK(query::respond(workload.snapshot, query, reply).steered);
    }
  }
}

}  // namespace

void register_respond(AnsweredSite site, const std::string& geo_database) {
  constexpr std::array kShapeNames{"", "/pairs", "/nested"};
  // Made on first use, and kept: it takes seconds, and the library calls many times.
  const auto workload = std::make_shared<std::optional<Result<Workload>>>();
  for (const auto& [verb, answer] :
       {std::pair{"respond", &answer_queries}, {"batch", &answer_batches}}) {
    const std::string name =
        fmt::format("{}/services:{}/regions:{}{}{}{}", verb, site.services, site.regions,
                    kShapeNames[static_cast<size_t>(site.shape)], site.is_signed ? "/signed" : "",
                    site.map_entries > 0 ? fmt::format("/latency:{}", site.map_entries) : "");
    benchmark::RegisterBenchmark(name.c_str(), [=, run = answer](benchmark::State& state) {
      if (!*workload) *workload = make_workload(site, geo_database);
      Result<Workload>& made = **workload;
      if (!made) return state.SkipWithError(made.error().message.c_str());
      run(state, *made);
    });
  }
}

}  // namespace gslb
