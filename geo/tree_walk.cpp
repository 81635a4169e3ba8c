#include "geo/tree_walk.h"

#include <vector>

#include "base/hash.h"

namespace gslb {
namespace {

// Numbers the records of one file by their offsets. It is asked once for each of millions of
// networks, for which std::unordered_map takes several times as long.
class RecordNumbers {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  [[nodiscard]] uint32_t find(uint32_t offset) const { return slots_[position(offset)].number; }

  void add(uint32_t offset, uint32_t number) {
    if (++count_ * 2 > slots_.size()) {
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
        if (slot.number != kAbsent) slots_[position(slot.offset)] = slot;
      }
    }
    slots_[position(offset)] = {offset, number};
  }

 private:
  struct Slot {
    uint32_t offset = 0;
    uint32_t number = kAbsent;
  };

  [[nodiscard]] size_t position(uint32_t offset) const {
    const size_t mask = slots_.size() - 1;
    size_t at = mix(offset) & mask;
    while (slots_[at].number != kAbsent && slots_[at].offset != offset) at = (at + 1) & mask;
    return at;
  }

  std::vector<Slot> slots_{64};
  size_t count_ = 0;
};

class TreeWalk {
 public:
  TreeWalk(std::span<const MmdbFile> files, const GeoDatabases::Visitor& visit) : visit_(visit) {
    // A tree has each node visited once. The margin is for writers that share a few subtrees.
    for (const MmdbFile& file : files) {
      cursors_.push_back({.file = &file, .visits_left = 4 * size_t{file.node_count()} + 65536});
    }
  }

  Status run() {
    for (const Family family : kFamilies) {
      family_ = family;
      for (Cursor& cursor : cursors_) cursor.forks[0][0] = cursor.file->root(family);
      if (!settle(0, 0, 0)) return error_;
    }
    return {};
  }

 private:
  using Link = MmdbFile::Link;
  using Evidence = MmdbRecord::Evidence;
  static constexpr uint32_t kNoRecord = RecordNumbers::kAbsent;

  struct Cursor {
    const MmdbFile* file;
    size_t visits_left;
    RecordNumbers numbers;
    // By prefix length, the links to the block being walked and to its sibling.
    std::array<std::array<Link, 2>, 129> forks;
  };

  // These return false, or kNoRecord, after setting error_.

  bool settle(AddressBits first, int length, int side) {
    uint32_t chosen = kNoRecord;
    for (Cursor& cursor : cursors_) {
      const Link link = cursor.forks[length][side];
      if (link.kind == Link::Kind::kEmpty) continue;
      if (link.kind == Link::Kind::kNode) return split(first, length, side, cursor);
      if (link.kind == Link::Kind::kBroken)
        return fail(cursor, "its search tree points outside it");

      const uint32_t record = number_of(cursor, link.target);
      if (record == kNoRecord) return false;
      if (evidence_[record] == Evidence::kLocation) {
        chosen = record;
        break;
      }
      if (evidence_[record] == Evidence::kRegistration && chosen == kNoRecord) chosen = record;
    }
    if (chosen != kNoRecord) visit_({family_, first, length, places_[chosen], chosen});
    return true;
  }

  bool split(AddressBits first, int length, int side, Cursor& undecided) {
    if (length == address_bits(family_) || undecided.visits_left-- == 0) {
      return fail(undecided, "its search tree loops");
    }
    for (Cursor& cursor : cursors_) {
      const Link link = cursor.forks[length][side];
      cursor.forks[length + 1] = link.kind == Link::Kind::kNode
                                     ? cursor.file->children(link.target, family_)
                                     : std::array{link, link};
    }
    return settle(first, length + 1, 0) && settle(first | bit_after(length), length + 1, 1);
  }

  uint32_t number_of(Cursor& cursor, uint32_t offset) {
    if (const uint32_t known = cursor.numbers.find(offset); known != kNoRecord) return known;
    const auto record = cursor.file->record(offset);
    if (!record) {
      error_ = record.error();
      return kNoRecord;
    }
    const auto number = static_cast<uint32_t>(places_.size());
    cursor.numbers.add(offset, number);
    evidence_.push_back(record->evidence);
    places_.push_back(record->place);
    return number;
  }

  bool fail(const Cursor& cursor, std::string_view symptom) {
    error_ = cursor.file->corrupt(symptom);
    return false;
  }

  const GeoDatabases::Visitor& visit_;
  std::vector<Cursor> cursors_;
  Family family_ = Family::kIpv4;
  // By record number. Apart, so that the one read for every network stays in the cache.
  std::vector<Evidence> evidence_;
  std::vector<Place> places_;
  Error error_;
};

}  // namespace

Status walk_trees(std::span<const MmdbFile> files, const GeoDatabases::Visitor& visit) {
  return TreeWalk(files, visit).run();
}

}  // namespace gslb
