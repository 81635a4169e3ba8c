#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gslb::store {

using SqlValue = std::variant<int64_t, std::string_view>;

class SqlRow {
 public:
  explicit SqlRow(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] int64_t integer(int column) const;
  [[nodiscard]] std::string text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// One connection. Failure is sticky: run a group of statements, then look at status(). Closing it
// rolls back a transaction that a failure left open.
class SqlConnection {
 public:
  using OnRow = std::function<void(const SqlRow&)>;

  // Makes the file if there is none, and opens it for reading alone if it cannot be written.
  explicit SqlConnection(const std::string& path);
  SqlConnection(const SqlConnection&) = delete;
  SqlConnection& operator=(const SqlConnection&) = delete;
  ~SqlConnection();

  // Statements without parameters or results.
  void run_script(const char* sql);
  // `on_row` may run other statements, but not this one.
  void run(std::string_view sql, std::initializer_list<SqlValue> parameters,
           const OnRow& on_row = {});

  // For content that is not what it should be.
  void fail(Error error);
  [[nodiscard]] const Status& status() const { return status_; }
  // Whether the failure lies in the content of the file.
  [[nodiscard]] bool damaged() const { return damaged_; }

 private:
  bool succeeded(int code);

  sqlite3* handle_ = nullptr;
  // By their text. Preparing one costs several times what running it does.
  std::map<std::string, sqlite3_stmt*, std::less<>> prepared_;
  Status status_;
  bool damaged_ = false;
};

}  // namespace gslb::store
