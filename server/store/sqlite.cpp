#include "server/store/sqlite.h"

#include <sqlite3.h>

#include <system_error>

namespace gslb::store {
namespace {

// Long enough for somebody's backup to finish reading.
constexpr int kBusyMilliseconds = 2000;

int bind_value(sqlite3_stmt* statement, int position, const SqlValue& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return sqlite3_bind_int64(statement, position, *number);
  }
  const std::string_view text = std::get<std::string_view>(value);
  return sqlite3_bind_text64(statement, position, text.empty() ? "" : text.data(), text.size(),
                             SQLITE_STATIC, SQLITE_UTF8);
}

}  // namespace

int64_t SqlRow::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string SqlRow::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(statement_, column));
}

SqlConnection::SqlConnection(const std::string& path) {
  if (succeeded(sqlite3_open(path.c_str(), &handle_))) {
    sqlite3_busy_timeout(handle_, kBusyMilliseconds);
  }
}

SqlConnection::~SqlConnection() {
  for (const auto& [sql, statement] : prepared_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void SqlConnection::run_script(const char* sql) {
  if (status_) succeeded(sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr));
}

void SqlConnection::run(std::string_view sql, std::initializer_list<SqlValue> parameters,
                        const OnRow& on_row) {
  if (!status_) return;
  auto known = prepared_.find(sql);
  if (known == prepared_.end()) {
    sqlite3_stmt* fresh = nullptr;
    const int size = static_cast<int>(sql.size());
    if (!succeeded(sqlite3_prepare_v2(handle_, sql.data(), size, &fresh, nullptr))) return;
    known = prepared_.emplace(sql, fresh).first;
  }
  sqlite3_stmt* const prepared = known->second;
  int position = 0;
  for (const SqlValue& parameter : parameters) {
    if (!succeeded(bind_value(prepared, ++position, parameter))) return;
  }
  int code = SQLITE_OK;
  while ((code = sqlite3_step(prepared)) == SQLITE_ROW) on_row(SqlRow(prepared));
  succeeded(code);
  sqlite3_reset(prepared);
}

void SqlConnection::fail(Error error) {
  if (!status_) return;
  status_ = std::move(error);
  damaged_ = true;
}

bool SqlConnection::succeeded(int code) {
  if (code == SQLITE_OK || code == SQLITE_DONE) return true;
  Error error{sqlite3_errmsg(handle_)};
  const int cause = sqlite3_system_errno(handle_);
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0) {
    error.message += fmt::format(" ({})", std::generic_category().message(cause));
  }
  status_ = std::move(error);
  // Our statements are fixed, so a plain error means that the tables are not ours.
  damaged_ = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
  return false;
}

}  // namespace gslb::store
