#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "zones/zone_set.h"

namespace gslb::zones {

// Whether a name in the data of this type, written without a final dot, seems to be a whole one.
bool ends_like_a_domain(RecordType type, std::string_view written);

// The names in a zone file's record data that can be judged only once every zone is loaded.
class TargetChecks {
 public:
  explicit TargetChecks(NameView zone) : zone_(Name::folded(zone)) {}

  // Keeps what may deserve a warning. The record's first name was `written` under `origin`.
  void add(const Record& record, std::string_view written, NameView origin, const std::string& file,
           int line);

  // Warns of names that lack their final dot, and of address hints for a steered target.
  void run(const ZoneSet& zones, Diagnostics& diagnostics) const;

 private:
  enum class Kind : uint8_t { kRelative, kRelativeWithTopLevelLabel, kHinted };

  struct Check {
    Kind kind;
    uint8_t origin_size;
    uint32_t file;
    int line;
  };

  static std::string doubt_of(const Check& check, NameView target, const Match& match);

  Name zone_;
  std::vector<std::string> files_;
  std::vector<Check> checks_;
  RdataBlock targets_;  // One for each check.
};

}  // namespace gslb::zones
