#include "geo/atlas_compiler.h"

#include <algorithm>
#include <cmath>

namespace gslb {
namespace {

template <typename T>
void append_object_bytes(std::string& bytes, const T* objects, size_t count = 1) {
  bytes.append(reinterpret_cast<const char*>(objects), count * sizeof(T));
}

}  // namespace

uint32_t LayerCompiler::number(const Area& area, bool local) {
  key_.assign({area.country.code[0], area.country.code[1], static_cast<char>(area.continent),
               static_cast<char>(local)});
  append_object_bytes(key_, &area.network);
  append_object_bytes(key_, area.ranking.data(), area.ranking.size());
  const auto [known, is_new] = numbers_.try_emplace(key_, layer_.areas.size());
  if (is_new) {
    // Until finish(), only the length of the stored span means anything.
    layer_.areas.push_back(area);
    layer_.rankings.insert(layer_.rankings.end(), area.ranking.begin(), area.ranking.end());
  }
  return known->second;
}

void LayerCompiler::start_range(AddressBits first, uint32_t area) {
  if (ranges_.empty() || ranges_.back().value != area) ranges_.push_back({first, area});
}

void LayerCompiler::finish_family(Family family) {
  layer_.tables[static_cast<size_t>(family)] = RangeTable(ranges_);
  ranges_.clear();
}

AtlasLayer LayerCompiler::finish() {
  layer_.areas.shrink_to_fit();
  layer_.rankings.shrink_to_fit();
  std::span<const RegionId> rest = layer_.rankings;
  for (Area& area : layer_.areas) {
    area.ranking = rest.first(area.ranking.size());
    rest = rest.subspan(area.ranking.size());
  }
  return std::move(layer_);
}

AtlasCompiler::AtlasCompiler(const AtlasSpec& spec)
    : spec_(spec), regions_(spec.regions.begin(), spec.regions.end()) {
  start_family(Family::kIpv4);
}

void AtlasCompiler::add(const LocatedBlock& block) {
  if (block.family != family_) {
    finish_family();
    start_family(block.family);
  }
  if (block.first > next_) cover_through(block.first - 1, nullptr);
  cover_through(last_address(block.first, block.length), &block);
}

std::array<AtlasLayer, 2> AtlasCompiler::finish() {
  finish_family();
  if (family_ == Family::kIpv4) {
    start_family(Family::kIpv6);
    finish_family();
  }
  return {nearest_.finish(), ranked_.finish()};
}

void AtlasCompiler::start_family(Family family) {
  family_ = family;
  stretches_ = overlay(family, spec_.networks);
  stretch_ = 0;
  next_ = 0;
}

void AtlasCompiler::finish_family() {
  if (stretch_ < stretches_.size()) cover_through(kLastAddress, nullptr);
  nearest_.finish_family(family_);
  ranked_.finish_family(family_);
}

// Gives the addresses from next_ to `last` the place of `block`, or none if it is null.
void AtlasCompiler::cover_through(AddressBits last, const LocatedBlock* block) {
  for (;;) {
    const Stretch& stretch = stretches_[stretch_];
    const AreaNumbers areas =
        block != nullptr ? located_areas(*block, stretch.network) : unlocated_areas(stretch);
    nearest_.start_range(next_, areas.nearest);
    ranked_.start_range(next_, areas.ranked);

    next_ = std::min(last, stretch.last) + 1;
    if (stretch.last <= last) ++stretch_;
    if (stretch.last >= last) return;
  }
}

AtlasCompiler::AreaNumbers AtlasCompiler::unlocated_areas(const Stretch& stretch) {
  if (stretch.use == Stretch::Use::kCarriesIpv4 && stretch.network == Area::kNoNetwork) {
    return {kAreaOfInnerIpv4, kAreaOfInnerIpv4};
  }
  const Area area{.network = stretch.network};
  const bool local = stretch.use == Stretch::Use::kLocal;
  return {nearest_.number(area, local), ranked_.number(area, local)};
}

AtlasCompiler::AreaNumbers AtlasCompiler::located_areas(const LocatedBlock& block,
                                                        uint32_t network) {
  if (block.memo == LocatedBlock::kNoMemo || by_ranked_[block.memo].network != network) {
    const AreaNumbers numbers = number_areas(block.place, network);
    block.memo = numbers.ranked;
    if (block.memo >= by_ranked_.size()) by_ranked_.resize(block.memo + 1);
    by_ranked_[block.memo] = numbers;
  }
  return by_ranked_[block.memo];
}

AtlasCompiler::AreaNumbers AtlasCompiler::number_areas(const Place& place, uint32_t network) {
  rank_regions(place.coordinates);
  Area area{.ranking = ranking_, .network = network};
  if (std::ranges::binary_search(spec_.countries, place.country)) area.country = place.country;
  if (std::ranges::binary_search(spec_.continents, place.continent)) {
    area.continent = place.continent;
  }
  const uint32_t ranked = ranked_.number(area, false);
  if (!ranking_.empty()) area.ranking = area.ranking.first(1);
  return {nearest_.number(area, false), ranked, network};
}

void AtlasCompiler::rank_regions(Coordinates client) {
  // Distances are rounded, to a few metres at worst, so that equal ones tie whatever the error of
  // the arithmetic, and the region's id decides.
  constexpr double kStepsPerUnit = 0x1p40;
  const SpherePoint point(client);
  sort_keys_.clear();
  for (size_t id = 0; id < regions_.size(); ++id) {
    const double steps = point.squared_chord_to(regions_[id]) * kStepsPerUnit;
    sort_keys_.push_back(static_cast<uint64_t>(std::llrint(steps)) << 16 | id);
  }
  std::ranges::sort(sort_keys_);
  ranking_.clear();
  for (const uint64_t key : sort_keys_) ranking_.push_back(static_cast<RegionId>(key));
}

}  // namespace gslb
