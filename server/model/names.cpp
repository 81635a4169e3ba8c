#include "server/model/names.h"

#include <algorithm>

#include "zones/wire/name.h"

namespace gslb::model {
namespace {

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
}

// `labels` is the part of the folded `text` that must be ordinary labels.
Status check_labels(std::string_view text, std::string_view labels) {
  for (const char c : labels) {
    // Slashes are for classless reverse zones (RFC 2317).
    if (is_name_character(c) || (c == '/' && labels.ends_with(".arpa"))) continue;
    if (static_cast<uint8_t>(c) >= 0x80) {
      return failure("\"{}\" is not ASCII; write an international name in its xn-- form", text);
    }
    if (c == '*') return failure("\"{}\": only a service's name may have a *, as in *.a.com", text);
    return failure("\"{}\" is not a domain name: it has a \"{}\" in it", text, c);
  }
  for (const std::string_view label : split(labels, '.')) {
    if (label.empty()) return failure("\"{}\" is not a domain name: it has an empty label", text);
  }
  if (const auto name = zones::Name::parse(text); !name) return name.error();
  return {};
}

}  // namespace

Result<std::string> parse_zone_name(std::string_view text) {
  std::string name = fold_name(text);
  if (text == ".") return name;
  // Only as the first label is an asterisk a wildcard (RFC 4592 §2.1.1).
  std::string ordinary = name;
  for (size_t at = 0; (at = ordinary.find(".*", at)) != std::string::npos;) ordinary[++at] = '-';
  if (const Status status = check_labels(text, ordinary); !status) return status.error();
  return name;
}

Result<std::string> parse_service_name(std::string_view text) {
  std::string name = fold_name(text);
  const std::string_view labels = std::string_view(name).substr(name.starts_with("*.") ? 2 : 0);
  if (const Status status = check_labels(text, labels); !status) return status.error();
  return name;
}

Result<std::string> parse_host_name(std::string_view text) {
  std::string name = fold_name(text);
  // No top-level domain is a number, so "10.0.0.256" is a mistyped address.
  if (IpAddress::parse(text) || parse_unsigned(name.substr(name.rfind('.') + 1))) {
    return failure("\"{}\" is an address; a name is needed here", text);
  }
  if (const Status status = check_labels(text, name); !status) return status.error();
  return name;
}

Result<std::string> parse_identifier(std::string_view text) {
  constexpr size_t kLongest = 63;
  std::string name = fold_name(text);
  if (name.empty() || name.size() > kLongest || name.front() == '.' || name.back() == '.' ||
      !std::ranges::all_of(name, is_name_character)) {
    return failure("\"{}\" is not a name of 1 to {} letters, digits, \"-\", \"_\" and \".\"", text,
                   kLongest);
  }
  return name;
}

Status check_folded(const std::string& name, NameParser parse) {
  const Result<std::string> parsed = parse(name);
  if (!parsed) return parsed.error();
  if (*parsed == name) return {};
  return failure("\"{}\" must be in lower case, without a final dot", name);
}

}  // namespace gslb::model
