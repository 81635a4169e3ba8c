#include "server/fleet/subject_index.h"

#include <algorithm>

namespace gslb::fleet {

const SubjectIndex::Entry* SubjectIndex::find(Subject subject) const {
  const Shard& shard = *shards_[shard_of(subject)];
  const auto place = std::ranges::lower_bound(shard, subject, {}, &Entry::subject);
  return place != shard.end() && place->subject == subject ? &*place : nullptr;
}

std::optional<steering::TargetId> SubjectIndex::target_of(Subject subject) const {
  const Entry* entry = find(subject);
  return entry != nullptr ? std::optional(entry->target) : std::nullopt;
}

SubjectIndex::Entry& SubjectIndex::edit(Subject subject) {
  Shard& shard = shards_[shard_of(subject)].edit();
  const auto place = std::ranges::lower_bound(shard, subject, {}, &Entry::subject);
  if (place != shard.end() && place->subject == subject) return *place;
  return *shard.insert(place, Entry{{subject}});
}

void SubjectIndex::erase(Subject subject) {
  Shard& shard = shards_[shard_of(subject)].edit();
  shard.erase(std::ranges::lower_bound(shard, subject, {}, &Entry::subject));
}

}  // namespace gslb::fleet
