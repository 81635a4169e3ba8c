#include "server/state/store.h"

#include "server/state/encoding.h"
#include "server/state/sqlite.h"

namespace gslb {
namespace {

// Times are microseconds since the Unix epoch. The rollback journal, unlike a write-ahead log,
// leaves a file that can be read from a read-only disk and copied by itself.
constexpr const char* kSchema = R"(
  BEGIN IMMEDIATE;
  CREATE TABLE drains (id TEXT NOT NULL UNIQUE, json TEXT NOT NULL);
  CREATE TABLE history (
    id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, kind TEXT NOT NULL, message TEXT NOT NULL,
    actor TEXT NOT NULL, region TEXT NOT NULL, service TEXT NOT NULL, endpoint TEXT NOT NULL);
  CREATE INDEX history_by_time ON history (at);
  CREATE INDEX history_by_origin ON history (actor = '', at);
  CREATE TABLE receipts (
    key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, status INTEGER NOT NULL, body TEXT NOT NULL,
    at INTEGER NOT NULL);
  CREATE INDEX receipts_by_time ON receipts (at);
  CREATE TABLE documents (name TEXT PRIMARY KEY, content TEXT NOT NULL);
  PRAGMA user_version = 1;
  COMMIT;
)";

int64_t to_column(Time time) { return time.time_since_epoch().count(); }
Time time_in(const SqlRow& row, int column) { return Time(Duration(row.integer(column))); }

int64_t single_number(SqlConnection& sql, std::string_view query) {
  int64_t number = 0;
  sql.run(query, {}, [&](const SqlRow& row) { number = row.integer(0); });
  return number;
}

void prepare_schema(SqlConnection& sql) {
  // EXTRA also syncs the folder, without which a power cut could undo the last commit.
  sql.run_script("PRAGMA synchronous = EXTRA");
  const int64_t version = single_number(sql, "PRAGMA user_version");
  if (version == Store::kSchemaVersion) return;
  if (version != 0) {
    sql.fail(failure("it has schema version {}, and this release knows version {}", version,
                     Store::kSchemaVersion));
  } else if (single_number(sql, "SELECT count(*) FROM sqlite_schema") != 0) {
    sql.fail(failure("it is the database of some other program"));
  }
  sql.run_script(kSchema);
}

void add_history(SqlConnection& sql, const std::vector<HistoryEntry>& history, Time now) {
  if (history.empty()) return;
  for (const HistoryEntry& entry : history) {
    sql.run("INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            {entry.id, to_column(entry.at), entry.kind, entry.message, entry.actor, entry.region,
             entry.service, entry.endpoint});
  }
  sql.run("DELETE FROM history WHERE at < ?", {to_column(now - Store::kHistoryLifetime)});
  for (const int64_t by_server : {0, 1}) {
    sql.run(R"(DELETE FROM history WHERE rowid IN (
                 SELECT rowid FROM history WHERE (actor = '') = ?
                 ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET ?))",
            {by_server, int64_t{Store::kHistoryKept}});
  }
}

void add_receipts(SqlConnection& sql, const std::vector<Receipt>& receipts, Time now) {
  sql.run("DELETE FROM receipts WHERE at < ?", {to_column(now - Receipt::kLifetime)});
  if (receipts.empty()) return;
  for (const Receipt& receipt : receipts) {
    sql.run("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?)",
            {receipt.key, receipt.fingerprint, int64_t{receipt.status}, receipt.body,
             to_column(receipt.at)});
  }
  sql.run(R"(DELETE FROM receipts WHERE rowid IN (
               SELECT rowid FROM receipts ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET ?))",
          {int64_t{Store::kReceiptsKept}});
}

template <typename T>
Result<T> unless_failed(const Status& status, T& value) {
  if (!status) return status.error();
  return std::move(value);
}

}  // namespace

Status Store::use(std::string_view verb, const std::function<void(SqlConnection&)>& work) const {
  SqlConnection sql(path_);
  prepare_schema(sql);
  work(sql);
  if (sql.status()) return {};
  const std::string& cause = sql.status().error().message;
  if (!sql.damaged()) return failure("cannot {} {}: {}", verb, path_, cause);
  return failure(
      "{} is damaged or unusable: {}. It has been left as it is: restore it from a backup, or move "
      "it away to begin a new one, and reload",
      path_, cause);
}

Result<std::vector<Drain>> Store::drains() const {
  std::vector<Drain> drains;
  const Status status = use("read", [&](SqlConnection& sql) {
    sql.run("PRAGMA quick_check(1)", {}, [&](const SqlRow& row) {
      if (row.text(0) != "ok") sql.fail(failure("it fails SQLite's integrity check"));
    });
    sql.run("SELECT json FROM drains ORDER BY rowid", {}, [&](const SqlRow& row) {
      if (Result<Drain> drain = decode_drain(row.text(0))) {
        drains.push_back(*std::move(drain));
      } else {
        sql.fail(drain.error());
      }
    });
  });
  return unless_failed(status, drains);
}

Result<std::optional<Receipt>> Store::receipt(const std::string& key, Time now) const {
  std::optional<Receipt> found;
  const Status status = use("read", [&](SqlConnection& sql) {
    sql.run("SELECT fingerprint, status, body, at FROM receipts WHERE key = ? AND at >= ?",
            {key, to_column(now - Receipt::kLifetime)}, [&](const SqlRow& row) {
              found = {key, row.text(0), static_cast<int>(row.integer(1)), row.text(2),
                       time_in(row, 3)};
            });
  });
  return unless_failed(status, found);
}

Result<std::vector<HistoryEntry>> Store::history(const HistoryQuery& query) const {
  std::vector<HistoryEntry> entries;
  const Status status = use("read", [&](SqlConnection& sql) {
    sql.run(R"(SELECT id, at, kind, message, actor, region, service, endpoint FROM history
               WHERE at >= ?1 AND (?2 = '' OR region = ?2) ORDER BY at DESC, rowid DESC LIMIT ?3)",
            {to_column(query.since), query.region, static_cast<int64_t>(query.limit)},
            [&](const SqlRow& row) {
              entries.push_back({row.text(0), time_in(row, 1), row.text(2), row.text(3),
                                 row.text(4), row.text(5), row.text(6), row.text(7)});
            });
  });
  return unless_failed(status, entries);
}

Result<std::string> Store::document(const std::string& name) const {
  std::string content;
  const Status status = use("read", [&](SqlConnection& sql) {
    sql.run("SELECT content FROM documents WHERE name = ?", {name},
            [&](const SqlRow& row) { content = row.text(0); });
  });
  return unless_failed(status, content);
}

Status Store::write(const StoreWrite& write) const {
  return use("write", [&](SqlConnection& sql) {
    sql.run_script("BEGIN IMMEDIATE");
    if (write.drains) {
      sql.run_script("DELETE FROM drains");
      for (const Drain& drain : *write.drains) {
        sql.run("INSERT INTO drains VALUES (?, ?)", {drain.id, encode_drain(drain)});
      }
    }
    add_history(sql, write.history, write.now);
    add_receipts(sql, write.receipts, write.now);
    for (const auto& [name, content] : write.documents) {
      sql.run("INSERT OR REPLACE INTO documents VALUES (?, ?)", {name, content});
    }
    sql.run_script("COMMIT");
  });
}

}  // namespace gslb
