#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "zones/wire/record.h"

namespace gslb::zones {

// An RRset has one TTL (RFC 2181 §5.2). Among records written together, BIND gives each set the TTL
// of its first record. Together means under one owner, with nothing between but that owner's glue.
class TtlRuns {
 public:
  // The TTL that the next record of the file is to have.
  uint32_t settle(const Record& record);

 private:
  struct Run {
    std::string owner;
    std::map<RecordType, uint32_t> ttls;
  };

  Run& run_of(NameView owner);

  Run current_;
  Run glue_;
  std::set<std::string> nameservers_;  // Of the current run, folded.
};

}  // namespace gslb::zones
