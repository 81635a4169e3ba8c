#include "geo/atlas_compiler.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/check.h"

namespace gslb::geo {
namespace {

template <typename T>
void append_object_bytes(std::string& bytes, const T* objects, size_t count = 1) {
  bytes.append(reinterpret_cast<const char*>(objects), count * sizeof(T));
}

ViewSpec view_of_all(const AtlasSpec& spec) {
  ViewSpec view{spec, 0, std::vector<RegionId>(spec.regions.size())};
  std::iota(view.regions.begin(), view.regions.end(), 0);
  return view;
}

}  // namespace

uint32_t AreaNumbering::number(const Area& area, bool local) {
  key_.assign({area.country.code[0], area.country.code[1], static_cast<char>(area.continent),
               static_cast<char>(local), static_cast<char>(area.is_only_mapped)});
  append_object_bytes(key_, &area.network);
  append_object_bytes(key_, &area.asn);
  append_object_bytes(key_, &area.subdivisions);
  append_object_bytes(key_, area.ranking.data(), area.ranking.size());
  const auto [known, is_new] = numbers_.try_emplace(key_, areas_.size());
  if (is_new) {
    // Until move_into(), only the length of the stored span means anything.
    areas_.push_back(area);
    rankings_.insert(rankings_.end(), area.ranking.begin(), area.ranking.end());
  }
  return known->second;
}

void AreaNumbering::move_into(AtlasLayer& layer) {
  areas_.shrink_to_fit();
  rankings_.shrink_to_fit();
  std::span<const RegionId> rest = rankings_;
  for (Area& area : areas_) {
    area.ranking = rest.first(area.ranking.size());
    rest = rest.subspan(area.ranking.size());
  }
  layer.areas = SharedArray(std::move(areas_));
  layer.rankings = SharedArray(std::move(rankings_));
}

AtlasCompiler::AtlasCompiler(const AtlasSpec& spec, AsnRanges asns)
    : AtlasCompiler(spec, view_of_all(spec), std::move(asns)) {}

AtlasCompiler::AtlasCompiler(const AtlasSpec& spec, ViewSpec view, AsnRanges asns)
    : spec_(spec),
      view_(std::move(view)),
      asns_(std::move(asns)),
      by_distance_(spec.regions),
      is_in_view_(spec.regions.size()) {
  for (const RegionId region : view_.regions) {
    CHECK(region < is_in_view_.size());
    is_in_view_[region] = true;
  }
  start_family(Family::kIpv4);
}

// Gives each address from next_ to `last` the area that `area_in` has for its stretch.
template <typename AreaIn>
void AtlasCompiler::cover_through(AddressBits last, const AreaIn& area_in) {
  for (;;) {
    const Stretch& stretch = stretches_[stretch_];
    const uint32_t area = area_in(stretch);
    if (ranges_.empty() || ranges_.back().value != area) ranges_.push_back({next_, area});

    next_ = std::min(last, stretch.last) + 1;
    if (stretch.last <= last) ++stretch_;
    if (stretch.last >= last) return;
  }
}

void AtlasCompiler::cover_unlocated_through(AddressBits last) {
  cover_through(last, [this](const Stretch& stretch) {
    const bool is_named = stretch.network != Area::kNoNetwork || stretch.asn.known();
    if (stretch.use == Stretch::Use::kCarriesIpv4 && !is_named) return kAreaOfInnerIpv4;
    return number({.network = stretch.network, .asn = stretch.asn},
                  stretch.use == Stretch::Use::kLocal);
  });
}

template <typename Locate>
void AtlasCompiler::add_located(Family family, AddressBits first, AddressBits last, uint32_t& memo,
                                const Locate& locate) {
  if (family != family_) {
    finish_family();
    start_family(family);
  }
  if (first > next_) cover_unlocated_through(first - 1);
  cover_through(last, [&](const Stretch& stretch) {
    if (memo == LocatedBlock::kNoMemo || by_ranked_[memo].network != stretch.network ||
        by_ranked_[memo].asn != stretch.asn) {
      memo = number_located(locate(), stretch);
    }
    return memo;
  });
}

void AtlasCompiler::add(const LocatedBlock& block) {
  add_located(block.family, block.first, last_address(block.first, block.length), block.memo, [&] {
    return Area{.ranking = by_distance_.rank(block.place.coordinates),
                .subdivisions = subdivisions_of(block),
                .country = block.place.country,
                .continent = block.place.continent};
  });
}

void AtlasCompiler::add(const AtlasLayer& ranked) {
  std::vector<uint32_t> memos(ranked.areas.size(), LocatedBlock::kNoMemo);
  for (const Family family : kFamilies) {
    ranked.tables[static_cast<size_t>(family)].for_each_range(
        [&](AddressBits first, AddressBits last, uint32_t area) {
          if (area == kAreaOfInnerIpv4 || ranked.areas[area].ranking.empty()) return;
          add(family, first, last, ranked.areas[area], memos[area]);
        });
  }
}

void AtlasCompiler::add(Family family, AddressBits first, AddressBits last, const Area& area,
                        uint32_t& memo) {
  add_located(family, first, last, memo, [&] { return area; });
}

AtlasLayers AtlasCompiler::finish() {
  finish_family();
  if (family_ == Family::kIpv4) {
    start_family(Family::kIpv6);
    finish_family();
  }
  nearest_.move_into(layers_.nearest);
  ranked_.move_into(layers_.ranked);
  for (const AtlasLayer* layer : {&layers_.nearest, &layers_.ranked}) {
    layers_.memory_size += layer->areas.memory_size() + layer->rankings.memory_size();
  }
  return std::move(layers_);
}

void AtlasCompiler::start_family(Family family) {
  family_ = family;
  stretches_ = overlay(family, view_.networks, asns_);
  for (Stretch& stretch : stretches_) {
    if (stretch.network == Area::kNoNetwork) continue;
    const Prefix& network = view_.networks[stretch.network];
    const auto in_spec = std::ranges::lower_bound(spec_.networks, network);
    CHECK(in_spec != spec_.networks.end() && *in_spec == network);
    stretch.network = in_spec - spec_.networks.begin();
  }
  ranges_.clear();
  stretch_ = 0;
  next_ = 0;
}

void AtlasCompiler::finish_family() {
  if (stretch_ < stretches_.size()) cover_unlocated_through(kLastAddress);
  RangeTable& ranked = layers_.ranked.tables[static_cast<size_t>(family_)];
  RangeTable& nearest = layers_.nearest.tables[static_cast<size_t>(family_)];
  ranked = RangeTable(ranges_);
  layers_.memory_size += ranked.memory_size();
  // The nearest region settles the whole ranking, as with two regions, so the numbers agree.
  if (nearest_.size() == ranked_.size()) {
    nearest = ranked;
    return;
  }

  for (RangeTable::Range& range : ranges_) {
    if (range.value != kAreaOfInnerIpv4) range.value = by_ranked_[range.value].nearest;
  }
  const auto is_same = [](const auto& a, const auto& b) { return a.value == b.value; };
  ranges_.erase(std::unique(ranges_.begin(), ranges_.end(), is_same), ranges_.end());
  nearest = RangeTable(ranges_);
  layers_.memory_size += nearest.memory_size();
}

decltype(Area::subdivisions) AtlasCompiler::subdivisions_of(const LocatedBlock& block) const {
  auto named = Area().subdivisions;
  if (spec_.subdivisions.empty()) return named;
  for (const Subdivision& subdivision : block.subdivisions()) {
    const auto found = std::ranges::lower_bound(spec_.subdivisions, subdivision);
    if (found == spec_.subdivisions.end() || *found != subdivision) continue;
    const auto position = static_cast<uint16_t>(found - spec_.subdivisions.begin());
    // A part may have the name of what it lies in.
    if (position != named[0]) named = {position, named[0]};
  }
  return named;
}

uint32_t AtlasCompiler::number_located(const Area& whole, const Stretch& stretch) {
  ranking_.clear();
  for (const RegionId region : whole.ranking) {
    if (is_in_view_[region]) ranking_.push_back(region);
  }
  Area area{.ranking = ranking_,
            .network = stretch.network,
            .asn = stretch.asn,
            .is_only_mapped = whole.is_only_mapped};
  std::ranges::copy_if(whole.subdivisions, area.subdivisions.begin(), [this](uint16_t position) {
    return position != Area::kNoSubdivision &&
           std::ranges::binary_search(view_.subdivisions, spec_.subdivisions[position]);
  });
  if (std::ranges::binary_search(view_.countries, whole.country)) area.country = whole.country;
  if (std::ranges::binary_search(view_.continents, whole.continent)) {
    area.continent = whole.continent;
  }
  return number(area, false);
}

// Returns its number in the ranked layer.
uint32_t AtlasCompiler::number(Area area, bool local) {
  const uint32_t ranked = ranked_.number(area, local);
  if (ranked == by_ranked_.size()) {
    if (area.is_only_mapped) {
      area.ranking = {};
    } else if (!area.ranking.empty()) {
      area.ranking = view_.by_nearest ? area.ranking.first(1) : std::span(view_.regions).first(1);
    }
    by_ranked_.push_back({nearest_.number(area, local), area.network, area.asn});
  }
  return ranked;
}

}  // namespace gslb::geo
