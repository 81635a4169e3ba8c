#include "tools/importer/route53/hosted_zone.h"

#include <algorithm>

#include "server/model/limits.h"

namespace gslb::importer {

HostedZone::HostedZone(std::vector<RecordSet> sets, Findings& findings) {
  for (RecordSet& set : sets) add(std::move(set), findings);
  find_origin(findings);
  for (const Group& group : groups_) {
    for (const RecordSet& set : group) {
      if (!set.alias || !set.evaluates_target) continue;
      const Group* target = answering(*set.alias, set.type);
      if (target != nullptr) evaluated_.insert(target->front().name.to_string());
    }
  }
}

void HostedZone::add(RecordSet set, Findings& findings) {
  const auto [position, is_new] =
      positions_[set.name.to_string()].emplace(set.type, groups_.size());
  if (is_new) groups_.emplace_back();
  Group& group = groups_[position->second];
  if (!is_new && (set.routing == Routing::kSimple || set.routing != group.front().routing ||
                  std::ranges::count(group, set.identifier, &RecordSet::identifier) > 0)) {
    return findings.error(set.where,
                          "{} needs the same routing policy as the one on line {}, and a "
                          "SetIdentifier of its own",
                          set.label(), group.front().where.line);
  }
  if (group.size() == limit::kEndpoints) {
    return findings.error(group.front().where, "this name has more than {} record sets of one type",
                          limit::kEndpoints);
  }
  group.push_back(std::move(set));
}

// The name of the SOA record. Failing that, the longest that holds them all and can be an apex.
void HostedZone::find_origin(Findings& findings) {
  const RecordSet* soa = nullptr;
  zones::NameView common = groups_.front().front().name;
  for (const Group& group : groups_) {
    const RecordSet& set = group.front();
    while (!set.name.view().is_within(common)) common = common.parent();
    if (set.type != "SOA") continue;
    if (soa != nullptr) findings.error(set.where, "a second SOA record; import one zone at a time");
    soa = &set;
  }
  while (!common.is_root() && (common.is_wildcard() || find(common, "CNAME") != nullptr)) {
    common = common.parent();
  }
  origin_ = soa != nullptr ? soa->name : zones::Name(common);
  for (const Group& group : groups_) {
    const RecordSet& set = group.front();
    if (set.name.view().is_within(origin_)) continue;
    findings.error(set.where, "{} is outside the zone {}", set.label(), origin_.to_string());
  }
}

const Group* HostedZone::find(zones::NameView name, const std::string& type) const {
  const auto types = positions_.find(name.to_string());
  if (types == positions_.end() || !types->second.contains(type)) return nullptr;
  return &groups_[types->second.at(type)];
}

const Group* HostedZone::answering(zones::NameView name, const std::string& type) const {
  if (positions_.contains(name.to_string())) return find(name, type);
  while (name.is_within(origin_) && name != origin_) {
    name = name.parent();
    const auto wildcard = zones::Name::parse("*", name);
    if (wildcard && positions_.contains(wildcard->to_string())) return find(*wildcard, type);
    if (positions_.contains(name.to_string())) break;
  }
  return nullptr;
}

}  // namespace gslb::importer
