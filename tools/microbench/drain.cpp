#include <benchmark/benchmark.h>

#include "base/random.h"
#include "server/insight/drain_check.h"
#include "server/model/difference.h"
#include "server/model/geography.h"
#include "tools/microbench/benchmarks.h"

namespace gslb {
namespace {

struct Estate {
  model::Policy policy;
  size_t services;
  size_t pools;  // Each service has its own if they are as many.
  size_t endpoints;
  size_t regions;
};

model::Plan plan_estate(const Estate& estate) {
  Random random(1);
  model::Plan plan;
  for (size_t id = 0; id < estate.regions; ++id) {
    model::Region& region = plan.regions.emplace_back(model::Region{fmt::format("region-{}", id)});
    region.location.latitude += random.between(-35, 60);
    region.location.longitude += random.between(-125, 145);
    region.load.emplace();
  }
  model::Pool pool{.policy = estate.policy};
  for (size_t id = 0; id < estate.endpoints; ++id) {
    pool.endpoints.push_back(
        {.name = fmt::format("e{}", id),
         .region = static_cast<geo::RegionId>(id % estate.regions),
         .addresses = {*IpAddress::parse(fmt::format("127.1.{}.{}", id / 256, id % 256))}});
  }
  const bool shared = estate.pools < estate.services;
  for (size_t id = 0; shared && id < estate.pools; ++id) {
    plan.pools.emplace_back(pool).name = fmt::format("pool-{}", id);
  }
  for (size_t id = 0; id < estate.services; ++id) {
    model::Service& service =
        plan.services.emplace_back(model::Service{fmt::format("app{}.example.com", id)});
    if (shared) {
      service.pool_name = plan.pools[id % estate.pools].name;
    } else {
      service.pool = pool;
    }
  }
  return plan;
}

// Every region is near its target, so that the load has far to go.
Result<insight::ServerState> busy_situation(const Estate& estate, const std::string& geo_database) {
  const auto model = plan_estate(estate).to_model();
  if (!model) return model.error();
  geo::AtlasSpec spec = model::atlas_spec(**model);
  spec.databases = {geo_database};
  const auto atlas = geo::Atlas::compile(std::move(spec));
  if (!atlas) return atlas.error();
  insight::ServerState state = insight::ServerState::at_rest(
      std::make_shared<const query::Catalog>(query::Catalog{zones::ZoneSet(), *model, *atlas}),
      Time(1000h));
  for (steering::RegionLoad& load : state.loads) {
    load.report = probes::LoadReport{0.79, "utilization", state.now};
  }
  return state;
}

void register_estate(const Estate& estate, const std::string& geo_database) {
  const std::string name = fmt::format(
      "judge_drain/{}/services:{}/pools:{}/endpoints:{}/regions:{}", to_string(estate.policy),
      estate.services, estate.pools, estate.endpoints, estate.regions);
  const auto judge = [=](benchmark::State& state) {
    const Result<insight::ServerState> server = busy_situation(estate, geo_database);
    if (!server) return state.SkipWithError(server.error().message.c_str());
    const steering::Drain drain{
        .region = "region-0", .starts_at = server->now, .created_at = server->now};
    for ([[maybe_unused]] const auto iteration : state) {
      benchmark::DoNotOptimize(insight::check_drain(*server, drain));
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), judge)->Iterations(2)->Unit(benchmark::kMillisecond);
}

}  // namespace

void register_drain_checks(const std::string& geo_database) {
  for (const model::Policy policy :
       {model::Policy::kNearest, model::Policy::kFailover, model::Policy::kWeighted}) {
    register_estate({policy, 100, 100, 1'000, 10}, geo_database);
    register_estate({policy, 100, 100, 1'000, 1'000}, geo_database);
    register_estate({policy, 10'000, 100, 60, 60}, geo_database);
  }
}

}  // namespace gslb
