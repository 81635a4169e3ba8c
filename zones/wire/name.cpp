#include "zones/wire/name.h"

#include <algorithm>

#include "base/text.h"

namespace gslb::zones {
namespace {

void append_escaped(std::string& text, uint8_t octet) {
  if (octet <= ' ' || octet > '~') {
    text += fmt::format("\\{:03}", octet);
    return;
  }
  const auto c = static_cast<char>(octet);
  if (std::string_view(R"(."\();@$)").find(c) != std::string_view::npos) text += '\\';
  text += c;
}

// Removes one character or escape (RFC 1035 §5.1) from `text`, which is not empty.
std::optional<uint8_t> take_octet(std::string_view& text) {
  const bool escaped = text.front() == '\\';
  if (escaped) text.remove_prefix(1);
  if (text.empty()) return std::nullopt;
  const char first = text.front();
  if (!escaped || first < '0' || first > '9') {
    text.remove_prefix(1);
    return first;
  }
  const auto value = text.size() < 3 ? std::nullopt : parse_unsigned(text.substr(0, 3));
  if (!value || *value > UINT8_MAX) return std::nullopt;
  text.remove_prefix(3);
  return *value;
}

Error bad_name(std::string_view text, std::string_view fault) {
  constexpr size_t kMaxShown = 80;
  return failure("the name \"{}{}\" {}", text.substr(0, kMaxShown),
                 text.size() > kMaxShown ? "..." : "", fault);
}

// Label lengths are below 'A', so a name is folded whole, a block at a time.
constexpr size_t kFoldBlock = 16;

void fold_block(const uint8_t* from, uint8_t* to) noexcept {
  std::array<char, kFoldBlock> block;
  std::memcpy(block.data(), from, kFoldBlock);
  for (char& c : block) c = to_lower(c);
  std::memcpy(to, block.data(), kFoldBlock);
}

}  // namespace

bool NameView::is_within(NameView ancestor) const noexcept {
  NameView name = *this;
  while (name.size() > ancestor.size()) name = name.parent();
  return name == ancestor;
}

std::string NameView::to_string() const {
  if (is_root()) return ".";
  std::string text;
  for (NameView name = *this; !name.is_root(); name = name.parent()) {
    for (const uint8_t octet : name.wire_.subspan(1, name.wire_[0])) append_escaped(text, octet);
    text += '.';
  }
  return text;
}

bool operator==(NameView a, NameView b) noexcept {
  return equal_ignoring_case(to_chars(a.wire()), to_chars(b.wire()));
}

Name::Name(Bytes labels, NameView suffix) noexcept : size_(labels.size() + suffix.size()) {
  WireWriter writer(wire_);
  writer.put(labels);
  writer.put(suffix.wire());
  CHECK(writer.ok());
}

Result<Name> Name::parse(std::string_view text, NameView origin) {
  if (text.empty()) return failure("a name cannot be empty");
  if (text == ".") return Name();

  Name name;
  WireWriter writer(name.wire_);
  bool absolute = false;
  for (std::string_view rest = text; !rest.empty() && writer.ok();) {
    std::array<uint8_t, kMaxLabelSize> buffer;
    WireWriter label(buffer);
    while (!rest.empty() && rest.front() != '.') {
      const auto octet = take_octet(rest);
      if (!octet) return bad_name(text, R"(has a bad escape; write \DDD, from \000 to \255)");
      label.u8(*octet);
    }
    if (!label.ok()) return bad_name(text, "has a label of more than 63 bytes");
    if (label.size() == 0) return bad_name(text, "has an empty label");
    writer.u8(label.size());
    writer.put(label.written());
    absolute = !rest.empty();
    if (absolute) rest.remove_prefix(1);
  }
  writer.put((absolute ? NameView() : origin).wire());
  if (!writer.ok()) return bad_name(text, "is longer than 255 bytes in full");
  name.size_ = writer.size();
  return name;
}

std::optional<Name> Name::join(Bytes labels, NameView suffix) noexcept {
  if (labels.size() + suffix.size() > kMaxNameSize) return std::nullopt;
  return Name(labels, suffix);
}

void Name::assign_folded(NameView name) noexcept {
  const Bytes from = name.wire();
  size_ = from.size();
  if (from.size() < kFoldBlock) {
    std::ranges::transform(to_chars(from), wire_.begin(), [](char c) { return to_lower(c); });
    return;
  }
  // The last block overlaps the one before, so as not to read past the name.
  const size_t last = from.size() - kFoldBlock;
  for (size_t at = 0; at < last; at += kFoldBlock) fold_block(&from[at], &wire_[at]);
  fold_block(&from[last], &wire_[last]);
}

}  // namespace gslb::zones
