#include "zones/file/rdata_check.h"

#include <algorithm>
#include <cctype>
#include <climits>
#include <vector>

#include "zones/file/field_reader.h"
#include "zones/file/service_parameters.h"
#include "zones/wire/rdata.h"

namespace gslb::zones {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

Bytes take_counted(WireReader& reader) { return reader.take(reader.u8()); }

void skip_type_bitmap(WireReader& reader) {
  for (int previous = -1; !reader.at_end();) {
    const int window = reader.u8();
    const Bytes bitmap = take_counted(reader);
    if (window <= previous || bitmap.empty() || bitmap.size() > 32 || bitmap.back() == 0) {
      reader.fail();
    }
    previous = window;
  }
}

// 0 when it varies.
size_t fixed_size(Field field) {
  using enum Field;
  // clang-format off
  switch (field) {
    case kU8: case kAlgorithm: case kDigestType: case kNotifyScheme: return 1;
    case kU16: case kCertificateType: case kType: return 2;
    case kU32: case kPeriod: case kTimestamp: case kIpv4: return 4;
    case kEui48: return 6;
    case kEui64: case kLocator64: return 8;
    case kIpv6: case kLocation: return 16;
    default: return 0;
  }
  // clang-format on
}

void skip_field(Field field, WireReader& reader) {
  using enum Field;
  if (field == kNone || (field == kOptionalString && reader.at_end())) return;
  if (const size_t size = fixed_size(field); size > 0) {
    reader.take(size);
  } else if (field == kName || field == kTarget) {
    NameView::read(reader);
  } else if (field == kStrings) {
    do take_counted(reader);
    while (!reader.at_end());
  } else if (field >= kString && field <= kOptionalString) {
    take_counted(reader);
  } else if (field == kTypeBitmap) {
    skip_type_bitmap(reader);
  } else {
    const bool may_be_empty = field == kText || field == kQuotedText || field == kOptionalBase64 ||
                              field == kPrefixList || field == kServiceParameters;
    reader.take(std::max<size_t>(reader.rest().size(), may_be_empty ? 0 : 1));
  }
}

// The digest follows its type. `sizes` is by type; 0, or a type past its end, allows any size.
Status check_digest(Bytes type_and_digest, std::initializer_list<size_t> sizes) {
  const size_t type = type_and_digest.front();
  const size_t size = type_and_digest.size() - 1;
  const size_t wanted = type < sizes.size() ? sizes.begin()[type] : 0;
  if (wanted == 0 || size == wanted) return {};
  return failure("a digest of type {} has {} hexadecimal digits, not {}", type, 2 * wanted,
                 2 * size);
}

// RFC 8976 §2.2.4.
Status check_zone_digest(Bytes type_and_digest) {
  if (type_and_digest.size() <= 12) return failure("the digest must have at least 12 bytes");
  return check_digest(type_and_digest, {0, 48, 64});
}

// RFC 8659 §4.1.
Status check_caa_tag(Bytes rdata) {
  WireReader reader(rdata.subspan(1));
  const Bytes tag = take_counted(reader);
  if (!tag.empty() && std::ranges::all_of(tag, [](int c) { return std::isalnum(c) != 0; })) {
    return {};
  }
  return failure("the tag {} must be letters and digits", excerpt(to_chars(tag)));
}

// The groups in an extended regular expression. Nothing if its parentheses or brackets do not pair
// up, or it repeats nothing, as in the common mistake "^+44".
std::optional<int> count_groups(std::string_view pattern) {
  int groups = 0;
  int open = 0;
  bool can_repeat = false;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (!can_repeat && is_one_of(pattern[at], "*+?")) return std::nullopt;
    can_repeat = !is_one_of(pattern[at], "*+?^$(|");
    if (pattern[at] == '\\') {
      ++at;
    } else if (pattern[at] == '[') {
      at = pattern.find(']', at + 2);
      if (at == std::string_view::npos) return std::nullopt;
    } else if (pattern[at] == '(') {
      ++groups;
      ++open;
    } else if (pattern[at] == ')' && open > 0) {
      --open;
    }
  }
  return open == 0 ? std::optional(groups) : std::nullopt;
}

// RFC 3402 §3.2: !pattern!replacement!flags, with any delimiter.
Status check_substitution(Bytes rdata) {
  WireReader reader(rdata.subspan(4));
  take_counted(reader);
  take_counted(reader);
  const std::string_view text = to_chars(take_counted(reader));
  if (text.empty()) return {};

  std::vector<std::string> parts(1);
  int highest_reference = 0;
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text.front()) {
      parts.emplace_back();
      continue;
    }
    parts.back() += text[at];
    if (text[at] != '\\' || ++at == text.size()) continue;
    parts.back() += text[at];
    if (parts.size() == 2 && text[at] >= '0' && text[at] <= '9') {
      highest_reference = std::max(highest_reference, text[at] == '0' ? INT_MAX : text[at] - '0');
    }
  }
  const bool is_framed = !is_one_of(text.front(), "0123456789i\\") && parts.size() == 3 &&
                         !parts[0].empty() && parts[2].find_first_not_of('i') == std::string::npos;
  if (is_framed && count_groups(parts[0]).value_or(-1) >= highest_reference) return {};
  return failure("{} is not a substitution such as !^(.*)$!sip:\\\\1@example.com!", excerpt(text));
}

}  // namespace

bool has_layout(const RecordFormat& format, Bytes rdata) {
  if (format.fields.front() == Field::kNone) return true;
  WireReader reader(rdata);
  for (const Field field : format.fields) skip_field(field, reader);
  return reader.ok() && reader.at_end() && is_well_formed(RecordType{format.type}, rdata);
}

Status check_values(const RecordFormat& format, Bytes rdata) {
  if (format.fields[2] == Field::kDigestType) {
    return check_digest(rdata.subspan(3), {0, 20, 32, 0, 48});
  }
  if (format.fields[2] == Field::kServiceParameters) {
    return check_service_parameters(ServiceBinding(rdata).parameters);
  }
  if (format.mnemonic == "SSHFP") return check_digest(rdata.subspan(1), {0, 20, 32});
  if (format.mnemonic == "ZONEMD") return check_zone_digest(rdata.subspan(5));
  if (format.mnemonic == "CAA") return check_caa_tag(rdata);
  if (format.mnemonic == "NAPTR") return check_substitution(rdata);
  return {};
}

}  // namespace gslb::zones
