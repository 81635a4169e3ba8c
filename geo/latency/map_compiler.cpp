#include "geo/latency/map_compiler.h"

#include <algorithm>
#include <unordered_map>

#include "geo/latency/map_ranking.h"

namespace gslb::geo {
namespace {

// Goes up through the addresses of one family, past the edges of a map's networks.
class NetworkCursor {
 public:
  NetworkCursor(const LatencyMap& map, Family family) : family_(family), rest_(map.entries) {}

  // Gives the last address that lies in just the same networks. `address` must never go down.
  AddressBits advance_to(AddressBits address) {
    AddressBits last = kLastAddress;
    for (; !rest_.empty(); rest_ = rest_.subspan(1)) {
      const std::optional<Prefix>& network = rest_.front().clients.network;
      if (!network || network->address.family() != family_) continue;
      const AddressBits first = to_bits(network->address);
      if (first > address) {
        last = first - 1;
        break;
      }
      close_before(first);
      open_.push_back(last_address(first, network->length));
    }
    close_before(address);
    return open_.empty() ? last : std::min(last, open_.back());
  }

  [[nodiscard]] bool is_in_network() const { return !open_.empty(); }

 private:
  void close_before(AddressBits address) {
    while (!open_.empty() && open_.back() < address) open_.pop_back();
  }

  Family family_;
  std::span<const MapEntry> rest_;
  std::vector<AddressBits> open_;  // The last address of each, the outermost first.
};

class MapOverlay {
 public:
  MapOverlay(const AtlasSpec& spec, const CountryTable& countries, const LatencyMap& map,
             Family family, AtlasCompiler& compiler)
      : countries_(countries),
        ranking_(map, spec.region_names, spec.regions),
        family_(family),
        networks_(map, family),
        compiler_(compiler) {}

  // In ascending order. It is cut wherever the country or the networks change.
  void add(AddressBits first, AddressBits last, const Area& area, uint32_t area_number) {
    for (;;) {
      const CountryTable::Match country = countries_.find(family_, first);
      const AddressBits end = std::min({last, country.last, networks_.advance_to(first)});
      if (networks_.is_in_network()) {
        Mapped mapped = map_area(first, country.country, area);
        add_piece(first, end, area, mapped);
      } else {
        const uint64_t key = uint64_t{area_number} << 32 | CountryTable::value_of(country.country);
        const auto [known, is_new] = outside_networks_.try_emplace(key);
        if (is_new) known->second = map_area(first, country.country, area);
        add_piece(first, end, area, known->second);
      }
      if (end == last) return;
      first = end + 1;
    }
  }

 private:
  struct Mapped {
    RegionOrder order;
    uint32_t memo = LocatedBlock::kNoMemo;
  };

  [[nodiscard]] Mapped map_area(AddressBits first, Country country, const Area& area) const {
    return {ranking_.rank(ranking_.entries_for(to_address(family_, first), country, area.ranking),
                          area.ranking)};
  }

  void add_piece(AddressBits first, AddressBits last, Area area, Mapped& mapped) {
    if (mapped.order.empty()) return;
    area.is_only_mapped = area.ranking.empty();
    area.ranking = mapped.order;
    compiler_.add(family_, first, last, area, mapped.memo);
  }

  const CountryTable& countries_;
  MapRanking ranking_;
  Family family_;
  NetworkCursor networks_;
  AtlasCompiler& compiler_;
  std::unordered_map<uint64_t, Mapped> outside_networks_;  // By area and country.
};

// Generous, since room that is never written costs nothing. Borders cut ranges, and so does each
// end of a network.
size_t expected_ranges(const AtlasLayer& ranked, const LatencyMap& map) {
  size_t ranges = 0;
  for (const RangeTable& table : ranked.tables) {
    table.for_each_range([&ranges](AddressBits, AddressBits, uint32_t) { ++ranges; });
  }
  return 2 * (ranges + map.entries.size());
}

}  // namespace

void add_mapped_areas(const AtlasSpec& spec, const AtlasLayer& ranked,
                      const CountryTable& countries, const LatencyMap& map,
                      AtlasCompiler& compiler) {
  compiler.reserve(expected_ranges(ranked, map));
  for (const Family family : kFamilies) {
    MapOverlay overlay(spec, countries, map, family, compiler);
    ranked.tables[static_cast<size_t>(family)].for_each_range(
        [&](AddressBits first, AddressBits last, uint32_t area) {
          if (area != kAreaOfInnerIpv4) overlay.add(first, last, ranked.areas[area], area);
        });
  }
}

}  // namespace gslb::geo
