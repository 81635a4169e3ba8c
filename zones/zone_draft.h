#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "base/diagnostics.h"
#include "zones/name_index.h"
#include "zones/zone_builder.h"

// The inside of ZoneBuilder.
namespace gslb::zones {

struct DraftRecord {
  static constexpr uint32_t kNone = UINT32_MAX;

  uint32_t previous;  // The offset of the record added to the same name before this one.
  uint32_t run;       // Shared by records added one after another with the same owner.
  uint32_t ttl;
  RecordSource source;
  RecordType type;
  uint16_t size;
};

struct LoadedRecord : DraftRecord {
  uint32_t offset;  // Greater for a record that was added later.
  Bytes rdata;
};

// Records end to end, each followed by its data. They are in blocks because growing one array would
// for a moment take twice the memory.
class DraftRecords {
 public:
  // Returns its offset.
  uint32_t add(const DraftRecord& record, Bytes rdata);
  [[nodiscard]] LoadedRecord at(uint32_t offset) const;
  [[nodiscard]] size_t memory_size() const {
    return (blocks_.size() - 1) * kBlockSize + blocks_.back().size();
  }

 private:
  static constexpr size_t kBlockSize = size_t{1} << 20;

  std::vector<std::vector<uint8_t>> blocks_{1};
};

struct ZoneDraft {
  [[nodiscard]] SourceLocation locate(RecordSource source) const;

  Name origin;  // Folded.
  std::vector<SourceLocation> files;
  // From the labels before the origin to the offset of the name's last record. Every name comes
  // after its ancestors.
  NameIndex names;
  DraftRecords records;
  std::map<NameIndex::Entry, SteeredName> steered;
  std::shared_ptr<const KeySchedule> keys;
  Diagnostics faults;  // Of single records, found as they were added.

  Name last_owner;
  NameIndex::Entry last_entry = 0;
  uint32_t run = 0;
  size_t record_count = 0;
  bool is_excerpt = false;
  bool is_incomplete = false;
  bool is_presigned = false;
};

// Checks each name's records together, and packs them. Null after an error.
std::shared_ptr<const Zone> compile_zone(ZoneDraft& draft, Diagnostics& diagnostics);

// Warns if `host`, which an NS record at `where` names, is within the zone but has no address.
void check_nameserver(const Zone& zone, NameView host, const SourceLocation& where,
                      Diagnostics& diagnostics);

}  // namespace gslb::zones
