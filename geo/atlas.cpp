#include "geo/atlas.h"

#include <malloc.h>

#include <algorithm>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "base/check.h"
#include "geo/atlas_compiler.h"
#include "geo/country_table.h"
#include "geo/databases.h"
#include "geo/latency/map_compiler.h"
#include "geo/rule_reach.h"

namespace gslb::geo {
namespace {

AreaMatch find_area(const AtlasLayer& layer, Family family, AddressBits address) noexcept {
  const RangeTable::Match match = layer.tables[static_cast<size_t>(family)].find(address);
  if (match.value != kAreaOfInnerIpv4) [[likely]] {
    return {&layer.areas[match.value], static_cast<uint8_t>(match.scope)};
  }
  const Ipv4Carrier& carrier = *std::ranges::find_if(
      kIpv4Carriers, [&](const Ipv4Carrier& block) { return block.contains(address); });
  const AreaMatch inner = find_area(layer, Family::kIpv4, carrier.inner(address));
  return {inner.area, static_cast<uint8_t>(std::max(match.scope, carrier.length + inner.scope))};
}

Result<AsnRanges> read_asns(const GeoDatabases& databases, const std::vector<Asn>& wanted,
                            RuleReach& reach) {
  AsnRanges ranges;
  if (wanted.empty()) return ranges;
  const auto collect = [&](const LocatedBlock& block) {
    if (std::exchange(block.memo, 0) == LocatedBlock::kNoMemo) reach.note_asn(block.asn);
    if (!std::ranges::binary_search(wanted, block.asn)) return;
    ranges[static_cast<size_t>(block.family)].push_back(
        {block.first, last_address(block.first, block.length), block.asn});
  };
  if (const Status walked = databases.walk(collect, {Reading::Subject::kAsn}); !walked) {
    return walked.error();
  }
  return ranges;
}

AsnRanges asns_in(const AtlasLayer& layer, const std::vector<Asn>& wanted) {
  AsnRanges ranges;
  if (wanted.empty()) return ranges;
  for (size_t family = 0; family < ranges.size(); ++family) {
    layer.tables[family].for_each_range([&](AddressBits first, AddressBits last, uint32_t area) {
      if (area != kAreaOfInnerIpv4 && std::ranges::binary_search(wanted, layer.areas[area].asn)) {
        ranges[family].push_back({first, last, layer.areas[area].asn});
      }
    });
  }
  return ranges;
}

Reading reading_for(const AtlasSpec& spec) {
  const bool by_distance_alone = spec.subdivisions.empty() && spec.countries.empty() &&
                                 spec.continents.empty() && !spec.by_latency;
  return {by_distance_alone ? Reading::Subject::kCoordinates : Reading::Subject::kPlace,
          spec.uses_registered_country};
}

Result<AtlasLayers> compile_layers(const AtlasSpec& spec, std::vector<std::string>& warnings,
                                   CountryTable::Builder& countries) {
  if (spec.subdivisions.size() > Area::kNoSubdivision) {
    return failure("geo rules can name at most {} subdivisions in all", Area::kNoSubdivision);
  }
  const auto databases = GeoDatabases::open(spec.databases);
  if (!databases) return databases.error();
  if (const Status located = databases->require_locations(); !located && spec.asns.empty()) {
    return located.error();
  }
  warnings = databases->warnings();
  RuleReach reach(spec);
  auto asns = read_asns(*databases, spec.asns, reach);
  if (!asns) return asns.error();

  AtlasCompiler compiler(spec, *std::move(asns));
  const auto add = [&](const LocatedBlock& block) {
    if (block.memo == LocatedBlock::kNoMemo) reach.note_place(block);
    compiler.add(block);
    if (spec.by_latency) countries.add(block);
  };
  if (const Status walked = databases->walk(add, reading_for(spec)); !walked) return walked.error();
  reach.report(warnings);
  return compiler.finish();
}

AtlasLayers derive_layers(const AtlasSpec& spec, const AtlasLayer& ranked, const ViewSpec& view) {
  AtlasCompiler compiler(spec, view, asns_in(ranked, view.asns));
  compiler.add(ranked);
  return compiler.finish();
}

AtlasLayers mapped_layers(const AtlasSpec& spec, const AtlasLayer& ranked,
                          const CountryTable& countries, const LatencyMap& map) {
  AtlasCompiler compiler(spec, asns_in(ranked, spec.asns));
  add_mapped_areas(spec, ranked, countries, map, compiler);
  return compiler.finish();
}

// With no regions there is nothing to steer, and so no scope to widen.
bool is_whole(const AtlasSpec& spec, const ViewSpec& view) {
  return spec.regions.empty() ||
         (view.regions.size() == spec.regions.size() && view.key_count() == spec.key_count() &&
          view.by_nearest == spec.by_nearest);
}

}  // namespace

std::shared_ptr<Atlas> Atlas::with_layers(AtlasLayers layers) const {
  auto atlas = std::make_shared<Atlas>();
  atlas->spec_ = spec_;
  atlas->warnings_ = warnings_;
  atlas->countries_ = countries_;
  atlas->layers_ = std::move(layers);
  return atlas;
}

Result<std::shared_ptr<const Atlas>> Atlas::compile(AtlasSpec spec) {
  auto atlas = std::make_shared<Atlas>();
  auto layers = [&] {
    CountryTable::Builder countries;
    auto compiled = compile_layers(spec, atlas->warnings_, countries);
    if (spec.by_latency) atlas->countries_ = std::make_shared<CountryTable>(countries.finish());
    return compiled;
  }();
  // Compiling takes several times the memory of the result, and malloc would keep it.
  malloc_trim(0);
  if (!layers) return layers.error();

  atlas->spec_ = std::make_shared<const AtlasSpec>(std::move(spec));
  atlas->layers_ = std::move(*layers);
  return std::shared_ptr<const Atlas>(std::move(atlas));
}

std::shared_ptr<const Atlas> Atlas::with_views(const std::shared_ptr<const Atlas>& atlas,
                                               std::span<const ViewSpec> wanted, size_t max_bytes) {
  const std::shared_ptr<Atlas> next = atlas->with_layers(atlas->layers_);
  std::unordered_set<uint64_t> seen;
  size_t taken = 0;
  size_t reused = 0;
  size_t bytes = 0;
  for (const ViewSpec& spec : wanted) {
    const uint64_t key = spec.key & ~ViewSpec::kByLatency;
    CHECK(key != 0);
    if (is_whole(atlas->spec(), spec) || !seen.insert(key).second) continue;
    // The view that passes the limit is kept, or every call would derive it only to drop it.
    if (taken == kMaxViews || bytes >= max_bytes) {
      ++next->views_left_out_;
      continue;
    }
    std::shared_ptr<const Atlas> view = atlas->views_[atlas->slot_of(key)].view;
    if (view) {
      ++reused;
    } else {
      view = atlas->with_layers(derive_layers(atlas->spec(), atlas->layers_.ranked, spec));
    }
    ++taken;
    bytes += view->memory_size();
    next->views_[next->slot_of(key)] = {key, std::move(view)};
  }
  if (taken > reused) malloc_trim(0);
  next->latency_map_ = atlas->latency_map_;
  next->mapped_ = with_mapped_views(atlas->mapped_, wanted, max_bytes);
  if (next->mapped_) {
    next->views_left_out_ = std::max(next->views_left_out_, next->mapped_->views_left_out_);
  }

  const size_t had =
      std::ranges::count_if(atlas->views_, [](const ViewSlot& slot) { return slot.key != 0; });
  const bool is_same = taken == reused && taken == had &&
                       next->views_left_out_ == atlas->views_left_out_ &&
                       next->mapped_ == atlas->mapped_;
  return is_same ? atlas : next;
}

std::shared_ptr<const Atlas> Atlas::with_mapped_views(const std::shared_ptr<const Atlas>& mapped,
                                                      std::span<const ViewSpec> wanted,
                                                      size_t max_bytes) {
  if (!mapped) return nullptr;
  std::vector<ViewSpec> by_latency;
  std::ranges::copy_if(wanted, std::back_inserter(by_latency),
                       [](const ViewSpec& view) { return (view.key & ViewSpec::kByLatency) != 0; });
  return with_views(mapped, by_latency, max_bytes);
}

std::shared_ptr<const Atlas> Atlas::with_latency_map(const std::shared_ptr<const Atlas>& atlas,
                                                     std::shared_ptr<const LatencyMap> map,
                                                     std::span<const ViewSpec> wanted) {
  if (map == atlas->latency_map_) return with_views(atlas, wanted);
  const std::shared_ptr<Atlas> next = atlas->with_layers(atlas->layers_);
  next->views_ = atlas->views_;
  if (map && atlas->mapped_ && map->steers_as(*atlas->latency_map_)) {
    next->mapped_ = atlas->mapped_;
  } else if (map && atlas->spec().by_latency && !map->entries.empty()) {
    malloc_trim(0);  // What building the map took would add to the peak.
    next->mapped_ = atlas->with_layers(
        mapped_layers(atlas->spec(), atlas->layers_.ranked, *atlas->countries_, *map));
    malloc_trim(0);
  }
  next->latency_map_ = std::move(map);
  return with_views(next, wanted);
}

Country Atlas::country_of(const IpAddress& address) const noexcept {
  if (!countries_) return {};
  const IpAddress plain = without_carrier(address);
  return countries_->find(plain.family(), to_bits(plain)).country;
}

AreaMatch Atlas::nearest(const IpAddress& address) const noexcept {
  return find_area(layers_.nearest, address.family(), to_bits(address));
}

AreaMatch Atlas::ranked(const IpAddress& address) const noexcept {
  return find_area(layers_.ranked, address.family(), to_bits(address));
}

}  // namespace gslb::geo
