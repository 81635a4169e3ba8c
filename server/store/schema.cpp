#include "server/store/schema.h"

#include <array>

namespace gslb::store {
namespace {

// Never change a script that has been released; add another. Earlier releases refuse the result, so
// there is no going back from it: state that can be a document should be one instead.
//
// Times are microseconds since the Unix epoch. The rollback journal, unlike a write-ahead log,
// leaves a file that can be read from a read-only disk and copied by itself.
constexpr std::array kStoreMigrations{R"(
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
)"};

int64_t single_number(SqlConnection& sql, std::string_view query) {
  int64_t number = 0;
  sql.run(query, {}, [&](const SqlRow& row) { number = row.integer(0); });
  return number;
}

}  // namespace

Migrations store_migrations() { return kStoreMigrations; }

void migrate(SqlConnection& sql, Migrations migrations) {
  const int64_t latest = std::ssize(migrations);
  if (single_number(sql, "PRAGMA user_version") == latest) return;

  // Asked again under the lock, since during a replacement two processes have the file.
  sql.run_script("BEGIN IMMEDIATE");
  const int64_t version = single_number(sql, "PRAGMA user_version");
  if (version < 0 || version > latest) {
    return sql.fail(
        failure("it has schema version {}, and this release knows version {}", version, latest));
  }
  if (version == 0 && single_number(sql, "SELECT count(*) FROM sqlite_schema") != 0) {
    return sql.fail(failure("it is the database of some other program"));
  }
  for (const char* script : migrations.subspan(version)) sql.run_script(script);
  sql.run_script(fmt::format("PRAGMA user_version = {}; COMMIT", latest).c_str());
}

}  // namespace gslb::store
