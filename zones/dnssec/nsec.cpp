#include "zones/dnssec/nsec.h"

#include <algorithm>
#include <bitset>

namespace gslb::zones {
namespace {

// The first name in canonical order past `name` and all that is below it (RFC 4471 §3.1.2).
Name next_outside(NameView name, NameView origin) noexcept {
  for (; name.size() > origin.size(); name = name.parent()) {
    std::array<uint8_t, kMaxLabelSize + 1> label{};
    std::ranges::copy(name.labels_before(name.parent().size()), label.begin());
    uint8_t& size = label[0];
    if (size < kMaxLabelSize && name.size() < kMaxNameSize) {
      ++size;
    } else {
      while (size > 0 && label[size] == UINT8_MAX) --size;
      if (size == 0) continue;
      // Capitals sort as small letters do.
      if (++label[size] == 'A') label[size] = 'Z' + 1;
    }
    return {Bytes(label).first(size + 1), name.parent()};
  }
  return Name(origin);
}

Name next_name(NameView name, NameView origin, bool is_cut) noexcept {
  constexpr std::array<uint8_t, 2> kLeastLabel{1, 0};
  const std::optional<Name> below = is_cut ? std::nullopt : Name::join(kLeastLabel, name);
  return below ? *below : next_outside(name, origin);
}

class TypeBitmap {
 public:
  void add(RecordType type) noexcept {
    const auto number = static_cast<uint16_t>(type);
    Window& window = windows_[number >> 8];
    if (!used_[number >> 8]) window = {};
    used_[number >> 8] = true;
    window[(number & 0xff) / 8] |= 0x80 >> (number % 8);
  }

  void write(WireWriter& writer) const noexcept {
    for (size_t number = 0; number < windows_.size(); ++number) {
      if (!used_[number]) continue;
      Bytes bits = windows_[number];
      while (bits.back() == 0) bits = bits.first(bits.size() - 1);
      writer.numbers(static_cast<uint8_t>(number), static_cast<uint8_t>(bits.size()));
      writer.put(bits);
    }
  }

 private:
  using Window = std::array<uint8_t, 32>;

  std::bitset<256> used_;
  std::array<Window, 256> windows_;  // Unset until used.
};

}  // namespace

CompactNsec::CompactNsec(const Zone& zone, NameView name, const Match& match,
                         std::span<const RecordType> more_types) noexcept {
  using enum RecordType;
  const bool is_absent = match.kind == Match::Kind::kAbsent;
  const bool is_cut = !is_absent && match.node.is_cut();

  TypeBitmap types;
  types.add(kRrsig);
  types.add(kNsec);
  if (is_absent) types.add(kNxname);
  for (const RecordType type : more_types) types.add(type);
  for (const RRset rrset : is_absent ? RRsetList() : match.node.rrsets()) {
    // Anything else at a cut is the child's (RFC 4035 §2.3).
    if (!is_cut || rrset.type == kNs || rrset.type == kDs) types.add(rrset.type);
  }

  WireWriter writer{std::span(packed_).subspan(sizeof(RdataPacking::Header))};
  writer.put(next_name(name, zone.origin(), is_cut).wire());
  types.write(writer);
  const auto header = static_cast<RdataPacking::Header>(writer.size());
  std::memcpy(packed_.data(), &header, sizeof header);
  size_ = sizeof header + writer.size();
}

}  // namespace gslb::zones
