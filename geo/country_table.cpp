#include "geo/country_table.h"

namespace gslb::geo {

uint32_t CountryTable::value_of(Country country) {
  return static_cast<uint8_t>(country.code[0]) << 8 | static_cast<uint8_t>(country.code[1]);
}

CountryTable::Match CountryTable::find(Family family, AddressBits address) const noexcept {
  const auto [value, scope] = tables_[static_cast<size_t>(family)].find(address);
  return {{{static_cast<char>(value >> 8), static_cast<char>(value)}},
          last_address(address, scope)};
}

void CountryTable::Builder::add(const LocatedBlock& block) {
  start_at(block.family, block.first, block.place.country);
  const AddressBits last = last_address(block.first, block.length);
  if (last != kLastAddress) start_at(block.family, last + 1, Country());
}

void CountryTable::Builder::start_at(Family family, AddressBits first, Country country) {
  Ranges& ranges = ranges_[static_cast<size_t>(family)];
  const uint32_t value = value_of(country);
  if (ranges.back().first == first) ranges.pop_back();
  if (ranges.empty() || ranges.back().value != value) ranges.push_back({first, value});
}

CountryTable CountryTable::Builder::finish() const {
  CountryTable table;
  table.tables_ = {RangeTable(ranges_[0]), RangeTable(ranges_[1])};
  return table;
}

}  // namespace gslb::geo
