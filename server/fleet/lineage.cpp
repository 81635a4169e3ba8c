#include "server/fleet/lineage.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "server/store/pool_uses.h"
#include "server/store/records.h"

namespace gslb::fleet {
namespace {

constexpr size_t kMostConflictsNamed = 100;

Stamp stamp_of(const store::Object& object) { return {object.writer, object.revision}; }

// Above both, since the zone now has records that neither of its serials stood for.
store::Content serial_after(const store::Object& our, const store::Object& their) {
  const uint64_t greater = std::max(parse_unsigned(our.content.body).value_or(0),
                                    parse_unsigned(their.content.body).value_or(0));
  return {std::to_string(greater + 1)};
}

void warn_in(store::Revision& revision, std::string warning) {
  if (revision.warnings.size() < kMostConflictsNamed)
    revision.warnings.push_back(std::move(warning));
}

// One side may have removed a pool that the other has begun to use.
void keep_pools_in_use(const store::ObjectSet& ours, const store::ObjectSet& theirs,
                       const std::string& writer, Merger& merger) {
  std::vector<store::ObjectKey> users;
  merger.objects.for_each([&](const store::Object& object) { users.push_back(object); });
  while (!users.empty()) {
    const auto user = merger.objects.find(users.back());
    users.pop_back();
    for (const store::ObjectKey& key : store::pools_used_by(*user)) {
      const auto pool = theirs.find(key) ? theirs.find(key) : ours.find(key);
      if (!pool || merger.objects.find(key)) continue;
      merger.objects.put(key, pool->content, merger.revision.number, writer);
      warn_in(merger.revision,
              fmt::format("{} was removed on one side, and stays because {} uses it", key.label(),
                          user->label()));
      users.push_back(key);
    }
  }
}

std::optional<store::Content> content_in(const store::ObjectSet& objects,
                                         const store::ObjectKey& key) {
  const auto object = objects.find(key);
  return object ? std::optional(object->content) : std::nullopt;
}

}  // namespace

std::string new_writer() {
  constexpr size_t kBytes = 7;  // Its text then needs no memory of its own.
  return store::random_hex(kBytes);
}

// The text has a line for each writer, as in "5f1c09e2a7b4 17".
Lineage::Lineage(const store::ObjectSet& objects) {
  for (const std::string_view line : split(*objects.lineage, '\n')) {
    const size_t space = line.find(' ');
    if (space == line.npos) continue;
    const uint64_t number = parse_unsigned(line.substr(space + 1)).value_or(0);
    last_of_.emplace_hint(last_of_.end(), line.substr(0, space), number);
  }
}

Stamp Lineage::latest() const {
  const auto last =
      std::ranges::max_element(last_of_, {}, [](const auto& one) { return one.second; });
  return last == last_of_.end() ? Stamp() : Stamp{last->first, last->second};
}

bool Lineage::includes(const Stamp& stamp) const {
  const auto last = last_of_.find(stamp.writer);
  return stamp.number <= (last == last_of_.end() ? 0 : last->second);
}

void Lineage::add(const Stamp& stamp) {
  const auto [last, is_new] = last_of_.try_emplace(stamp.writer);
  last->second = std::max(last->second, stamp.number);
  has_new_writer_ = has_new_writer_ || is_new;
}

void Lineage::add(const Lineage& other) {
  for (const auto& [writer, number] : other.last_of_) add(Stamp{writer, number});
}

void Lineage::keep_in(store::ObjectSet& objects) {
  if (has_new_writer_ && last_of_.size() > kIdleWritersKept) forget_idle_writers(objects);
  std::string text;
  for (const auto& [writer, number] : last_of_) text += fmt::format("{} {}\n", writer, number);
  objects.lineage = std::move(text);
}

void Lineage::forget_idle_writers(const store::ObjectSet& objects) {
  std::set<std::string_view> in_use;
  objects.for_each([&](const store::Object& object) { in_use.insert(object.writer); });
  std::vector<Stamp> idle;
  for (const auto& [writer, number] : last_of_) {
    if (!in_use.contains(writer)) idle.push_back({writer, number});
  }
  std::ranges::stable_sort(idle, std::greater(), &Stamp::number);
  for (size_t at = kIdleWritersKept; at < idle.size(); ++at) last_of_.erase(idle[at].writer);
}

store::ObjectSet stamp_lone_writes(store::ObjectSet objects, const std::string& writer) {
  Lineage lineage(objects);
  const store::RevisionNumber last_shared = lineage.latest().number;
  if (last_shared == objects.revision) return objects;
  // A log of nothing but reloads is not worth a break in the fleet's.
  if (last_shared == 0 && objects.size() == 0) return {};
  store::ObjectSet(objects).for_each([&](const store::Object& object) {
    if (object.revision > last_shared) objects.put(object, object.content, object.revision, writer);
  });
  lineage.add(Stamp{writer, objects.revision});
  lineage.keep_in(objects);
  return objects;
}

Merger merge_histories(const store::ObjectSet& ours, const store::ObjectSet& theirs,
                       const std::string& writer) {
  const Lineage our_lineage(ours);
  Lineage lineage(theirs);
  // A number is left out, so that no node's log seems to lead here, and no rollback crosses it.
  const store::RevisionNumber number = std::max(ours.revision, theirs.revision) + 2;
  Merger merger{
      theirs, {.number = number, .action = std::string(store::Revision::kWrite), .actor = "gslbd"}};
  store::Revision& revision = merger.revision;

  ours.for_each([&](const store::Object& our) {
    if (lineage.includes(stamp_of(our))) return;
    const auto their = theirs.find(our);
    if (!their || our_lineage.includes(stamp_of(*their))) {
      merger.objects.put(our, our.content, our.revision, our.writer);
    } else if (our.kind == store::ObjectKind::kSerial) {
      merger.objects.put(our, serial_after(our, *their), number, writer);
    } else if (their->content != our.content) {
      // A new ETag, since the two may have had the same.
      merger.objects.put(our, their->content, number, writer);
      warn_in(revision, fmt::format("{} was written on both sides; etcd's stands, and not that of "
                                    "this node's revision {}",
                                    our.label(), our.revision));
    }
  });
  theirs.for_each([&](const store::Object& their) {
    if (!ours.find(their) && our_lineage.includes(stamp_of(their))) merger.objects.remove(their);
  });
  keep_pools_in_use(ours, theirs, writer, merger);

  store::ChangeTally tally;
  merger.objects.for_each_change(theirs, [&](const store::ObjectKey& key) {
    revision.changes.push_back({key, content_in(theirs, key), content_in(merger.objects, key)});
    if (key.kind != store::ObjectKind::kSerial) tally.add(revision.changes.back());
  });
  revision.summary = "merged in revisions that etcd lacked: " + tally.summary();
  merger.objects.revision = number;
  lineage.add(our_lineage);
  lineage.add(Stamp{writer, number});
  lineage.keep_in(merger.objects);
  return merger;
}

}  // namespace gslb::fleet
