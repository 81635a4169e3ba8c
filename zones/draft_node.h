#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "zones/zone_draft.h"

// The inside of ZoneBuilder: one name's records, on their way from the draft into the zone.
namespace gslb::zones {

struct DraftRRset {
  RecordType type;
  uint32_t ttl;
  std::span<const LoadedRecord> records;  // In canonical order, without duplicates.

  // Of the record that was added last.
  [[nodiscard]] RecordSource source() const;
};

struct DraftNode {
  [[nodiscard]] const DraftRRset* find(RecordType type) const;

  Name name;
  bool is_apex = false;
  bool is_cut = false;
  bool is_occluded = false;
  std::vector<DraftRRset> rrsets;  // In order of type.
  const SteeredName* steered = nullptr;
};

// Reports what cannot stand together at one name.
void check_node(const ZoneDraft& draft, const DraftNode& node, Diagnostics& diagnostics);

}  // namespace gslb::zones
