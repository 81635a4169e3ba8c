#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "server/store/revision_store.h"
#include "server/store/schema.h"

namespace gslb::store {

// The SQLite file of objects and revisions. It stands beside the Store's, which earlier releases
// can therefore still open. Every call blocks, and only a write makes the file. Copies share a
// connection, and belong to one thread.
class ObjectFile {
 public:
  static constexpr std::string_view kName = "objects.db";

  // The oldest revisions go once there are more than this.
  struct Retention {
    int64_t revisions = 100'000;
    int64_t bytes = int64_t{256} << 20;
  };

  static Migrations migrations();

  explicit ObjectFile(std::string path) : path_(std::move(path)) {}
  ObjectFile(std::string path, Retention kept) : path_(std::move(path)), kept_(kept) {}

  // Checks the whole file first, since nothing should be written to a damaged one.
  [[nodiscard]] Result<ObjectSet> objects() const;
  // `objects` are those of the latest revision. `now` is by the wall clock.
  [[nodiscard]] Result<StoredObjects> past(const PastQuery& query, ObjectSet objects,
                                           Time now) const;
  [[nodiscard]] Result<std::vector<ListedRevision>> list(const RevisionQuery& query) const;

  // On the disk by the time it returns. `after` is what the last of the revisions leaves. The cost
  // goes with their changes, unless the file is not at the revision before them.
  [[nodiscard]] Status write(std::span<const Revision> revisions, const ObjectSet& after) const;
  // Writes leave the file open with a write-ahead log, which takes one sync a commit in place of
  // five. This puts it back as one file, which can be copied, and read from a read-only disk.
  void rest() const;

 private:
  [[nodiscard]] bool is_absent() const;
  Status read(const std::function<void(SqlConnection&)>& work) const;
  [[nodiscard]] Status outcome_on_writer(std::string_view verb) const;

  std::string path_;
  Retention kept_;
  std::shared_ptr<std::optional<SqlConnection>> writer_ =
      std::make_shared<std::optional<SqlConnection>>();
};

}  // namespace gslb::store
