#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/result.h"
#include "geo/place.h"
#include "geo/range_table.h"
#include "geo/shared_array.h"
#include "geo/subdivision.h"

namespace gslb::geo {

// A position in the configuration's list of regions.
using RegionId = uint16_t;

class CountryTable;
struct LatencyMap;

// The clients that are told apart.
struct Distinctions {
  // What the geo rules name, each sorted and without repeats.
  std::vector<Prefix> networks;
  std::vector<Asn> asns;
  std::vector<Subdivision> subdivisions;
  std::vector<Country> countries;
  std::vector<Continent> continents;
  // Those whose nearest regions differ. If not, only Atlas::ranked() knows about distance.
  bool by_nearest = true;

  [[nodiscard]] size_t key_count() const {
    return networks.size() + asns.size() + subdivisions.size() + countries.size() +
           continents.size();
  }
  bool operator==(const Distinctions&) const = default;
};

struct AtlasSpec : Distinctions {
  std::vector<std::string> databases;     // The first that locates an address wins. May be empty.
  std::vector<Position> regions;          // By RegionId.
  bool uses_registered_country = true;    // As Reading has it.
  bool by_latency = false;                // Some view is to follow a latency map.
  std::vector<std::string> region_names;  // By RegionId, and only with `by_latency`.

  bool operator==(const AtlasSpec&) const = default;
};

// The part of an AtlasSpec that some services use. Each list is a sorted subset of the spec's.
struct ViewSpec : Distinctions {
  // Set in the key of a view that follows the latency map. Without a map it makes no difference.
  static constexpr uint64_t kByLatency = uint64_t{1} << 63;

  uint64_t key = 0;  // Never 0. Equal keys mean equal views of one atlas.
  std::vector<RegionId> regions;
};

// Addresses that steering need not tell apart.
struct Area {
  static constexpr uint32_t kNoNetwork = UINT32_MAX;
  static constexpr uint16_t kNoSubdivision = UINT16_MAX;

  std::span<const RegionId> ranking;  // Nearest first; empty when no database locates it.
  uint32_t network = kNoNetwork;      // The longest match among AtlasSpec::networks.
  Asn asn;                            // Unknown unless in AtlasSpec::asns.
  // Positions in AtlasSpec::subdivisions, the narrowest first. Those that it lacks come last.
  std::array<uint16_t, Subdivision::kLevels> subdivisions{kNoSubdivision, kNoSubdivision};
  Country country;                            // Unknown unless in AtlasSpec::countries.
  Continent continent = Continent::kUnknown;  // Unknown unless in AtlasSpec::continents.
  // A latency map ranks it, but no database locates it. Only Atlas::ranked() has that ranking.
  bool is_only_mapped = false;
};

struct AreaMatch {
  const Area* area;
  uint8_t scope;  // The shortest prefix of the address that lies wholly in the area.
};

// The areas at one level of detail, and which addresses lie in each. Copies share their memory.
struct AtlasLayer {
  std::array<RangeTable, 2> tables;  // By Family. Values are positions in `areas`.
  SharedArray<Area> areas;
  SharedArray<RegionId> rankings;  // What the areas' spans point into.
};

struct AtlasLayers {
  AtlasLayer nearest;
  AtlasLayer ranked;
  size_t memory_size = 0;  // A table that the two share counts once.
};

// Geo databases and rules compiled into flat range tables. It keeps no database open.
//
// A private, loopback or link-local block that no database locates is an area apart from its
// neighbours. An IPv4-mapped or 6to4 address that neither a database nor a network rule covers lies
// in the area of the IPv4 address inside it.
//
// A view is the atlas as it would be with only some of its regions and rules, so that the others do
// not narrow its scopes. It has the spec(), the RegionIds and the network numbers of the whole.
//
// A latency map is compiled into a second atlas inside this one, with views of its own, in which
// the map's order stands wherever distance would.
class Atlas {
 public:
  static constexpr size_t kMaxViews = 32;
  static constexpr size_t kMaxViewBytes = size_t{48} << 20;

  Atlas() = default;
  Atlas(const Atlas&) = delete;
  Atlas& operator=(const Atlas&) = delete;

  static Result<std::shared_ptr<const Atlas>> compile(AtlasSpec spec);

  // `atlas` with these views and no others, or `atlas` itself if nothing differs. They are taken in
  // order until there are kMaxViews or they have reached `max_bytes`. A repeated key costs nothing,
  // nor does a view of everything. Each that `atlas` lacks takes a pass over the ranked layer.
  static std::shared_ptr<const Atlas> with_views(const std::shared_ptr<const Atlas>& atlas,
                                                 std::span<const ViewSpec> wanted,
                                                 size_t max_bytes = kMaxViewBytes);
  // `atlas` with this map, or with none if it is null; then as with_views(), which keeps the map.
  static std::shared_ptr<const Atlas> with_latency_map(const std::shared_ptr<const Atlas>& atlas,
                                                       std::shared_ptr<const LatencyMap> map,
                                                       std::span<const ViewSpec> wanted);
  // The whole atlas, whose scopes are sound for any view, for key 0 or a view that it lacks.
  [[nodiscard]] const Atlas& view(uint64_t key) const noexcept {
    const Atlas& whole = (key & ViewSpec::kByLatency) != 0 && mapped_ ? *mapped_ : *this;
    const ViewSlot& slot = whole.views_[whole.slot_of(key & ~ViewSpec::kByLatency)];
    return slot.view ? *slot.view : whole;
  }
  // Whether view() gives a view, and not the whole.
  [[nodiscard]] bool has_view(uint64_t key) const noexcept {
    const Atlas* found = &view(key);
    return found != this && found != mapped_.get();
  }
  // How many of the wanted views were past the limits.
  [[nodiscard]] size_t views_left_out() const noexcept { return views_left_out_; }

  [[nodiscard]] const AtlasSpec& spec() const noexcept { return *spec_; }
  // May be null. It is kept, though not compiled, even without AtlasSpec::by_latency.
  [[nodiscard]] const std::shared_ptr<const LatencyMap>& latency_map() const noexcept {
    return latency_map_;
  }
  // Unknown without AtlasSpec::by_latency.
  [[nodiscard]] Country country_of(const IpAddress& address) const noexcept;
  // About its databases, and the rules that they cannot match. Each starts with the path of one.
  [[nodiscard]] const std::vector<std::string>& warnings() const noexcept { return warnings_; }
  // Of its own tables, without those of its views.
  [[nodiscard]] size_t memory_size() const noexcept { return layers_.memory_size; }

  // The ranking holds the nearest region alone, so the area and its scope are as wide as can be.
  // Without Distinctions::by_nearest it holds any one region, which says only that it is located.
  [[nodiscard]] AreaMatch nearest(const IpAddress& address) const noexcept;
  // These start loading what nearest() will read. The second needs what the first loads.
  void prefetch_index(const IpAddress& address) const noexcept {
    layers_.nearest.tables[static_cast<size_t>(address.family())].prefetch_index(to_bits(address));
  }
  void prefetch(const IpAddress& address) const noexcept {
    layers_.nearest.tables[static_cast<size_t>(address.family())].prefetch(to_bits(address));
  }
  // The ranking holds every region.
  [[nodiscard]] AreaMatch ranked(const IpAddress& address) const noexcept;

 private:
  static constexpr int kViewSlotBits = 7;
  static_assert(kMaxViews < 1 << kViewSlotBits);

  struct ViewSlot {
    uint64_t key = 0;  // 0 if vacant.
    std::shared_ptr<const Atlas> view;
  };

  // It has no views, and no map.
  [[nodiscard]] std::shared_ptr<Atlas> with_layers(AtlasLayers layers) const;
  // As with_views(), for the atlas inside.
  static std::shared_ptr<const Atlas> with_mapped_views(const std::shared_ptr<const Atlas>& mapped,
                                                        std::span<const ViewSpec> wanted,
                                                        size_t max_bytes);

  // The slot that holds `key`, or else the vacant one where it belongs.
  [[nodiscard]] size_t slot_of(uint64_t key) const noexcept {
    size_t at = key * 0x9e3779b97f4a7c15 >> (64 - kViewSlotBits);
    while (views_[at].key != key && views_[at].key != 0) at = (at + 1) % views_.size();
    return at;
  }

  AtlasLayers layers_;
  std::shared_ptr<const Atlas> mapped_;  // Null unless a map has something to say.
  std::shared_ptr<const LatencyMap> latency_map_;
  std::shared_ptr<const CountryTable> countries_;  // Only with AtlasSpec::by_latency.
  std::shared_ptr<const AtlasSpec> spec_ = std::make_shared<const AtlasSpec>();
  std::vector<std::string> warnings_;
  std::array<ViewSlot, 1 << kViewSlotBits> views_;
  size_t views_left_out_ = 0;
};

}  // namespace gslb::geo
