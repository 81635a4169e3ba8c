#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gslb {

// Letter case is ASCII's throughout, as in the DNS (RFC 4343).
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
// "1 zone", "2 zones": for nouns whose plural takes an s.
std::string counted(size_t count, std::string_view noun);

// The whole text must be the number, in decimal. NaN and infinities are not numbers here.
std::optional<uint64_t> parse_unsigned(std::string_view text);
std::optional<double> parse_double(std::string_view text);

// Rewrites control characters as \xNN, so that users' text cannot forge a line or drive a terminal.
std::string escape_controls(std::string_view text);

// `; did you mean "x"?` when one of `known` is a likely correction of `typed`, else nothing.
std::string did_you_mean(std::string_view typed, std::span<const std::string_view> known);

}  // namespace gslb
