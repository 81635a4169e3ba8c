#pragma once

#include <cstdint>
#include <memory>

#include "base/diagnostics.h"
#include "zones/wire/name.h"
#include "zones/wire/record.h"
#include "zones/zone.h"

namespace gslb::zones {

// Where a record was written, small enough to keep for each of millions.
struct RecordSource {
  uint32_t file = 0;  // From ZoneBuilder::add_file(); 0 is where the zone was declared.
  uint32_t line = 0;
};

// A name whose answers a service supplies.
struct SteeredName {
  Name name;
  uint32_t service = 0;
  bool has_a = false;
  bool has_aaaa = false;
  bool is_alias = false;       // A CNAME in place of A and AAAA.
  bool address_hints = false;  // The name's HTTPS records carry the service's addresses.
  SourceLocation where;
};

struct ZoneDraft;

// Collects records and steered names in any order, and checks them as a whole.
class ZoneBuilder {
 public:
  static constexpr size_t kMaxRecords = 20'000'000;
  static constexpr size_t kMaxBytes = size_t{1} << 30;  // Of names and records, in memory.

  // `where` is blamed for what the zone lacks, unless a file was added: then the first file is.
  ZoneBuilder(NameView origin, SourceLocation where);
  ZoneBuilder(ZoneBuilder&&) noexcept;
  ZoneBuilder& operator=(ZoneBuilder&&) noexcept;
  ~ZoneBuilder();

  [[nodiscard]] NameView origin() const;

  // Call it before adding records.
  void sign_with(std::shared_ptr<const KeySchedule> keys);

  uint32_t add_file(std::string path);
  // Copies the record. False once the zone is past a limit, which finish() reports: stop reading.
  bool add(const Record& record, RecordSource source = {});
  // The name must be within the origin.
  void add_steered(SteeredName steered);
  // Makes a name within the origin exist, as names below it would.
  void add_non_terminal(NameView name);
  // Says that names have been left out, so finish() does not look for nameservers' addresses.
  void mark_excerpt();
  // Says that records were lost to errors reported elsewhere. finish() then gives null, and is
  // silent about what the zone lacks.
  void mark_incomplete();

  // Null when the zone has errors. The builder is spent afterwards.
  std::shared_ptr<const Zone> finish(Diagnostics& diagnostics);

 private:
  std::unique_ptr<ZoneDraft> draft_;
};

}  // namespace gslb::zones
