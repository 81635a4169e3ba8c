#include "zones/file/tokenizer.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/byte_order_mark.h"

namespace gslb::zones {
namespace {

constexpr std::array<bool, 256> kEndsWord = [] {
  std::array<bool, 256> table{true};  // NUL does.
  for (const char c : std::string_view(" \t\r\n;()\"")) table[c] = true;
  return table;
}();

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

class EntryScanner {
 public:
  EntryScanner(std::string_view text, int& line, Entry& entry)
      : text_(text), line_(line), entry_(entry) {}

  size_t scan() {
    entry_.tokens.clear();
    entry_.error.reset();
    entry_.is_last = false;
    entry_.indented = text_.starts_with(' ') || text_.starts_with('\t');
    while (at_ < text_.size() && !entry_.is_last) {
      if (!is_line_end(text_[at_])) {
        scan_item();
        continue;
      }
      at_ += text_.substr(at_, 2) == "\r\n" ? 2 : 1;
      ++line_;
      if (depth_ == 0) break;
    }
    if (depth_ > 0) fail(opened_on_, "the \"(\" on this line is never closed");
    return at_;
  }

 private:
  void scan_item() {
    switch (text_[at_]) {
      case ';':
        while (at_ < text_.size() && !is_line_end(text_[at_])) ++at_;
        return;
      case '"':
        return scan_quoted();
      case '(':
        if (depth_++ == 0) opened_on_ = line_;
        break;
      case ')':
        if (depth_ == 0) fail(line_, "this \")\" has no \"(\" before it");
        depth_ = std::max(depth_ - 1, 0);
        break;
      case '\0':
        fail(line_, "a NUL byte: the file is binary or UTF-16; save it as UTF-8 text");
        entry_.is_last = true;
        break;
      case ' ':
      case '\t':
        break;
      default:
        return scan_word();
    }
    ++at_;
  }

  void scan_word() {
    const size_t start = at_;
    while (at_ < text_.size() && !kEndsWord[static_cast<uint8_t>(text_[at_])]) {
      if (text_[at_++] == '\\' && at_ < text_.size() && !is_line_end(text_[at_])) ++at_;
    }
    entry_.tokens.push_back({text_.substr(start, at_ - start), line_});
  }

  void scan_quoted() {
    const size_t start = ++at_;
    const int first_line = line_;
    for (; at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\n'; ++at_) {
      if (text_[at_] == '\\' && at_ + 1 < text_.size() && text_[++at_] == '\n') ++line_;
    }
    if (at_ == text_.size() || text_[at_] != '"') {
      return fail(first_line, "a quote is not closed before the end of the line");
    }
    entry_.tokens.push_back({text_.substr(start, at_++ - start), first_line, true});
  }

  void fail(int line, std::string_view message) {
    if (!entry_.error) entry_.error = {line, std::string(message)};
  }

  std::string_view text_;
  int& line_;
  Entry& entry_;
  size_t at_ = 0;
  int depth_ = 0;
  int opened_on_ = 0;
};

}  // namespace

size_t scan_entry(std::string_view text, int& line, Entry& entry) {
  return EntryScanner(text, line, entry).scan();
}

EntryStream::EntryStream(RegularFile file)
    : file_(std::move(file.descriptor)), unread_(file.size) {}

const Entry* EntryStream::next() {
  if (entry_.is_last) return nullptr;
  const int first_line = line_;
  if (const Status filled = refill(); !filled) return give_up(first_line, filled.error().message);
  std::string_view rest = std::string_view(window_).substr(position_);
  if (rest.empty()) return nullptr;

  if (first_line == 1) {
    if (is_marked_utf16(rest)) return give_up(first_line, kUtf16Advice);
    position_ += rest.size() - without_byte_order_mark(rest).size();
    rest = without_byte_order_mark(rest);
  }

  const size_t length = scan_entry(rest.substr(0, kMaxEntryBytes + 1), line_, entry_);
  position_ += length;
  if (length <= kMaxEntryBytes) return &entry_;
  return give_up(first_line,
                 fmt::format("this record is longer than the limit of {} bytes{}", kMaxEntryBytes,
                             line_ > first_line + 1 ? "; is a \")\" missing?" : ""));
}

// Keeps more than the longest entry in the window, for as long as the file has that much.
Status EntryStream::refill() {
  if (unread_ == 0 || window_.size() - position_ > kMaxEntryBytes) return {};
  window_.erase(0, std::exchange(position_, 0));
  size_t filled = window_.size();
  window_.resize(filled + std::min(unread_, 2 * kMaxEntryBytes));
  while (filled < window_.size()) {
    const ssize_t count = read(file_.get(), &window_[filled], window_.size() - filled);
    if (count < 0) return system_failure("cannot read the file");
    if (count == 0) return failure("the file was overwritten while it was being read");
    filled += count;
    unread_ -= count;
  }
  return {};
}

const Entry* EntryStream::give_up(int line, std::string message) {
  entry_ = {.error = LineError{line, std::move(message)}, .is_last = true};
  return &entry_;
}

}  // namespace gslb::zones
