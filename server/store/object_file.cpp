#include "server/store/object_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"

namespace gslb::store {
namespace {

// Never change a script that has been released; add another.
//
// Times are microseconds since the Unix epoch. A change's side that does not exist has an empty
// body. `bytes_so_far` counts all that has been logged, so that pruning need add nothing up.
constexpr std::array kObjectMigrations{R"(
  CREATE TABLE head (revision INTEGER NOT NULL, lineage TEXT NOT NULL);
  INSERT INTO head VALUES (0, '');
  CREATE TABLE objects (
    kind TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, ramp TEXT NOT NULL,
    revision INTEGER NOT NULL, writer TEXT NOT NULL, PRIMARY KEY (kind, name));
  CREATE TABLE revisions (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, at INTEGER NOT NULL, action TEXT NOT NULL,
    actor TEXT NOT NULL, node TEXT NOT NULL, summary TEXT NOT NULL, forced INTEGER NOT NULL,
    warnings TEXT NOT NULL, retry_key TEXT NOT NULL, fingerprint TEXT NOT NULL,
    change_count INTEGER NOT NULL, bytes_so_far INTEGER NOT NULL);
  CREATE INDEX revisions_by_key ON revisions (retry_key);
  CREATE INDEX revisions_by_bytes ON revisions (bytes_so_far);
  CREATE TABLE changes (
    revision INTEGER NOT NULL, position INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
    body_before TEXT NOT NULL, ramp_before TEXT NOT NULL, body TEXT NOT NULL, ramp TEXT NOT NULL,
    PRIMARY KEY (revision, position));
)"};

constexpr std::string_view kSelectRevisions =
    "SELECT number, id, at, action, actor, node, summary, forced, warnings, retry_key, "
    "fingerprint, change_count FROM revisions ";
constexpr size_t kPageBytes = size_t{8} << 20;

int64_t as_limit(size_t count) { return static_cast<int64_t>(std::min<size_t>(count, INT64_MAX)); }

size_t bytes_of(const Revision& revision) {
  size_t bytes = revision.summary.size();
  for (const std::string& warning : revision.warnings) bytes += warning.size();
  for (const ObjectChange& change : revision.changes) {
    bytes += change.key.name.size() + (change.before ? change.before->body.size() : 0) +
             (change.after ? change.after->body.size() : 0);
  }
  return bytes;
}

ObjectKey key_in(SqlConnection& sql, const SqlRow& row) {
  const std::optional<ObjectKind> kind = parse_object_kind(row.text(0));
  if (!kind) sql.fail(failure("it holds an object of the unknown kind \"{}\"", row.text(0)));
  return {kind.value_or(ObjectKind::kSetting), row.text(1)};
}

std::optional<Content> content_in(const SqlRow& row, int column) {
  Content content{row.text(column), row.text(column + 1)};
  if (content.body.empty()) return std::nullopt;
  return content;
}

ListedRevision revision_in(SqlConnection& sql, const SqlRow& row, size_t most_changes) {
  ListedRevision revision{{.number = row.integer(0),
                           .id = row.text(1),
                           .at = Time(Duration(row.integer(2))),
                           .action = row.text(3),
                           .actor = row.text(4),
                           .node = row.text(5),
                           .summary = row.text(6),
                           .forced = row.integer(7) != 0,
                           .retry_key = row.text(9),
                           .fingerprint = row.text(10)},
                          static_cast<size_t>(row.integer(11))};
  const std::string warnings = row.text(8);
  for (const std::string_view line : split(warnings, '\n')) {
    if (!line.empty()) revision.warnings.emplace_back(line);
  }
  sql.run(R"(SELECT kind, name, body_before, ramp_before, body, ramp FROM changes
             WHERE revision = ? ORDER BY position LIMIT ?)",
          {revision.number, as_limit(most_changes)}, [&](const SqlRow& change) {
            revision.changes.push_back(
                {key_in(sql, change), content_in(change, 2), content_in(change, 4)});
          });
  return revision;
}

std::optional<Undoing> find_undoing(SqlConnection& sql, RevisionNumber target,
                                    RevisionNumber latest) {
  const auto count_since = [&](std::string_view condition) {
    return single_number(
        sql,
        fmt::format("SELECT count(*) FROM revisions WHERE number > ? AND number <= ? AND {}",
                    condition),
        {target, latest});
  };
  if (target < 0 || count_since("1") != latest - target) return std::nullopt;
  Undoing undoing{.reloads = static_cast<size_t>(count_since("action = 'reload'"))};
  // Beside min(), SQLite takes the other columns from the row that has the least.
  sql.run(R"(SELECT kind, name, body_before, ramp_before, min(revision)
             FROM changes JOIN revisions ON number = revision
             WHERE revision > ? AND revision <= ? AND action != 'reload' GROUP BY kind, name)",
          {target, latest},
          [&](const SqlRow& row) { undoing.contents[key_in(sql, row)] = content_in(row, 2); });
  return undoing;
}

void put_object(SqlConnection& sql, const Object& object) {
  sql.run(R"(INSERT OR REPLACE INTO objects (kind, name, body, ramp, revision, writer)
             VALUES (?, ?, ?, ?, ?, ?))",
          {to_string(object.kind), object.name, object.content.body, object.content.ramp,
           object.revision, object.writer});
}

void replace_objects(SqlConnection& sql, const ObjectSet& objects) {
  sql.run_script("DELETE FROM objects");
  objects.for_each([&](const Object& object) { put_object(sql, object); });
}

void update_objects(SqlConnection& sql, const Revision& revision, const ObjectSet& after) {
  if (revision.action == Revision::kReload) return;
  for (const ObjectChange& change : revision.changes) {
    if (const auto object = after.find(change.key)) {
      put_object(sql, *object);
    } else {
      sql.run("DELETE FROM objects WHERE kind = ? AND name = ?",
              {to_string(change.key.kind), change.key.name});
    }
  }
}

void log_revision(SqlConnection& sql, const Revision& revision) {
  std::string warnings;
  for (const std::string& warning : revision.warnings) warnings += escape_controls(warning) + '\n';
  const auto is_shown = [](const ObjectChange& one) { return one.key.kind != ObjectKind::kSerial; };
  sql.run(R"(INSERT INTO revisions (number, id, at, action, actor, node, summary, forced, warnings,
                                    retry_key, fingerprint, change_count, bytes_so_far)
             SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? + coalesce(max(bytes_so_far), 0)
             FROM revisions)",
          {revision.number, revision.id, revision.at.time_since_epoch().count(), revision.action,
           revision.actor, revision.node, revision.summary, int64_t{revision.forced}, warnings,
           revision.retry_key, revision.fingerprint,
           std::ranges::count_if(revision.changes, is_shown), as_limit(bytes_of(revision))});
  const Content none;
  int64_t position = 0;
  for (const ObjectChange& change : revision.changes) {
    const Content& before = change.before ? *change.before : none;
    const Content& after = change.after ? *change.after : none;
    sql.run(R"(INSERT INTO changes (revision, position, kind, name, body_before, ramp_before, body,
                                    ramp) VALUES (?, ?, ?, ?, ?, ?, ?, ?))",
            {revision.number, position++, to_string(change.key.kind), change.key.name, before.body,
             before.ramp, after.body, after.ramp});
  }
}

void forget_revisions(SqlConnection& sql, RevisionNumber first, RevisionNumber last) {
  sql.run("DELETE FROM revisions WHERE number BETWEEN ? AND ?", {first, last});
  sql.run("DELETE FROM changes WHERE revision BETWEEN ? AND ?", {first, last});
}

void prune_revisions(SqlConnection& sql, RevisionNumber latest, ObjectFile::Retention kept) {
  const RevisionNumber last_too_far = single_number(sql, R"(
      SELECT number FROM revisions
      WHERE bytes_so_far < (SELECT max(bytes_so_far) FROM revisions) - ?
      ORDER BY bytes_so_far DESC LIMIT 1)",
                                                    {kept.bytes});
  forget_revisions(sql, 0, std::max(last_too_far, latest - kept.revisions));
}

}  // namespace

Migrations ObjectFile::migrations() { return kObjectMigrations; }

bool ObjectFile::is_absent() const {
  std::error_code error;
  return !std::filesystem::exists(path_, error) && !error;
}

Status ObjectFile::read(const std::function<void(SqlConnection&)>& work) const {
  if (is_absent()) return {};
  const auto transact = [&](SqlConnection& sql) {
    sql.run_script("BEGIN");
    work(sql);
    sql.run_script("COMMIT");
  };
  if (!*writer_) return use_database(path_, migrations(), "read", transact);
  transact(**writer_);
  return outcome_on_writer("read");
}

// A connection that has failed is of no more use.
Status ObjectFile::outcome_on_writer(std::string_view verb) const {
  Status outcome = outcome_of(**writer_, path_, verb);
  if (!outcome) writer_->reset();
  return outcome;
}

Result<ObjectSet> ObjectFile::objects() const {
  ObjectSet objects;
  const Status status = read([&](SqlConnection& sql) {
    check_integrity(sql);
    sql.run("SELECT revision, lineage FROM head", {}, [&](const SqlRow& row) {
      objects.revision = row.integer(0);
      objects.lineage = row.text(1);
    });
    sql.run("SELECT kind, name, body, ramp, revision, writer FROM objects", {},
            [&](const SqlRow& row) {
              const ObjectKey key = key_in(sql, row);
              if (key.kind == ObjectKind::kSetting) return;
              objects.put(key, {row.text(2), row.text(3)}, row.integer(4), row.text(5));
            });
  });
  return unless_failed(status, objects);
}

Result<StoredObjects> ObjectFile::past(const PastQuery& query, ObjectSet objects, Time now) const {
  StoredObjects stored{std::move(objects)};
  const RevisionNumber latest = stored.objects.revision;
  if (query.back_to == latest) stored.undoing.emplace();
  if (query.retry_keys.empty() && !query.back_to) return stored;
  const Status status = read([&](SqlConnection& sql) {
    for (const std::string& key : query.retry_keys) {
      sql.run(fmt::format("{} WHERE retry_key = ? AND at >= ? AND number <= ?", kSelectRevisions),
              {key, (now - Receipt::kLifetime).time_since_epoch().count(), latest},
              [&](const SqlRow& row) { stored.retried[key] = revision_in(sql, row, SIZE_MAX); });
    }
    if (query.back_to) stored.undoing = find_undoing(sql, *query.back_to, latest);
  });
  return unless_failed(status, stored);
}

Result<std::vector<ListedRevision>> ObjectFile::list(const RevisionQuery& query) const {
  std::vector<ListedRevision> page;
  size_t bytes = 0;
  const Status status = read([&](SqlConnection& sql) {
    sql.run(fmt::format("{} WHERE number < ? ORDER BY number DESC LIMIT ?", kSelectRevisions),
            {query.before, as_limit(query.limit)}, [&](const SqlRow& row) {
              if (bytes > kPageBytes) return;
              bytes += bytes_of(page.emplace_back(revision_in(sql, row, query.most_changes)));
            });
  });
  return unless_failed(status, page);
}

Status ObjectFile::write(std::span<const Revision> revisions, const ObjectSet& after) const {
  std::optional<SqlConnection>& writer = *writer_;
  if (!writer || is_absent()) {
    const bool is_new = is_absent();
    writer.emplace(path_);
    // A probe's header may be a secret. SQLite gives its other files the same mode.
    if (is_new) chmod(path_.c_str(), S_IRUSR | S_IWUSR);
    prepare_database(*writer, migrations());
    writer->run_script("PRAGMA journal_mode = WAL");
  }
  SqlConnection& sql = *writer;
  sql.run_script("BEGIN IMMEDIATE");
  const RevisionNumber first = revisions.empty() ? after.revision + 1 : revisions.front().number;
  if (revisions.empty() || single_number(sql, "SELECT revision FROM head") != first - 1) {
    forget_revisions(sql, first, INT64_MAX);
    replace_objects(sql, after);
  } else {
    for (const Revision& revision : revisions) update_objects(sql, revision, after);
  }
  for (const Revision& revision : revisions) log_revision(sql, revision);
  prune_revisions(sql, after.revision, kept_);
  sql.run("UPDATE head SET revision = ?, lineage = ?", {after.revision, *after.lineage});
  sql.run_script("COMMIT");
  return outcome_on_writer("write");
}

void ObjectFile::rest() const {
  writer_->reset();
  if (is_absent()) return;
  // If this fails, another process has the file, or the next write will tell of the trouble.
  std::ignore = use_database(path_, migrations(), "write", [](SqlConnection& sql) {
    sql.run_script("PRAGMA journal_mode = DELETE");
  });
}

}  // namespace gslb::store
