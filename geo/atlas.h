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

namespace gslb {

// A position in the configuration's list of regions.
using RegionId = uint16_t;

struct AtlasSpec {
  std::vector<std::string> databases;  // The first that locates an address wins. May be empty.
  std::vector<Coordinates> regions;    // By RegionId.
  // What the geo rules name, each sorted and without repeats. Only these are told apart.
  std::vector<Prefix> networks;
  std::vector<Country> countries;
  std::vector<Continent> continents;

  bool operator==(const AtlasSpec&) const = default;
};

// Addresses that steering need not tell apart.
struct Area {
  static constexpr uint32_t kNoNetwork = UINT32_MAX;

  std::span<const RegionId> ranking;          // Nearest first; empty when no database locates it.
  uint32_t network = kNoNetwork;              // The longest match among AtlasSpec::networks.
  Country country;                            // Unknown unless in AtlasSpec::countries.
  Continent continent = Continent::kUnknown;  // Unknown unless in AtlasSpec::continents.
};

struct AreaMatch {
  const Area* area;
  uint8_t scope;  // The shortest prefix of the address that lies wholly in the area.
};

// The areas at one level of detail, and which addresses lie in each.
struct AtlasLayer {
  std::array<RangeTable, 2> tables;  // By Family. Values are positions in `areas`.
  std::vector<Area> areas;
  std::vector<RegionId> rankings;  // What the areas' spans point into.
};

// Geo databases and rules compiled into flat range tables. It keeps no database open.
//
// A private, loopback or link-local block that no database locates is an area apart from its
// neighbours. An IPv4-mapped or 6to4 address that neither a database nor a network rule covers lies
// in the area of the IPv4 address inside it.
class Atlas {
 public:
  Atlas() = default;
  Atlas(const Atlas&) = delete;
  Atlas& operator=(const Atlas&) = delete;

  static Result<std::shared_ptr<const Atlas>> compile(AtlasSpec spec);

  [[nodiscard]] const AtlasSpec& spec() const noexcept { return spec_; }

  // The ranking holds the nearest region alone, so the area and its scope are as wide as can be.
  [[nodiscard]] AreaMatch nearest(const IpAddress& address) const noexcept;
  // These start loading what nearest() will read. The second needs what the first loads.
  void prefetch_index(const IpAddress& address) const noexcept {
    nearest_.tables[static_cast<size_t>(address.family())].prefetch_index(to_bits(address));
  }
  void prefetch(const IpAddress& address) const noexcept {
    nearest_.tables[static_cast<size_t>(address.family())].prefetch(to_bits(address));
  }
  // The ranking holds every region.
  [[nodiscard]] AreaMatch ranked(const IpAddress& address) const noexcept;

 private:
  AtlasSpec spec_;
  AtlasLayer nearest_;
  AtlasLayer ranked_;
};

}  // namespace gslb
