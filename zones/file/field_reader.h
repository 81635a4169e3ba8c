#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/ip.h"
#include "base/result.h"
#include "zones/file/tokenizer.h"
#include "zones/wire/name.h"

namespace gslb::zones {

// Users' text in quotes for a message, cut short if it is long.
std::string excerpt(std::string_view text);

// Seconds: "3600", or with the units w, d, h, m and s, as in "1h30m".
std::optional<uint32_t> parse_period(std::string_view text);

// The number in a generic name such as TYPE65280 or CLASS1 (RFC 3597 §5).
std::optional<uint16_t> parse_numbered(std::string_view text, std::string_view prefix);

// Appends `value` in network order.
void append_number(std::string& wire, uint64_t value, int octets);

// Takes the tokens of an entry in turn. Failure is sticky, and the first one is kept: read a group
// of fields, then check ok() before relying on them.
class FieldReader {
 public:
  // `origin` completes relative names. `line` is blamed until a token has been taken.
  FieldReader(std::span<const Token> tokens, NameView origin, int line)
      : rest_(tokens), origin_(origin), line_(line) {}

  [[nodiscard]] bool ok() const { return !error_; }
  [[nodiscard]] bool more() const { return ok() && !rest_.empty(); }
  [[nodiscard]] const LineError& error() const;
  [[nodiscard]] std::span<const Token> rest() const { return rest_; }
  // The next token's text; empty if it is quoted or there is none.
  [[nodiscard]] std::string_view peek() const {
    return more() && !rest_.front().quoted ? rest_.front().text : std::string_view();
  }
  // The text of the first name that is not an owner, if any was read.
  [[nodiscard]] std::string_view first_name() const { return first_name_; }

  Token token();
  std::string_view word();  // A token without quotes.
  uint32_t number(uint32_t max) { return to_number(word(), max); }
  uint32_t period();
  Name name() { return to_target(word()); }
  std::string joined_words();  // All that remain; at least one.
  void finish();               // Fails if any token remains.

  // These convert text that was taken already.
  uint32_t to_number(std::string_view text, uint32_t max);
  Name to_name(std::string_view text);
  Name to_target(std::string_view text);  // The same, for a name that is not an owner.
  IpAddress to_address(std::string_view text, Family family);
  std::string unescape(std::string_view text);
  std::string from_hex(std::string_view text);
  std::string from_base64(std::string_view text);

  // Blames the line of the last token taken.
  template <typename... Args>
  void fail(fmt::format_string<Args...> format, Args&&... args) {
    if (ok()) error_ = {line_, fmt::format(format, std::forward<Args>(args)...)};
  }
  // Adds to the message of the failure, if there is one.
  void explain(std::string_view more);

 private:
  std::span<const Token> rest_;
  NameView origin_;
  int line_;
  std::string_view first_name_;
  std::optional<LineError> error_;
};

}  // namespace gslb::zones
