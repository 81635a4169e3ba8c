#include "tools/latency_eval/world.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/text.h"
#include "geo/latency/map_ranking.h"
#include "tests/geo_fixtures/geo_fixtures.h"

namespace gslb::latency_eval {
namespace {

double draw_lognormal(double median, double sigma, Random& random) {
  const double radius = std::sqrt(-2 * std::log(random.unit()));
  return median * std::exp(sigma * radius * std::cos(2 * std::numbers::pi * random.unit()));
}

}  // namespace

double draw_access_ms(Random& random) { return draw_lognormal(12, 0.7, random); }

std::vector<std::string> RegionSet::names() const {
  std::vector<std::string> sites;
  for (const std::string_view city : split(cities, ' ')) {
    sites.push_back(fmt::format("{}-{}", provider, city));
  }
  return sites;
}

World::World(const Paths& paths, const RegionSet& set, size_t subnets_a_block, Database database)
    : subnets_a_block_(subnets_a_block), paths_(paths.anchors.size()) {
  geo::AtlasSpec spec{.by_latency = true, .region_names = set.names()};
  for (const std::string& name : spec.region_names) {
    const auto site = std::ranges::find(paths.sites, name, &Site::name);
    spec.regions.push_back({site->location});
    for (size_t block = 0; block < paths_.size(); ++block) {
      paths_[block].push_back(paths.anchors[block].ms[site - paths.sites.begin()]);
    }
  }
  std::vector<GeoFixtureRow> rows;
  for (const Anchor& anchor : paths.anchors) {
    const auto [latitude, longitude] =
        database == Database::kCity ? anchor.city : anchor.country_centre;
    rows.push_back({address_of(rows.size() * subnets_a_block).to_string() + "/20", latitude,
                    longitude, anchor.country});
  }
  const TemporaryGeoDatabase file(std::move(rows));
  spec.databases = {file.path()};
  geography_ = *geo::Geography::open(spec);
  atlas_ = *geo::Atlas::compile(std::move(spec));
}

IpAddress World::address_of(size_t subnet) const {
  const uint64_t bits = (11 << 24) + (block_of(subnet) << 12) + (subnet % subnets_a_block_ << 8);
  return IpAddress::from_bits(Family::kIpv4, bits << 32);
}

geo::RegionId World::best_for(size_t subnet) const {
  return std::ranges::min_element(paths_of(subnet)) - paths_of(subnet).begin();
}

void World::slow_down(geo::RegionId region, double ms) {
  for (std::vector<double>& paths : paths_) paths[region] += ms;
}

View World::draw_view(size_t subnet, double access_ms, Random& random) const {
  const double of_user = draw_lognormal(access_ms, 0.6, random);
  View view = paths_of(subnet);
  for (double& ms : view) {
    ms += of_user - 4 * std::log(random.unit());
    if (random.chance(0.15)) ms += 40 * (std::pow(random.unit(), -1 / 1.5) - 1);
    if (random.chance(0.01)) ms += 1000;
  }
  return view;
}

View World::forge_view(size_t subnet) const {
  const std::vector<double>& paths = paths_of(subnet);
  View view(paths.size(), 900);
  view[std::ranges::max_element(paths) - paths.begin()] = 1;
  return view;
}

geo::SampleTable World::empty_table() const {
  return geo::SampleTable(atlas_->spec().region_names);
}

void World::report(geo::SampleTable& table, size_t subnet, const View& view, Time time) const {
  for (size_t region = 0; region < view.size(); ++region) {
    if (view[region] < 0) continue;
    table.add({time, address_of(subnet), static_cast<geo::RegionId>(region), view[region]});
  }
}

void World::serve(std::shared_ptr<const geo::LatencyMap> map) {
  atlas_ = geo::Atlas::with_latency_map(atlas_, std::move(map), {});
}

std::span<const geo::RegionId> World::ranking(size_t subnet) const {
  return atlas_->view(geo::ViewSpec::kByLatency).ranked(address_of(subnet)).area->ranking;
}

geo::RegionOrder World::ranking_of_block(size_t subnet) const {
  const geo::MapRanking ranking(*atlas_->latency_map(), atlas_->spec().region_names,
                                atlas_->spec().regions);
  const IpAddress address = address_of(subnet);
  const std::span<const geo::RegionId> by_distance = atlas_->ranked(address).area->ranking;
  auto entries = ranking.entries_for(address, atlas_->country_of(address), by_distance);
  std::erase_if(entries,
                [](auto* entry) { return entry->evidence.level == geo::MapLevel::kSubnet; });
  return ranking.rank(entries, by_distance);
}

}  // namespace gslb::latency_eval
