#pragma once

#include <optional>
#include <string>
#include <string_view>

// With the standard alphabet and padding (RFC 4648 §4).
namespace gslb {

std::string to_base64(std::string_view bytes);
// Spaces and line breaks are passed over.
std::optional<std::string> parse_base64(std::string_view text);

}  // namespace gslb
