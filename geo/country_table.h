#pragma once

#include <array>
#include <vector>

#include "geo/databases.h"
#include "geo/range_table.h"

namespace gslb::geo {

// The country of every address, whatever the rules name. Copies share their memory.
class CountryTable {
 public:
  class Builder {
   public:
    // In the order of GeoDatabases::walk.
    void add(const LocatedBlock& block);
    [[nodiscard]] CountryTable finish() const;

   private:
    using Ranges = std::vector<RangeTable::Range>;

    void start_at(Family family, AddressBits first, Country country);

    std::array<Ranges, 2> ranges_{Ranges(1), Ranges(1)};  // By Family.
  };

  struct Match {
    Country country;
    AddressBits last;  // It is the same at least this far.
  };

  static uint32_t value_of(Country country);

  [[nodiscard]] Match find(Family family, AddressBits address) const noexcept;

 private:
  std::array<RangeTable, 2> tables_;  // By Family.
};

}  // namespace gslb::geo
