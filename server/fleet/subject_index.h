#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/copy_on_write.h"
#include "server/fleet/subject_naming.h"

namespace gslb::fleet {

// What is known of each of this node's subjects. A copy is cheap.
class SubjectIndex {
 public:
  struct Entry : Listing {
    static constexpr uint32_t kNotInRoster = UINT32_MAX;

    uint32_t position = kNotInRoster;
    steering::Tally others;
  };

  // Null if there is none.
  [[nodiscard]] const Entry* find(Subject subject) const;
  [[nodiscard]] std::optional<steering::TargetId> target_of(Subject subject) const;

  // Adds it if need be.
  Entry& edit(Subject subject);
  // It must be there.
  void erase(Subject subject);

  // These two go in the order of the subjects.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const CopyOnWrite<Shard>& shard : shards_) {
      for (const Entry& entry : *shard) visit(entry);
    }
  }
  template <typename Visit>
  void edit_each(Visit visit) {
    for (CopyOnWrite<Shard>& shard : shards_) {
      for (Entry& entry : shard.edit()) visit(entry);
    }
  }

 private:
  static constexpr int kShardBits = 9;

  using Shard = std::vector<Entry>;  // Sorted.

  // Subjects are hashes, so the shards fill evenly.
  static size_t shard_of(Subject subject) { return subject >> (64 - kShardBits); }

  std::array<CopyOnWrite<Shard>, size_t{1} << kShardBits> shards_;
};

}  // namespace gslb::fleet
