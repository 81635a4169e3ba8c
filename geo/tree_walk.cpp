#include "geo/tree_walk.h"

#include <deque>
#include <vector>

#include "base/hash.h"

namespace gslb::geo {
namespace {

// The records of one file that the walk has decoded, by offset. It is asked once for each of
// millions of networks, for which std::unordered_map takes several times as long.
class SeenRecords {
 public:
  static constexpr uint32_t kUnused = UINT32_MAX;  // Past the end of any file that we open.

  struct Slot {
    uint32_t offset = kUnused;
    uint32_t memo = LocatedBlock::kNoMemo;
    const MmdbRecord* record = nullptr;  // Null if it locates nothing.
  };

  // For the caller to prefetch: GCC drops calls to a function that does nothing else.
  [[nodiscard]] const Slot* likely_slot(uint32_t offset) const { return &slots_[home(offset)]; }

  // Null if it has not been added. Slots move when one is.
  Slot* find(uint32_t offset) {
    Slot& slot = slot_for(offset);
    return slot.offset == offset ? &slot : nullptr;
  }

  Slot& add(uint32_t offset, const MmdbRecord& record) {
    if (++count_ * 2 > slots_.size()) {
      for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
        if (old.offset != kUnused) slot_for(old.offset) = old;
      }
    }
    Slot& slot = slot_for(offset);
    slot.offset = offset;
    if (record.evidence != MmdbRecord::Evidence::kNone)
      slot.record = &records_.emplace_back(record);
    return slot;
  }

 private:
  [[nodiscard]] size_t home(uint32_t offset) const { return mix(offset) & (slots_.size() - 1); }

  Slot& slot_for(uint32_t offset) {
    size_t at = home(offset);
    while (slots_[at].offset != offset && slots_[at].offset != kUnused) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  }

  std::vector<Slot> slots_{64};
  size_t count_ = 0;
  std::deque<MmdbRecord> records_;
};

class TreeWalk {
 public:
  TreeWalk(std::span<const MmdbFile* const> files, const GeoDatabases::Visitor& visit,
           Reading reading)
      : visit_(visit), reading_(reading), cursors_(files.size()) {
    for (size_t i = 0; i < files.size(); ++i) {
      cursors_[i].file = files[i];
      // A tree has each node visited once. The margin is for writers that share a few subtrees.
      cursors_[i].visits_left = 4 * size_t{files[i]->node_count()} + 65536;
    }
  }

  Status run() {
    for (const Family family : kFamilies) {
      family_ = family;
      for (Cursor& cursor : cursors_) cursor.forks[0][0] = cursor.file->root(family);
      settle(0, 0, 0);
      visit_batch();
    }
    return status_;
  }

 private:
  using Link = MmdbFile::Link;

  struct Cursor {
    const MmdbFile* file = nullptr;
    size_t visits_left = 0;
    SeenRecords seen;
    // By prefix length, the links to the block being walked and to its sibling.
    std::array<std::array<Link, 2>, 129> forks;
  };

  struct RecordRef {
    Cursor* source = nullptr;
    uint32_t offset = 0;
  };

  struct Block {
    AddressBits first;
    RecordRef record;
    int length;
  };

  void settle(AddressBits first, int length, int side) {
    RecordRef best;
    for (Cursor& cursor : cursors_) {
      const Link link = cursor.forks[length][side];
      if (link.kind == Link::Kind::kEmpty) continue;
      // A record is looked at this early only when a later file might do better.
      const auto held = best.source != nullptr ? evidence_of(best) : MmdbRecord::Evidence::kNone;
      if (held == MmdbRecord::Evidence::kFirm) break;
      if (link.kind == Link::Kind::kNode) return split(first, length, side, cursor);
      if (link.kind == Link::Kind::kBroken) return fail(cursor.file->corrupt(MmdbFile::kStrayLink));

      const RecordRef rival{&cursor, link.target};
      if (held == MmdbRecord::Evidence::kNone || evidence_of(rival) > held) best = rival;
    }
    if (best.source == nullptr) return;
    __builtin_prefetch(best.source->seen.likely_slot(best.offset));
    batch_[batched_++] = {first, best, length};
    if (batched_ == batch_.size()) visit_batch();
  }

  void split(AddressBits first, int length, int side, Cursor& undecided) {
    if (!status_) return;
    if (length == address_bits(family_) || undecided.visits_left-- == 0) {
      return fail(undecided.file->corrupt("its search tree loops"));
    }
    for (Cursor& cursor : cursors_) {
      const Link link = cursor.forks[length][side];
      cursor.forks[length + 1] = link.kind == Link::Kind::kNode
                                     ? cursor.file->children(link.target, family_)
                                     : std::array{link, link};
    }
    settle(first, length + 1, 0);
    settle(first | bit_after(length), length + 1, 1);
  }

  void visit_batch() {
    for (const Block& block : std::span(batch_).first(std::exchange(batched_, 0))) {
      SeenRecords::Slot& slot = slot_of(block.record);
      if (slot.record != nullptr) {
        visit_({family_, block.first, block.length, slot.record->place, slot.record->asn,
                *block.record.source->file, block.record.offset, slot.memo});
      }
    }
  }

  MmdbRecord::Evidence evidence_of(RecordRef ref) {
    const MmdbRecord* record = slot_of(ref).record;
    return record != nullptr ? record->evidence : MmdbRecord::Evidence::kNone;
  }

  SeenRecords::Slot& slot_of(RecordRef ref) {
    if (SeenRecords::Slot* slot = ref.source->seen.find(ref.offset)) return *slot;
    const auto record = ref.source->file->record(ref.offset, reading_);
    if (!record) fail(record.error());
    return ref.source->seen.add(ref.offset, record ? *record : MmdbRecord{});
  }

  // The first failure is kept, and ends the descent.
  void fail(Error error) {
    if (status_) status_ = std::move(error);
  }

  const GeoDatabases::Visitor& visit_;
  Reading reading_;
  std::vector<Cursor> cursors_;
  Family family_ = Family::kIpv4;
  // Blocks wait here while their records' slots are fetched into the processor's cache.
  std::array<Block, 64> batch_{};
  size_t batched_ = 0;
  Status status_;
};

}  // namespace

Status walk_trees(std::span<const MmdbFile* const> files, const GeoDatabases::Visitor& visit,
                  Reading reading) {
  return TreeWalk(files, visit, reading).run();
}

}  // namespace gslb::geo
