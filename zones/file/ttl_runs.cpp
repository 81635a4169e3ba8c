#include "zones/file/ttl_runs.h"

#include "base/text.h"

namespace gslb::zones {

uint32_t TtlRuns::settle(const Record& record) {
  Run& run = run_of(record.owner);
  if (record.type == RecordType::kNs && &run == &current_) {
    nameservers_.insert(to_lower(to_chars(record.rdata)));
  }
  return run.ttls.try_emplace(record.type, record.ttl).first->second;
}

TtlRuns::Run& TtlRuns::run_of(NameView owner) {
  const std::string_view name = to_chars(owner.wire());
  if (name == glue_.owner) return glue_;
  glue_.owner.clear();
  if (name == current_.owner) return current_;

  const bool is_glue = !nameservers_.empty() && nameservers_.contains(to_lower(name));
  if (!is_glue) nameservers_.clear();
  Run& run = is_glue ? glue_ : current_;
  run.owner = name;
  run.ttls.clear();
  return run;
}

}  // namespace gslb::zones
