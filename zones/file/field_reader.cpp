#include "zones/file/field_reader.h"

#include <sodium/utils.h>

#include <charconv>
#include <vector>

#include "base/text.h"

namespace gslb::zones {
namespace {

constexpr uint32_t seconds_in(char unit) {
  switch (to_lower(unit)) {
    case 'w':
      return 7 * 86400;
    case 'd':
      return 86400;
    case 'h':
      return 3600;
    case 'm':
      return 60;
    case 's':
      return 1;
    default:
      return 0;
  }
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr size_t kMaxShown = 60;
  return fmt::format("\"{}{}\"", text.substr(0, kMaxShown), text.size() > kMaxShown ? "..." : "");
}

std::optional<uint32_t> parse_period(std::string_view text) {
  uint64_t total = 0;
  do {
    uint32_t count = 0;
    const auto [unit, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc()) return std::nullopt;
    if (unit == text.end()) return total == 0 ? std::optional(count) : std::nullopt;
    total += uint64_t{count} * seconds_in(*unit);
    if (seconds_in(*unit) == 0 || total > UINT32_MAX) return std::nullopt;
    text = {unit + 1, text.end()};
  } while (!text.empty());
  return total;
}

std::optional<uint16_t> parse_numbered(std::string_view text, std::string_view prefix) {
  if (!equal_ignoring_case(text.substr(0, prefix.size()), prefix)) return std::nullopt;
  const auto number = parse_unsigned(text.substr(prefix.size()));
  if (!number || *number > UINT16_MAX) return std::nullopt;
  return *number;
}

void append_number(std::string& wire, uint64_t value, int octets) {
  while (octets-- > 0) wire.push_back(static_cast<char>(value >> (8 * octets)));
}

const LineError& FieldReader::error() const {
  CHECK(error_.has_value());
  return *error_;
}

Token FieldReader::token() {
  if (rest_.empty()) fail("it ends too early");
  if (!ok()) return {};
  const Token taken = rest_.front();
  rest_ = rest_.subspan(1);
  line_ = taken.line;
  return taken;
}

std::string_view FieldReader::word() {
  const Token taken = token();
  if (taken.quoted) fail("{} must be written without quotes", excerpt(taken.text));
  return taken.text;
}

uint32_t FieldReader::period() {
  const std::string_view text = word();
  const auto seconds = parse_period(text);
  if (!seconds) {
    fail("{} is not a time such as 3600 or 1h30m (units w, d, h, m, s; at most {} seconds)",
         excerpt(text), UINT32_MAX);
  }
  return seconds.value_or(0);
}

std::string FieldReader::joined_words() {
  std::string joined(word());
  while (more()) joined += word();
  return joined;
}

void FieldReader::finish() {
  if (more()) fail("unexpected {} at the end", excerpt(token().text));
}

uint32_t FieldReader::to_number(std::string_view text, uint32_t max) {
  const auto value = parse_unsigned(text);
  if (value && *value <= max) return *value;
  fail("{} is not a number from 0 to {}", excerpt(text), max);
  return 0;
}

Name FieldReader::to_target(std::string_view text) {
  if (first_name_.empty()) first_name_ = text;
  return to_name(text);
}

Name FieldReader::to_name(std::string_view text) {
  if (text == "@") return Name(origin_);
  const auto parsed = Name::parse(text, origin_);
  if (!parsed) fail("{}", parsed.error().message);
  return parsed ? *parsed : Name();
}

IpAddress FieldReader::to_address(std::string_view text, Family family) {
  const auto address = IpAddress::parse(text);
  if (address && address->family() == family) return *address;
  fail("{} is not an {} address", excerpt(text), to_string(family));
  return IpAddress::from_bits(family, 0);
}

// RFC 1035 §5.1.
std::string FieldReader::unescape(std::string_view text) {
  std::string octets;
  for (std::string_view rest = text;;) {
    const size_t backslash = rest.find('\\');
    octets += rest.substr(0, backslash);
    if (backslash == std::string_view::npos) return octets;
    rest.remove_prefix(backslash + 1);

    const bool is_decimal = parse_unsigned(rest.substr(0, 1)).has_value();
    const size_t length = is_decimal ? 3 : 1;
    const auto code = parse_unsigned(rest.substr(0, 3)).value_or(UINT64_MAX);
    if (rest.size() < length || (is_decimal && code > UINT8_MAX)) break;
    octets += is_decimal ? static_cast<char>(code) : rest.front();
    rest.remove_prefix(length);
  }
  fail(R"({} has a bad escape; write \\ for a backslash, or \DDD from \000 to \255)",
       excerpt(text));
  return {};
}

std::string FieldReader::from_hex(std::string_view text) {
  std::vector<uint8_t> octets(text.size() + 1);
  size_t size = 0;
  if (sodium_hex2bin(octets.data(), octets.size(), text.data(), text.size(), nullptr, &size,
                     nullptr) != 0) {
    fail("{} is not an even number of hexadecimal digits", excerpt(text));
  }
  return std::string(to_chars(Bytes(octets).first(size)));
}

std::string FieldReader::from_base64(std::string_view text) {
  std::vector<uint8_t> octets(text.size() + 1);
  size_t size = 0;
  if (sodium_base642bin(octets.data(), octets.size(), text.data(), text.size(), nullptr, &size,
                        nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    fail("{} is not valid base64", excerpt(text));
  }
  return std::string(to_chars(Bytes(octets).first(size)));
}

void FieldReader::explain(std::string_view more) {
  if (error_) error_->message += more;
}

}  // namespace gslb::zones
