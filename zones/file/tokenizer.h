#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/regular_file.h"

namespace gslb::zones {

struct Token {
  std::string_view text;  // Without its quotes, and with its escapes as written.
  int line = 0;
  bool quoted = false;
};

struct LineError {
  int line = 0;
  std::string message;
};

// A record or directive: one line, or several that parentheses join.
struct Entry {
  std::vector<Token> tokens;  // None on a blank line.
  bool indented = false;
  std::optional<LineError> error;
  bool is_last = false;  // Nothing after the error can be understood.
};

// Reads the entry that `text` starts with, and returns its length. Advances `line` past it.
size_t scan_entry(std::string_view text, int& line, Entry& entry);

// The entries of a file, which is held only a window at a time.
class EntryStream {
 public:
  static constexpr size_t kMaxEntryBytes = 1 << 20;

  explicit EntryStream(RegularFile file);

  // Null at the end. The entry lasts until the next call.
  const Entry* next();

 private:
  Status refill();
  const Entry* give_up(int line, std::string message);

  FileDescriptor file_;
  size_t unread_;
  std::string window_;
  size_t position_ = 0;
  int line_ = 1;
  Entry entry_;
};

}  // namespace gslb::zones
