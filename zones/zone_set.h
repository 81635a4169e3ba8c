#pragma once

#include <bitset>
#include <deque>
#include <memory>

#include "base/copy_on_write.h"
#include "base/diagnostics.h"
#include "zones/name_index.h"
#include "zones/wire/name.h"
#include "zones/zone.h"
#include "zones/zone_builder.h"

namespace gslb::zones {

// A sequence of zones that is cheap to copy.
class ZoneList {
 public:
  using Item = std::shared_ptr<const Zone>;

  struct Iterator {
    using value_type = Item;
    using difference_type = std::ptrdiff_t;

    const Item& operator*() const noexcept { return (*list)[position]; }
    Iterator& operator++() noexcept {
      ++position;
      return *this;
    }
    Iterator operator++(int) noexcept { return {list, position++}; }
    bool operator==(const Iterator&) const = default;

    const ZoneList* list = nullptr;
    size_t position = 0;
  };

  [[nodiscard]] Iterator begin() const noexcept { return {this, 0}; }
  [[nodiscard]] Iterator end() const noexcept { return {this, size()}; }
  [[nodiscard]] size_t size() const noexcept { return items_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] const Item& operator[](size_t position) const noexcept { return items_[position]; }
  [[nodiscard]] const Item& at(size_t position) const noexcept {
    CHECK(position < size());
    return items_[position];
  }
  [[nodiscard]] const Item& front() const noexcept { return at(0); }

 private:
  friend class ZoneSet;

  ChunkedVector<Item> items_;
};

// All the zones of a server. They may be nested. Copies are cheap, and share the zones.
class ZoneSet {
 public:
  // No zone with its origin may be present.
  void add(std::shared_ptr<const Zone> zone);
  // A zone with its origin must be present.
  void replace(std::shared_ptr<const Zone> zone);

  // The deepest zone that a folded name is within, or null.
  [[nodiscard]] const Zone* find(NameView name) const noexcept;
  // Where in all() the zone with its origin is. There must be one.
  [[nodiscard]] size_t position_of(const Zone& zone) const;
  // In the order of adding.
  [[nodiscard]] const ZoneList& all() const { return zones_; }

 private:
  ZoneList zones_;
  CopyOnWrite<NameIndex> by_origin_;
  std::bitset<kMaxNameSize + 1> origin_sizes_;  // Spares most suffixes a lookup.
};

void report_outside_zones(const SteeredName& steered, Diagnostics& diagnostics);

// Add every zone and fill it, then add the steered names, then finish.
class ZoneSetBuilder {
 public:
  explicit ZoneSetBuilder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  // Null, with an error reported, when the zone was added before. The pointer stays valid.
  ZoneBuilder* add_zone(NameView origin, const SourceLocation& where);
  // Goes to the deepest zone that holds the name; it is an error if none does.
  void add_steered(SteeredName steered);

  // Zones with errors are left out.
  ZoneSet finish();

 private:
  Diagnostics& diagnostics_;
  std::deque<ZoneBuilder> zones_;
  NameIndex by_origin_;
};

}  // namespace gslb::zones
