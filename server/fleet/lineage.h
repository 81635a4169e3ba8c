#pragma once

#include <map>
#include <string>

#include "server/store/revision.h"

// How two sets of objects are related. etcd puts all revisions in one line, but if it loses some,
// and is written to before they are put back, a number alone no longer says which is meant.
namespace gslb::fleet {

// Names one revision, in any history. A writer is a random word that one process goes by, for as
// long as each revision that it writes descends from the one that it wrote before.
struct Stamp {
  std::string writer;
  store::RevisionNumber number = 0;

  bool operator==(const Stamp&) const = default;
};

// One that nobody has gone by.
std::string new_writer();

// The revisions that went into a set of objects, as a version vector: the last of each writer.
class Lineage {
 public:
  // Beyond these, the oldest writers are forgotten of whom no object is left.
  static constexpr size_t kIdleWritersKept = 1000;

  explicit Lineage(const store::ObjectSet& objects);

  [[nodiscard]] Stamp latest() const;
  [[nodiscard]] bool includes(const Stamp& stamp) const;

  void add(const Stamp& stamp);
  void add(const Lineage& other);
  void keep_in(store::ObjectSet& objects);

 private:
  void forget_idle_writers(const store::ObjectSet& objects);

  std::map<std::string, store::RevisionNumber> last_of_;
  bool has_new_writer_ = false;
};

// `objects`, with whatever a server wrote while it was in no fleet put down to `writer`.
store::ObjectSet stamp_lone_writes(store::ObjectSet objects, const std::string& writer);

struct Merger {
  store::ObjectSet objects;
  store::Revision revision;  // Its changes are from `theirs`. It has no time, id or node yet.
};

// Of two histories that have parted. Each side's changes since then are kept. Where both wrote an
// object `theirs` wins, and where one wrote what the other removed, it stays. So does a pool that
// is still used.
Merger merge_histories(const store::ObjectSet& ours, const store::ObjectSet& theirs,
                       const std::string& writer);

}  // namespace gslb::fleet
