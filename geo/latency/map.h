#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/ip.h"
#include "base/time.h"
#include "geo/place.h"

namespace gslb::geo {

// A position in LatencyMap::regions. A map names its regions, so that it outlasts a reload.
using MapRegion = uint16_t;

// The clients of an entry: those who meet every condition that it has.
struct MapClients {
  std::optional<Prefix> network;
  std::optional<Country> country;    // The unknown one is for clients who are placed in none.
  std::optional<MapRegion> nearest;  // The region that distance puts first for them.

  // Of the entries that apply to a client, the strongest has the last word.
  [[nodiscard]] int strength() const;

  auto operator<=>(const MapClients&) const = default;
};

// Whose measurements are behind an entry.
enum class MapLevel : uint8_t { kWritten, kCountry, kBlock, kSubnet };

std::string_view to_string(MapLevel level);

struct Measurement {
  MapRegion region = 0;
  uint16_t count = 0;  // Of a subnet's observations, a block's subnets or a country's blocks.
  float median_ms = 0;

  bool operator==(const Measurement&) const = default;
};

// What `explain` tells of an entry. It plays no part in steering.
struct Evidence {
  MapLevel level = MapLevel::kWritten;
  bool is_waiting = false;  // It keeps an earlier order until it has its turn to move.
  std::optional<Time> newest;
  std::vector<Measurement> measurements;

  bool operator==(const Evidence&) const = default;
};

struct MapEntry {
  MapClients clients;
  std::vector<MapRegion> order;  // These come first, and the rest as they would without the entry.
  Evidence evidence;

  bool operator==(const MapEntry&) const = default;
};

// Which regions are quickest for which clients: see docs/latency-map.md.
struct LatencyMap {
  static constexpr int kVersion = 1;
  static constexpr std::string_view kNoCountry = "none";
  static constexpr size_t kMaxBytes = size_t{256} << 20;
  static constexpr size_t kMaxEntries = 1'000'000;
  static constexpr size_t kMaxRegions = 1024;

  // The entries that apply to a client, the weakest first. `nearest` is a region's name, or empty.
  // It is quicker if told that no network has a prefix under `shortest` bits.
  [[nodiscard]] std::vector<const MapEntry*> entries_for(const IpAddress& client, Country country,
                                                         std::string_view nearest,
                                                         int shortest = 0) const;
  // Whether the two differ in nothing but their evidence and their time.
  [[nodiscard]] bool steers_as(const LatencyMap& other) const;
  // Equal for maps that steer alike, on any node.
  [[nodiscard]] uint64_t steering_digest() const;
  // As an entry's line begins.
  [[nodiscard]] std::string describe(const MapClients& clients) const;

  bool operator==(const LatencyMap&) const = default;

  std::optional<Time> built;
  std::vector<std::string> regions;  // Every name that it uses.
  // Its maker weighed all of `regions` and no others, so any other keeps its place by distance.
  bool lists_all_regions = false;
  std::vector<MapEntry> entries;  // In the order of their clients, no two of which are the same.
};

// Nothing if there are errors, each of which has its line in `file`. Regions that are not among
// `configured` stay in the map, steer nobody, and are warned of.
std::optional<LatencyMap> parse_latency_map(std::string_view text, const std::string& file,
                                            std::span<const std::string> configured,
                                            Diagnostics& diagnostics);
// Parsing it gives the same map.
std::string to_text(const LatencyMap& map);

}  // namespace gslb::geo
