#include "zones/zone_draft.h"

#include "zones/packed.h"

namespace gslb::zones {

uint32_t DraftRecords::add(const DraftRecord& record, Bytes rdata) {
  if (blocks_.back().size() + sizeof record + rdata.size() > kBlockSize) {
    blocks_.emplace_back().reserve(kBlockSize);
  }
  const size_t offset = memory_size();
  pack(record, blocks_.back());
  blocks_.back().insert(blocks_.back().end(), rdata.begin(), rdata.end());
  return offset;
}

LoadedRecord DraftRecords::at(uint32_t offset) const {
  const Bytes stored = Bytes(blocks_[offset / kBlockSize]).subspan(offset % kBlockSize);
  const auto record = unpack<DraftRecord>(stored.data());
  return {record, offset, stored.subspan(sizeof record, record.size)};
}

SourceLocation ZoneDraft::locate(RecordSource source) const {
  SourceLocation where = files[source.file];
  if (source.line != 0) where = {where.file, static_cast<int>(source.line)};
  return where;
}

}  // namespace gslb::zones
