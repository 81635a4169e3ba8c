#include "server/sources/api/objections.h"

#include "server/query/reachability.h"
#include "server/sources/api/object_names.h"
#include "server/sources/config/values.h"

namespace gslb::api {
namespace {

// A new delegation or DNAME hides what lies below it.
Status check_cuts_nothing_off(const store::ObjectKey& records, const zones::ZoneSet& before) {
  const zones::RecordType type = type_of(records);
  const bool is_cut = type == zones::RecordType::kNs;
  if (!is_cut && type != zones::RecordType::kDname) return {};
  const zones::Name owner = owner_of(records);
  const std::optional<zones::Node> node = before.find(owner)->find(owner);
  if (!node || node->hides_descendants() || (!is_cut && node->child_count() == 0)) return {};
  return failure("{} would hide the records {}below that name", records.label(),
                 is_cut ? "at and " : "");
}

Status check_hides_nothing(const store::ObjectKey& key, const zones::ZoneSet& before,
                           const zones::ZoneSet& after) {
  if (key.kind == store::ObjectKind::kService) {
    return query::check_keeps_wildcard(before, after, config::wire_name(key.name));
  }
  if (key.kind != store::ObjectKind::kRecords) return {};
  const Status whole = check_cuts_nothing_off(key, before);
  return whole ? query::check_keeps_wildcard(before, after, owner_of(key)) : whole;
}

}  // namespace

std::optional<Refusal> unless_forced(const Write& write, const std::string& objection,
                                     Diagnostics& diagnostics) {
  if (!write.force) return Refusal{Refusal::Cause::kObjected, objection, {objection}};
  diagnostics.warning({}, "forced: " + objection);
  return std::nullopt;
}

std::optional<Refusal> object_to_hiding(const Write& write, std::span<const Edit> edits,
                                        const query::Catalog& before, const query::Catalog& after,
                                        Diagnostics& diagnostics) {
  for (const Edit& edit : edits) {
    if (!edit.content) continue;
    const Status harmless = check_hides_nothing(edit.key, before.zones, after.zones);
    if (harmless) continue;
    if (auto refusal = unless_forced(write, harmless.error().message, diagnostics)) return refusal;
  }
  return std::nullopt;
}

}  // namespace gslb::api
