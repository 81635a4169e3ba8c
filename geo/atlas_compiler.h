#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "geo/atlas.h"
#include "geo/databases.h"
#include "geo/distance_ranking.h"
#include "geo/overlay.h"
#include "geo/range_table.h"

namespace gslb::geo {

// The table value of addresses that lie wherever the IPv4 address inside them does.
inline constexpr uint32_t kAreaOfInnerIpv4 = RangeTable::kMaxValue;

// The areas of one layer. Equal ones get one number, so that their ranges merge.
class AreaNumbering {
 public:
  // `area.ranking` is copied. Local areas are told apart from otherwise equal ones.
  uint32_t number(const Area& area, bool local);
  [[nodiscard]] size_t size() const { return areas_.size(); }
  void move_into(AtlasLayer& layer);

 private:
  std::vector<Area> areas_;
  std::vector<RegionId> rankings_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::string key_;
};

// Lays located addresses over the network rules, the autonomous systems and the special blocks.
class AtlasCompiler {
 public:
  // `asns` are of those that it is to tell apart.
  AtlasCompiler(const AtlasSpec& spec, AsnRanges asns);
  // Tells apart only what `view` names.
  AtlasCompiler(const AtlasSpec& spec, ViewSpec view, AsnRanges asns);

  // Makes room for so many ranges of a family. Growing to it would take twice the memory.
  void reserve(size_t ranges) { ranges_.reserve(ranges); }
  // In the order of GeoDatabases::walk.
  void add(const LocatedBlock& block);
  // In place of blocks: all that the ranked layer of an atlas with the same spec has located.
  void add(const AtlasLayer& ranked);
  // Or addresses in ascending order, IPv4 first, with their area in the terms of the whole spec.
  // `memo` starts as LocatedBlock::kNoMemo, and may be kept between calls with an equal area.
  void add(Family family, AddressBits first, AddressBits last, const Area& area, uint32_t& memo);
  AtlasLayers finish();

 private:
  // What is kept about each area of the ranked layer.
  struct RankedArea {
    uint32_t nearest;  // The area of the other layer that holds it.
    uint32_t network;
    Asn asn;
  };

  // `locate()` gives the Area of the addresses, in the terms of the whole spec. `memo` is kept
  // between ranges for which it gives the same, and spares most of them the call.
  template <typename Locate>
  void add_located(Family family, AddressBits first, AddressBits last, uint32_t& memo,
                   const Locate& locate);
  template <typename AreaIn>
  void cover_through(AddressBits last, const AreaIn& area_in);
  void cover_unlocated_through(AddressBits last);
  void start_family(Family family);
  void finish_family();
  [[nodiscard]] decltype(Area::subdivisions) subdivisions_of(const LocatedBlock& block) const;
  uint32_t number_located(const Area& whole, const Stretch& stretch);
  uint32_t number(Area area, bool local);

  const AtlasSpec& spec_;
  ViewSpec view_;
  AsnRanges asns_;
  DistanceRanking by_distance_;
  std::vector<bool> is_in_view_;  // By RegionId.
  std::vector<RegionId> ranking_;

  AtlasLayers layers_;
  AreaNumbering nearest_;
  AreaNumbering ranked_;
  std::vector<RankedArea> by_ranked_;  // A memo is a position here.

  Family family_ = Family::kIpv4;
  std::vector<RangeTable::Range> ranges_;  // Of the ranked layer.
  std::vector<Stretch> stretches_;
  size_t stretch_ = 0;    // The one that holds next_; past the end once the family is covered.
  AddressBits next_ = 0;  // The first address not yet covered.
};

}  // namespace gslb::geo
