#include "zones/zone_builder.h"

#include <utility>

#include "zones/wire/rdata.h"
#include "zones/zone_draft.h"

namespace gslb::zones {
namespace {

// The entry of a folded name, made with its empty non-terminals if need be.
NameIndex::Entry intern(ZoneDraft& draft, NameView name) {
  const Bytes key = name.labels_before(draft.origin.wire().size());
  if (!key.empty() && !draft.names.find(key)) intern(draft, name.parent());
  return draft.names.insert(key, DraftRecord::kNone).entry;
}

bool is_past_limits(const ZoneDraft& draft) {
  return draft.record_count > ZoneBuilder::kMaxRecords ||
         draft.records.memory_size() + draft.names.memory_size() > ZoneBuilder::kMaxBytes;
}

// RFC 6895 §3.1.
bool is_data_type(RecordType type) {
  return type != RecordType{0} && type != RecordType::kOpt &&
         (type < RecordType::kNxname || type > RecordType::kAny);
}

// What can be told from one record alone.
Status check_record(const Record& record, NameView origin) {
  using enum RecordType;
  const bool at_apex = record.owner.size() == origin.size();
  if (!is_data_type(record.type)) {
    return failure("{} is not a type of record that a zone can hold", to_string(record.type));
  }
  if (record.type == kMd || record.type == kMf) {
    return failure("{} records are obsolete; use MX", to_string(record.type));
  }
  if (record.rdata.size() > UINT16_MAX || !is_well_formed(record.type, record.rdata)) {
    return failure("the data is not that of a valid {} record", to_string(record.type));
  }
  if (record.type == kSoa && !at_apex) {
    const bool is_doubled = record.owner.size() == 2 * origin.size() - 1;
    return failure("the SOA record belongs at {}, not at {}{}", origin.to_string(),
                   record.owner.to_string(),
                   is_doubled ? "; end its name with a dot, or write @" : "");
  }
  if (record.type == kDs && at_apex) {
    return failure("a DS record for {} belongs in its parent zone", origin.to_string());
  }
  if (record.type == kNs && record.owner.is_wildcard() && !at_apex) {
    return failure("a wildcard cannot have NS records (RFC 4592, section 4.2)");
  }
  return {};
}

// Whether another signer left it behind, and it would contradict what we serve.
bool is_signers_work(const ZoneDraft& draft, RecordType type) {
  using enum RecordType;
  return type == kRrsig || (draft.keys && (type == kNsec || type == kNsec3 || type == kNsec3Param));
}

void store(ZoneDraft& draft, const Record& record, RecordSource source) {
  if (to_chars(record.owner.wire()) != to_chars(draft.last_owner.wire())) {
    draft.last_owner = Name(record.owner);
    draft.last_entry = intern(draft, Name::folded(record.owner));
    ++draft.run;
  }
  const DraftRecord stored{.previous = draft.names.value(draft.last_entry),
                           .run = draft.run,
                           .ttl = record.ttl,
                           .source = source,
                           .type = record.type,
                           .size = static_cast<uint16_t>(record.rdata.size())};
  draft.names.set_value(draft.last_entry, draft.records.add(stored, record.rdata));
}

}  // namespace

ZoneBuilder::ZoneBuilder(NameView origin, SourceLocation where)
    : draft_(std::make_unique<ZoneDraft>()) {
  draft_->origin.assign_folded(origin);
  draft_->files.push_back(std::move(where));
  draft_->last_owner = draft_->origin;
  draft_->last_entry = intern(*draft_, draft_->origin);
}

ZoneBuilder::ZoneBuilder(ZoneBuilder&&) noexcept = default;
ZoneBuilder& ZoneBuilder::operator=(ZoneBuilder&&) noexcept = default;
ZoneBuilder::~ZoneBuilder() = default;

NameView ZoneBuilder::origin() const { return draft_->origin; }

void ZoneBuilder::sign_with(std::shared_ptr<const KeySchedule> keys) {
  draft_->keys = std::move(keys);
}

uint32_t ZoneBuilder::add_file(std::string path) {
  draft_->files.push_back({std::move(path)});
  return draft_->files.size() - 1;
}

bool ZoneBuilder::add(const Record& record, RecordSource source) {
  ZoneDraft& draft = *draft_;
  if (is_past_limits(draft)) return false;
  ++draft.record_count;

  if (!record.owner.is_within(origin())) {
    draft.faults.warning(draft.locate(source),
                         fmt::format("{} is outside the zone {}, so its record is left out",
                                     record.owner.to_string(), origin().to_string()));
  } else if (const Status status = check_record(record, origin()); !status) {
    draft.faults.error(draft.locate(source), status.error().message);
    mark_incomplete();
  } else if (!is_signers_work(draft, record.type)) {
    store(draft, record, source);
  } else if (!std::exchange(draft.is_presigned, true)) {
    draft.faults.error(draft.locate(source),
                       "this zone is already signed, and stored signatures cannot cover steered "
                       "answers; remove its RRSIG, NSEC, NSEC3 and NSEC3PARAM records, and have "
                       "gslbd sign it with the same keys: dnssec: {keys: FOLDER}");
  }
  return !is_past_limits(draft);
}

void ZoneBuilder::add_steered(SteeredName steered) {
  CHECK(steered.name.view().is_within(origin()));
  const NameIndex::Entry entry = intern(*draft_, Name::folded(steered.name));
  if (draft_->steered.contains(entry)) {
    draft_->faults.error(steered.where,
                         fmt::format("{} already has a service", steered.name.to_string()));
    return;
  }
  draft_->steered.emplace(entry, std::move(steered));
}

void ZoneBuilder::add_non_terminal(NameView name) {
  CHECK(name.is_within(origin()));
  intern(*draft_, Name::folded(name));
}

void ZoneBuilder::mark_excerpt() { draft_->is_excerpt = true; }

void ZoneBuilder::mark_incomplete() { draft_->is_incomplete = true; }

std::shared_ptr<const Zone> ZoneBuilder::finish(Diagnostics& diagnostics) {
  const std::unique_ptr<ZoneDraft> draft = std::move(draft_);
  for (const Diagnostic& fault : draft->faults.entries()) {
    if (fault.severity == Severity::kError) {
      diagnostics.error(fault.where, fault.message);
    } else {
      diagnostics.warning(fault.where, fault.message);
    }
  }
  if (is_past_limits(*draft)) {
    diagnostics.error(draft->files.back(),
                      fmt::format("the zone {} is past the limit of {} records or {} MiB",
                                  draft->origin.to_string(), kMaxRecords, kMaxBytes >> 20));
    return nullptr;
  }
  auto zone = compile_zone(*draft, diagnostics);
  return draft->faults.error_count() == 0 ? zone : nullptr;
}

}  // namespace gslb::zones
