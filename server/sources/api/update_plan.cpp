#include "server/sources/api/update_plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/query/reachability.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/plans.h"
#include "server/sources/api/record_keys.h"
#include "zones/wire/rdata.h"

namespace gslb::api {
namespace {

using query::Rcode;
using zones::RecordType;
using Objection = std::optional<UpdateRefusal>;

template <typename... Args>
UpdateRefusal turn_down(Rcode rcode, fmt::format_string<Args...> format, Args&&... args) {
  return {rcode, fmt::format(format, std::forward<Args>(args)...)};
}

struct WorkingSet {
  uint32_t ttl = 0;
  std::map<std::string, std::vector<uint8_t>> rdatas;  // By their canonical form.

  bool operator==(const WorkingSet&) const = default;
};
using WorkingSets = std::map<RecordType, WorkingSet>;  // None is empty.

WorkingSets written_sets(const zones::Zone& zone, zones::NameView name) {
  WorkingSets sets;
  const std::optional<zones::Node> node = zone.find(name);
  if (!node) return sets;
  for (const zones::RRset rrset : node->rrsets()) {
    for (const zones::Bytes rdata : rrset.rdatas) {
      WorkingSet& set = sets[rrset.type];
      set.ttl = rrset.ttl;
      set.rdatas[zones::canonical_rdata(rrset.type, rdata)].assign(rdata.begin(), rdata.end());
    }
  }
  return sets;
}

// §2.4.1 and §2.4.3 to §2.4.5.
Objection check_presence(const UpdateRecord& record, const zones::Zone& zone) {
  const std::optional<zones::Node> node = zone.find(record.owner);
  const bool is_of_name = record.type == RecordType::kAny;
  const bool exists = node && (is_of_name ? !node->rrsets().empty() || node->has_service()
                                          : node->find(record.type).has_value());
  if (exists == (record.record_class == zones::kClassAny)) return std::nullopt;
  const Rcode of_name = exists ? Rcode::kYxDomain : Rcode::kNxDomain;
  const Rcode of_set = exists ? Rcode::kYxRrset : Rcode::kNxRrset;
  return turn_down(is_of_name ? of_name : of_set, "a prerequisite fails at {}",
                   record.owner.to_string());
}

// §3.2.
Objection check_prerequisites(const Update& update, const zones::Zone& zone) {
  std::map<store::ObjectKey, std::pair<const UpdateRecord*, std::set<std::string>>> expected;
  for (const UpdateRecord& record : update.prerequisites) {
    if (record.record_class == zones::kClassIn) {
      auto& [sample, rdatas] = expected[records_key(record.owner, record.type)];
      sample = &record;
      rdatas.insert(zones::canonical_rdata(record.type, record.rdata));
    } else if (Objection unmet = check_presence(record, zone)) {
      return unmet;
    }
  }
  for (const auto& [key, wanted] : expected) {
    const auto& [sample, rdatas] = wanted;
    const auto data_of = [](const auto& entry) -> const std::string& { return entry.first; };
    WorkingSets sets = written_sets(zone, sample->owner);
    if (!std::ranges::equal(rdatas, sets[sample->type].rdatas, {}, {}, data_of)) {
      return turn_down(Rcode::kNxRrset, "a prerequisite fails for {}", key.label());
    }
  }
  return std::nullopt;
}

// For ANY, whether some type is granted.
Objection check_granted(std::span<const config::UpdateGrant> grants, zones::NameView owner,
                        RecordType type) {
  const std::string name = owner.to_string();
  const auto covers = [&](const config::UpdateGrant& grant) {
    const auto matches = [&](const model::NamePattern& pattern) { return pattern.matches(name); };
    return (grant.names.empty() || std::ranges::any_of(grant.names, matches)) &&
           (grant.types.empty() || type == RecordType::kAny ||
            std::ranges::count(grant.types, type) > 0);
  };
  if (std::ranges::any_of(grants, covers)) return std::nullopt;
  return turn_down(Rcode::kRefused, "the key may not change {}", records_key(owner, type).label());
}

Objection check_changeable(const UpdateRecord& record, const zones::Zone& zone) {
  using enum zones::RecordType;
  const RecordType type = record.type;
  const std::optional<zones::Node> node = zone.find(record.owner);
  if (node && node->has_service() && (query::is_steerable(type) || type == kAny)) {
    return turn_down(Rcode::kRefused, "{} is steered by a service", record.owner.to_string());
  }
  const bool is_proof = type == kRrsig || type == kNsec || type == kNsec3 || type == kNsec3Param;
  const bool is_key = type == kDnskey || type == kCds || type == kCdnskey;
  if (is_proof || (is_key && zone.keys() != nullptr)) {
    return turn_down(Rcode::kRefused, "{} records come only from signing", to_string(type));
  }
  return std::nullopt;
}

// §3.4.2.2, by which a record that a CNAME cannot stand beside is passed over.
void add_to(WorkingSets& sets, const UpdateRecord& record) {
  const bool is_alias = record.type == RecordType::kCname;
  if (!sets.empty() && is_alias != sets.contains(RecordType::kCname)) return;
  WorkingSet& set = sets[record.type];
  if (is_alias || record.type == RecordType::kDname) set.rdatas.clear();
  set.ttl = record.ttl;
  set.rdatas.try_emplace(zones::canonical_rdata(record.type, record.rdata), record.rdata);
}

// §3.4.2.3 and §3.4.2.4.
void delete_from(WorkingSets& sets, const UpdateRecord& record, bool is_apex) {
  for (auto& [type, set] : sets) {
    if (record.type != type && record.type != RecordType::kAny) continue;
    const bool is_vital = is_apex && (type == RecordType::kSoa || type == RecordType::kNs);
    if (record.record_class == zones::kClassAny) {
      if (!is_vital) set.rdatas.clear();
    } else if (!is_vital || set.rdatas.size() > 1) {
      set.rdatas.erase(zones::canonical_rdata(type, record.rdata));
    }
  }
  std::erase_if(sets, [](const auto& entry) { return entry.second.rdatas.empty(); });
}

// The sets that differ once the changes have been made in order.
std::vector<zones::RRsetEdit> net_effect(const Update& update, const zones::Zone& zone) {
  std::map<std::string_view, WorkingSets> names;
  for (const UpdateRecord& record : update.changes) {
    const auto [entry, is_new] = names.try_emplace(zones::to_chars(record.owner.wire()));
    if (is_new) entry->second = written_sets(zone, record.owner);
    if (record.record_class == zones::kClassIn) {
      add_to(entry->second, record);
    } else {
      delete_from(entry->second, record, record.owner.view() == zone.origin());
    }
  }
  std::vector<zones::RRsetEdit> edits;
  for (auto& [wire, after] : names) {
    const zones::Name owner(zones::NameView(zones::to_bytes(wire)));
    WorkingSets before = written_sets(zone, owner);
    for (const auto& [type, set] : before) after.try_emplace(type);
    for (const auto& [type, set] : after) {
      if (set == before[type]) continue;
      zones::RRsetEdit& edit = edits.emplace_back(zones::RRsetEdit{owner, type, set.ttl});
      for (const auto& [canonical, rdata] : set.rdatas) edit.rdatas.push_back(rdata);
    }
  }
  return edits;
}

Objection check_update(const Update& update, std::span<const config::UpdateGrant> grants,
                       const zones::ZoneSet& all) {
  const zones::Zone* zone = all.find(update.zone);
  if (zone == nullptr || zone->origin() != update.zone.view()) {
    return turn_down(Rcode::kNotAuth, "there is no such zone");
  }
  if (grants.empty()) return turn_down(Rcode::kRefused, "the zone's `updates` lack the key");
  for (const auto* records : {&update.prerequisites, &update.changes}) {
    for (const UpdateRecord& record : *records) {
      if (all.find(record.owner) == zone) continue;
      return turn_down(Rcode::kNotZone, "{} is in a zone of its own", record.owner.to_string());
    }
  }
  if (Objection unmet = check_prerequisites(update, *zone)) return unmet;
  for (const UpdateRecord& record : update.changes) {
    if (Objection objection = check_granted(grants, record.owner, record.type)) return objection;
    if (Objection objection = check_changeable(record, *zone)) return objection;
  }
  return std::nullopt;
}

}  // namespace

UpdatePlan plan_update(zones::Bytes message, std::span<const config::UpdateGrant> grants,
                       const Present& present) {
  const std::variant<Update, UpdateRefusal> read = read_update(message);
  if (const auto* refusal = std::get_if<UpdateRefusal>(&read)) return *refusal;
  const auto& update = std::get<Update>(read);
  const zones::ZoneSet& all = present.catalog.zones;
  if (Objection objection = check_update(update, grants, all)) return *std::move(objection);

  const zones::Zone& zone = *all.find(update.zone);
  std::vector<Edit> edits;
  for (const zones::RRsetEdit& rrset : net_effect(update, zone)) {
    // Only now is it known which types the deletion of a name reaches.
    if (Objection objection = check_granted(grants, rrset.owner, rrset.type)) return *objection;
    const store::ObjectKey key = records_key(rrset.owner, rrset.type);
    if (!present.objects.find(key) && find_records(present.catalog, key)) {
      return UpdateRefusal{.reason = belongs_to(key, source_in(present.catalog, key)).message};
    }
    edits.push_back({key, std::nullopt});
    if (!rrset.rdatas.empty()) edits.back().content = store::Content{body_of(rrset)};
    if (edits.back().content && edits.back().content->body.size() > store::kMaxObjectBytes) {
      return turn_down(Rcode::kRefused, "{} would be too large to store", key.label());
    }
  }
  return edits;
}

}  // namespace gslb::api
