#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "zones/wire/wire.h"

namespace gslb::zones {

// RFC 1035 §2.3.4, in octets of the wire form.
inline constexpr size_t kMaxLabelSize = 63;
inline constexpr size_t kMaxNameSize = 255;

// An absolute domain name in uncompressed wire form, held elsewhere. It keeps its letter case, and
// comparisons ignore it.
class NameView {
 public:
  // The root.
  NameView() noexcept : wire_(kRoot) {}
  // `wire` must be exactly one valid name; read() is for bytes that may not be.
  explicit NameView(Bytes wire) noexcept : wire_(wire) {}
  // Fails the reader, and gives the root, unless an uncompressed name comes next.
  static NameView read(WireReader& reader) noexcept {
    const Bytes rest = reader.rest();
    const size_t limit = rest.size() < kMaxNameSize ? rest.size() : kMaxNameSize;
    for (size_t at = 0; at < limit && rest[at] <= kMaxLabelSize; at += rest[at] + 1) {
      if (rest[at] == 0) return NameView(reader.take(at + 1));
    }
    reader.fail();
    return {};
  }

  [[nodiscard]] Bytes wire() const noexcept { return wire_; }
  [[nodiscard]] size_t size() const noexcept { return wire_.size(); }
  [[nodiscard]] bool is_root() const noexcept { return size() == 1; }
  [[nodiscard]] bool is_wildcard() const noexcept { return wire_[0] == 1 && wire_[1] == '*'; }

  // Without the first label. Not for the root.
  [[nodiscard]] NameView parent() const noexcept { return NameView(wire_.subspan(wire_[0] + 1)); }
  // The ancestor, or the name itself, that is `size` octets long. There must be one.
  [[nodiscard]] NameView suffix(size_t size) const noexcept { return NameView(wire_.last(size)); }
  // The labels that come before that suffix.
  [[nodiscard]] Bytes labels_before(size_t suffix_size) const noexcept {
    return wire_.first(size() - suffix_size);
  }
  // At or below `ancestor`.
  [[nodiscard]] bool is_within(NameView ancestor) const noexcept;

  // As in a zone file: with escapes, and a final dot.
  [[nodiscard]] std::string to_string() const;

 private:
  static constexpr std::array<uint8_t, 1> kRoot{0};

  Bytes wire_;
};

bool operator==(NameView a, NameView b) noexcept;

// A name that holds its own bytes, without allocating.
class Name {
 public:
  // The root.
  Name() noexcept { wire_[0] = 0; }
  explicit Name(NameView name) noexcept : Name({}, name) {}
  // `labels`, in wire form, in front of `suffix`. The whole must not be too long.
  Name(Bytes labels, NameView suffix) noexcept;

  // Reads zone-file syntax, with its `\.` and `\DDD` escapes. Text without a final dot is relative
  // to `origin`. "@" is an ordinary label here.
  static Result<Name> parse(std::string_view text, NameView origin = {});
  // As the constructor, but nothing when the whole would be too long.
  static std::optional<Name> join(Bytes labels, NameView suffix) noexcept;

  // Makes this `name` in lower case, the form in which names are looked up.
  void assign_folded(NameView name) noexcept;
  static Name folded(NameView name) noexcept {
    Name result;
    result.assign_folded(name);
    return result;
  }

  operator NameView() const noexcept { return view(); }
  [[nodiscard]] NameView view() const noexcept { return NameView(wire()); }
  [[nodiscard]] Bytes wire() const noexcept { return {wire_.data(), size_}; }
  [[nodiscard]] std::string to_string() const { return view().to_string(); }

 private:
  uint8_t size_ = 1;
  std::array<uint8_t, kMaxNameSize> wire_;  // Unset past size_: one is made for every query.
};

}  // namespace gslb::zones
