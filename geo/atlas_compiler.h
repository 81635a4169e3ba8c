#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "geo/atlas.h"
#include "geo/databases.h"
#include "geo/overlay.h"
#include "geo/range_table.h"

namespace gslb {

// The table value of addresses that lie wherever the IPv4 address inside them does.
inline constexpr uint32_t kAreaOfInnerIpv4 = RangeTable::kMaxValue;

// Builds one layer of an atlas, giving equal areas one number so that their ranges merge.
class LayerCompiler {
 public:
  // `area.ranking` is copied. Local areas are told apart from otherwise equal ones.
  uint32_t number(const Area& area, bool local);
  // In ascending order.
  void start_range(AddressBits first, uint32_t area);
  void finish_family(Family family);
  AtlasLayer finish();

 private:
  AtlasLayer layer_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::string key_;
  std::vector<RangeTable::Range> ranges_;
};

// Lays the located blocks of the databases over the network rules and special blocks.
class AtlasCompiler {
 public:
  explicit AtlasCompiler(const AtlasSpec& spec);

  // In the order of GeoDatabases::walk.
  void add(const LocatedBlock& block);
  // The layer of nearest regions, and that of full rankings.
  std::array<AtlasLayer, 2> finish();

 private:
  struct AreaNumbers {
    uint32_t nearest;
    uint32_t ranked;
    uint32_t network = Area::kNoNetwork;
  };

  void start_family(Family family);
  void finish_family();
  void cover_through(AddressBits last, const LocatedBlock* block);
  AreaNumbers unlocated_areas(const Stretch& stretch);
  AreaNumbers located_areas(const LocatedBlock& block, uint32_t network);
  AreaNumbers number_areas(const Place& place, uint32_t network);
  void rank_regions(Coordinates client);

  const AtlasSpec& spec_;
  std::vector<SpherePoint> regions_;
  LayerCompiler nearest_;
  LayerCompiler ranked_;
  std::vector<AreaNumbers> by_ranked_;  // A block's memo is a position here.
  std::vector<uint64_t> sort_keys_;
  std::vector<RegionId> ranking_;

  Family family_ = Family::kIpv4;
  std::vector<Stretch> stretches_;
  size_t stretch_ = 0;    // The one that holds next_; past the end once the family is covered.
  AddressBits next_ = 0;  // The first address not yet covered.
};

}  // namespace gslb
