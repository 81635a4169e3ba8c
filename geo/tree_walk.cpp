#include "geo/tree_walk.h"

#include <vector>

#include "base/hash.h"

namespace gslb {
namespace {

// A record that the walk has decoded.
struct SeenRecord {
  static constexpr uint32_t kUnused = UINT32_MAX;  // Past the end of any file that we open.

  uint32_t offset = kUnused;
  uint32_t number : 30 = 0;
  MmdbRecord::Evidence evidence : 2 = MmdbRecord::Evidence::kNone;
};

// Those of one file, by offset. It is asked once for each of millions of networks, for which
// std::unordered_map takes several times as long.
class SeenRecords {
 public:
  void prefetch(uint32_t offset) const { __builtin_prefetch(&slots_[home(offset)]); }

  [[nodiscard]] SeenRecord find(uint32_t offset) const { return slots_[position(offset)]; }

  void add(SeenRecord record) {
    if (++count_ * 2 > slots_.size()) {
      for (const SeenRecord old :
           std::exchange(slots_, std::vector<SeenRecord>(slots_.size() * 2))) {
        if (old.offset != SeenRecord::kUnused) slots_[position(old.offset)] = old;
      }
    }
    slots_[position(record.offset)] = record;
  }

 private:
  // Neighbouring networks tend to have neighbouring records, so those share a cache line.
  [[nodiscard]] size_t home(uint32_t offset) const {
    return (mix(offset / 512) + offset / 32) & (slots_.size() - 1);
  }

  [[nodiscard]] size_t position(uint32_t offset) const {
    size_t at = home(offset);
    while (slots_[at].offset != offset && slots_[at].offset != SeenRecord::kUnused) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return at;
  }

  std::vector<SeenRecord> slots_{64};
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

  struct Cursor {
    const MmdbFile* file;
    size_t visits_left;
    SeenRecords seen;
    // By prefix length, the links to the block being walked and to its sibling.
    std::array<std::array<Link, 2>, 129> forks;
  };

  // These three return false after setting error_.

  bool settle(AddressBits first, int length, int side) {
    SeenRecord best;
    for (Cursor& cursor : cursors_) {
      const Link link = cursor.forks[length][side];
      if (link.kind == Link::Kind::kEmpty) continue;
      if (link.kind == Link::Kind::kNode) return split(first, length, side, cursor);
      if (link.kind == Link::Kind::kBroken) return fail(cursor, MmdbFile::kStrayLink);

      SeenRecord record = cursor.seen.find(link.target);
      if (record.offset == SeenRecord::kUnused && !decode(cursor, link.target, record))
        return false;
      if (record.evidence > best.evidence) best = record;
      if (best.evidence == Evidence::kLocation) break;
    }
    if (best.evidence != Evidence::kNone) {
      visit_({family_, first, length, places_[best.number], best.number});
    }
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
      for (const Link next : cursor.forks[length + 1]) {
        if (next.kind == Link::Kind::kRecord) cursor.seen.prefetch(next.target);
      }
    }
    return settle(first, length + 1, 0) && settle(first | bit_after(length), length + 1, 1);
  }

  bool decode(Cursor& cursor, uint32_t offset, SeenRecord& seen) {
    const auto record = cursor.file->record(offset);
    if (!record) {
      error_ = record.error();
      return false;
    }
    seen.offset = offset;
    seen.number = places_.size();
    seen.evidence = record->evidence;
    cursor.seen.add(seen);
    places_.push_back(record->place);
    return true;
  }

  bool fail(const Cursor& cursor, std::string_view symptom) {
    error_ = cursor.file->corrupt(symptom);
    return false;
  }

  const GeoDatabases::Visitor& visit_;
  std::vector<Cursor> cursors_;
  Family family_ = Family::kIpv4;
  std::vector<Place> places_;  // By record number.
  Error error_;
};

}  // namespace

Status walk_trees(std::span<const MmdbFile> files, const GeoDatabases::Visitor& visit) {
  return TreeWalk(files, visit).run();
}

}  // namespace gslb
