#include "zones/wire/rdata.h"

#include <algorithm>

#include "base/text.h"

namespace gslb::zones {
namespace {

constexpr size_t kSoaNumbersSize = 5 * sizeof(uint32_t);

// Leaves the reader at what follows the names.
WireReader read_past_names(RecordType type, Bytes rdata) noexcept {
  const RdataLayout layout = layout_of(type);
  WireReader reader(rdata);
  reader.take(layout.offset);
  for (int i = 0; i < layout.names; ++i) NameView::read(reader);
  return reader;
}

// Moves to the names that canonical form has in lower case, and counts them (RFC 4034 §6.2).
int seek_folded_names(RecordType type, WireReader& reader) noexcept {
  switch (type) {
    case RecordType::kSvcb:
    case RecordType::kHttps:
      return 0;  // Types newer than RFC 3597 keep their letter case (its §7).
    case RecordType::kNaptr:
      reader.u32();
      for (int text = 0; text < 3; ++text) reader.take(reader.u8());
      return 1;
    case RecordType::kPx:
      reader.u16();
      return 2;
    case RecordType::kSig:
      reader.take(18);
      return 1;
    case RecordType::kNxt:
      return 1;
    case RecordType::kA6:
      reader.take(16 - std::min(reader.u8() / 8, 16));
      return 1;
    default:
      reader.take(layout_of(type).offset);
      return layout_of(type).names;
  }
}

bool are_parameters_ascending(WireReader reader) noexcept {
  for (int previous = -1; !reader.at_end();) {
    const int key = reader.u16();
    reader.sized();
    if (key <= previous) return false;
    previous = key;
  }
  return reader.ok();
}

}  // namespace

bool is_well_formed(RecordType type, Bytes rdata) noexcept {
  const WireReader reader = read_past_names(type, rdata);
  if (!reader.ok()) return false;
  switch (type) {
    case RecordType::kA:
      return rdata.size() == 4;
    case RecordType::kAaaa:
      return rdata.size() == 16;
    case RecordType::kSoa:
      return reader.rest().size() == kSoaNumbersSize;
    case RecordType::kSvcb:
    case RecordType::kHttps:
      return are_parameters_ascending(reader);
    default:
      return layout_of(type).names == 0 || reader.at_end();
  }
}

NameView target_of(RecordType type, Bytes rdata) noexcept {
  WireReader reader(rdata.subspan(layout_of(type).offset));
  return NameView::read(reader);
}

std::string canonical_rdata(RecordType type, Bytes rdata) {
  std::string canonical(to_chars(rdata));
  WireReader reader(rdata);
  for (int names = seek_folded_names(type, reader); names > 0; --names) {
    const auto start = canonical.end() - std::ssize(reader.rest());
    const size_t size = NameView::read(reader).size();
    if (reader.ok()) std::transform(start, start + size, start, [](char c) { return to_lower(c); });
  }
  return canonical;
}

SoaNumbers soa_numbers(Bytes rdata) noexcept {
  return {.serial = WireReader(rdata.last(kSoaNumbersSize)).u32(),
          .minimum = WireReader(rdata.last(sizeof(uint32_t))).u32()};
}

ServiceBinding::ServiceBinding(Bytes rdata) noexcept {
  WireReader reader(rdata);
  priority = reader.u16();
  target = NameView::read(reader);
  parameters = reader.rest();
}

bool ServiceBinding::has_hint(Family family) const noexcept {
  for (WireReader reader(parameters); !reader.at_end(); reader.sized()) {
    if (reader.u16() == hint_key(family)) return true;
  }
  return false;
}

}  // namespace gslb::zones
