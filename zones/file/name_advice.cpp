#include "zones/file/name_advice.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/ip.h"
#include "base/text.h"
#include "zones/file/field_reader.h"
#include "zones/wire/rdata.h"

namespace gslb::zones {
namespace {

std::string_view first_label(NameView name) {
  return to_chars(name.wire().subspan(1, name.wire()[0]));
}

bool is_host_character(char c) {
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '-';
}

// RFC 1123 §2.1.
bool is_host_name(NameView name) {
  for (; !name.is_root(); name = name.parent()) {
    const std::string_view label = first_label(name);
    if (!std::ranges::all_of(label, is_host_character) || label.starts_with('-') ||
        label.ends_with('-')) {
      return false;
    }
  }
  return true;
}

// As when "www.example.com" is written without its final dot.
bool repeats_zone(NameView name, NameView zone) {
  const size_t labels = zone.size() - 1;
  if (labels == 0 || name.size() < zone.size() + labels || !name.is_within(zone)) return false;
  return Name(name.labels_before(zone.size()), NameView()).view().is_within(zone);
}

bool looks_like_address(NameView name, NameView zone) {
  if (name.is_root() || name.wire()[1] < '0' || name.wire()[1] > '9') return false;
  const size_t suffix = name.is_within(zone) ? zone.size() : 1;
  const std::string text = Name(name.labels_before(suffix), NameView()).to_string();
  return IpAddress::parse(text.substr(0, text.size() - 1)).ok();
}

// Route 53 writes "*" as \052, in octal, where RFC 1035 §5.1 has decimal. The sign of it is an
// escape for a letter or digit, which needs none.
std::optional<char> meaning_in_octal(std::string_view escape) {
  const std::string_view digits = escape.substr(1, 3);
  if (digits.size() != 3 || digits.find_first_not_of("01234567") != digits.npos)
    return std::nullopt;
  const auto in_base = [&](int base) {
    return ((digits[0] - '0') * base + digits[1] - '0') * base + digits[2] - '0';
  };
  const auto is_plain = [](int code) { return code < 0x80 && std::isalnum(code) != 0; };
  if (!is_plain(in_base(10)) || is_plain(in_base(8))) return std::nullopt;
  return static_cast<char>(in_base(8));
}

std::string doubt_about_characters(std::string_view written) {
  for (size_t at = 0; at < written.size(); ++at) {
    if (written[at] == '@') {
      return R"(: "@" stands for the origin only on its own, so leave it out or write the name in full)";
    }
    if (written[at] != '\\') continue;
    if (const auto meant = meaning_in_octal(written.substr(at++))) {
      return fmt::format(R"(: escapes are decimal, so if this one is Route 53's octal, write "{}")",
                         *meant);
    }
  }
  return {};
}

bool ends_with_zone(NameView name, NameView origin, NameView zone) {
  // A DMARC report authorisation (RFC 7489 §7.1) does put a domain under such an origin.
  if (zone.is_root() || first_label(origin).starts_with('_')) return false;
  return Name(name.labels_before(origin.size()), NameView()).view().is_within(zone);
}

std::string_view doubt_about_labels(NameView name) {
  std::string_view doubt;
  for (NameView rest = name.is_wildcard() ? name.parent() : name; !rest.is_root();
       rest = rest.parent()) {
    const std::string_view label = first_label(rest);
    // What stands before a service's labels is free text (RFC 6763 §4.1.1).
    if (label == "_tcp" || label == "_udp") return {};
    const auto is_odd = [](char c) { return !is_host_character(c) && c != '_'; };
    if (std::ranges::none_of(label, is_odd)) continue;
    if (label.find('*') != label.npos) {
      doubt = R"(is no wildcard, since "*" is one only as the whole of the first label)";
    } else if (label.find_first_of("{}<>%") != label.npos) {
      doubt = "looks like a template that was not filled in";
    } else if (label.find_first_of(":,") != label.npos) {
      doubt = "is read as one name, which cannot hold a URL, a port or a list";
    }
  }
  return doubt;
}

std::optional<std::string> doubt_about_name(NameView name, bool is_host, NameView zone) {
  std::string_view doubt;
  if (first_label(name).starts_with('#')) {
    doubt = R"(is read as a name; comments start with ";")";
  } else if (std::ranges::any_of(name.wire(), [](uint8_t octet) { return octet > 0x7f; })) {
    doubt = "is not ASCII; clients ask for international names in their xn-- form";
  } else if (repeats_zone(name, zone)) {
    doubt = "has the zone's name twice; is a final dot missing?";
  } else if (is_host && !is_host_name(name.is_wildcard() ? name.parent() : name)) {
    doubt = "is not a valid host name, which has only letters, digits and inner hyphens";
  } else {
    doubt = doubt_about_labels(name);
  }
  if (doubt.empty()) return std::nullopt;
  return fmt::format("{} {}", name.to_string(), doubt);
}

// As when "mail" is given a final dot.
bool is_lone_label(NameView name, NameView zone) {
  if (name.is_root() || !name.parent().is_root() || name.is_within(zone)) return false;
  const std::string label = to_lower(first_label(name));
  return label != "localhost" && label != "invalid";
}

}  // namespace

std::optional<std::string> doubt_about_spelling(std::string_view written, NameView origin,
                                                NameView zone) {
  if (written == "@") return std::nullopt;
  std::string doubt = doubt_about_characters(written);
  // At the zone's own origin, the name itself shows that it has the zone's twice.
  const bool may_hide_zone = origin.size() > zone.size() && !written.ends_with('.');
  if (doubt.empty() && !may_hide_zone) return std::nullopt;
  const Result<Name> name = Name::parse(written, origin);
  if (!name) return std::nullopt;
  if (doubt.empty() && ends_with_zone(*name, origin, zone)) doubt = "; is a final dot missing?";
  if (doubt.empty()) return std::nullopt;
  return fmt::format("{} is read as {}{}", excerpt(written), name->to_string(), doubt);
}

std::optional<std::string> doubt_about_first_word(std::span<const Token> tokens, NameView zone) {
  constexpr std::array<std::string_view, 11> kUsualTtls{
      "300", "600", "900", "1800", "3600", "7200", "14400", "21600", "43200", "86400", "172800"};
  const std::string_view first = tokens.front().text;
  const auto next = tokens.subspan(1, std::min<size_t>(tokens.size() - 1, 2));
  const bool is_class = first == "IN" && std::ranges::none_of(next, [](const Token& token) {
                          return equal_ignoring_case(token.text, "IN");
                        });
  const bool is_ttl = std::ranges::count(kUsualTtls, first) > 0 && !next.empty() &&
                      !parse_period(next.front().text) && !zone.to_string().ends_with(".arpa.");
  if (!is_class && !is_ttl) return std::nullopt;
  return fmt::format(
      "{} starts its line, so it is read as a name and not as the {}; put a name before it, or "
      "indent it",
      excerpt(first), is_class ? "class" : "TTL");
}

std::optional<std::string> doubt_about_names(const Record& record, NameView zone) {
  using enum RecordType;
  const RecordType type = record.type;
  if (auto doubt =
          doubt_about_name(record.owner, type == kA || type == kAaaa || type == kMx, zone)) {
    return doubt;
  }
  if (layout_of(type).names == 0) return std::nullopt;

  const NameView target = target_of(type, record.rdata);
  if (looks_like_address(target, zone)) {
    return fmt::format("{} records hold names, so this address is read as the name {}",
                       to_string(type), target.to_string());
  }
  const bool is_host = type == kNs || type == kMx || type == kSrv;
  if ((is_host || type == kCname || is_binding(type)) && is_lone_label(target, zone)) {
    return fmt::format(
        "{} is read as a top-level domain; leave out the final dot to mean a name in this zone",
        target.to_string());
  }
  return doubt_about_name(target, is_host, zone);
}

}  // namespace gslb::zones
