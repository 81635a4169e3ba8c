#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/result.h"
#include "geo/address_bits.h"
#include "geo/mmdb_file.h"
#include "geo/place.h"

namespace gslb::geo {

// The country database that comes with the programs.
std::string bundled_database_path();

struct Location {
  Place place;
  std::string file;
  Prefix network;  // As that file has it: an IPv4 one for a mapped or 6to4 address.
};

struct LocatedBlock {
  static constexpr uint32_t kNoMemo = UINT32_MAX;

  Family family;
  AddressBits first;
  int length;
  const Place& place;
  // The visitor's own, kept between the blocks that share a record, so that it can cache its work.
  uint32_t& memo;

  [[nodiscard]] Prefix prefix() const {
    return {to_address(family, first), static_cast<uint8_t>(length)};
  }
};

// Geo databases, held in memory. The first that locates an address wins, except that one which
// knows only where the network is registered comes after all the others.
class GeoDatabases {
 public:
  using Visitor = std::function<void(const LocatedBlock&)>;

  static Result<GeoDatabases> open(std::span<const std::string> paths);

  // Each starts with the path of its file.
  [[nodiscard]] std::vector<std::string> warnings() const;

  // Nothing when no database has a sound record that locates it.
  [[nodiscard]] std::optional<Location> locate(const IpAddress& address) const;

  // Visits every located block once: IPv4 and then IPv6, each in ascending order. Fails on reaching
  // a corrupt part of a file.
  [[nodiscard]] Status walk(const Visitor& visit, PlaceDetail detail = PlaceDetail::kAll) const;

 private:
  std::vector<MmdbFile> files_;
};

}  // namespace gslb::geo
