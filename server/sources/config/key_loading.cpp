#include "server/sources/config/key_loading.h"

#include <algorithm>
#include <filesystem>

#include "server/query/canonical_set.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

const zones::Zone* zone_named(const zones::ZoneSet& zones, const ZoneSettings& zone) {
  const zones::Name origin = wire_name(zone.name);
  const zones::Zone* found = zones.find(origin);
  return found != nullptr && found->origin() == origin.view() ? found : nullptr;
}

bool share_a_key(const zones::SigningKeys& some, const zones::SigningKeys& others) {
  return std::ranges::any_of(some, [&](const auto& one) {
    return std::ranges::any_of(others, [&](const auto& other) {
      return one->public_key().rdata == other->public_key().rdata;
    });
  });
}

void warn_of_halted_rollover(const ZoneSettings& zone, std::span<const zones::StoredKey> keys,
                             Diagnostics& diagnostics) {
  const auto leaving = std::ranges::find_if(
      keys, [](const zones::StoredKey& key) { return key.policy && key.policy->is_leaving; });
  if (leaving == keys.end()) return;
  zone.key_origin.warning(
      diagnostics, fmt::format("BIND was retiring key {}; the keys stay as their .state files say "
                               "until you finish the rollover as dnssec.md describes",
                               leaving->key->tag()));
}

}  // namespace

std::shared_ptr<zones::KeySchedule> KeyLoader::load(const ZoneSettings& zone) {
  if (zone.key_folder.empty()) return nullptr;
  const zones::Name origin = wire_name(zone.name);
  const auto refuse = [&](std::string_view problem) {
    zone.key_origin.error(
        diagnostics_,
        fmt::format(
            "{}; copy the zone's keys there, or if it has none yet, run: gslbctl dnssec keygen {}",
            problem, origin.to_string()));
    return nullptr;
  };
  auto listed = folders_.find(zone.key_folder);
  if (listed == folders_.end()) {
    listed = folders_.emplace(zone.key_folder, zones::KeyFolder::list(zone.key_folder)).first;
  }
  const Result<zones::KeyFolder>& folder = listed->second;
  if (!folder) {
    std::error_code error;
    if (!std::filesystem::exists(zone.key_folder, error) && !error)
      return refuse(folder.error().message);
    zone.key_origin.error(diagnostics_, folder.error().message);
    return nullptr;
  }

  const size_t errors_before = diagnostics_.error_count();
  const std::vector<zones::StoredKey> keys = folder->read(origin, now_, diagnostics_);
  if (diagnostics_.error_count() != errors_before) return nullptr;
  if (keys.empty()) {
    return refuse(
        fmt::format("{} has no key in use named K{}+*.key", zone.key_folder, origin.to_string()));
  }
  auto schedule = zones::KeySchedule::make(keys, now_, diagnostics_);
  warn_of_halted_rollover(zone, keys, diagnostics_);
  if (schedule) return std::make_shared<zones::KeySchedule>(std::move(*schedule));
  zone.key_origin.error(diagnostics_, fmt::format("{}; see: gslbctl dnssec list {}",
                                                  schedule.error().message, origin.to_string()));
  return nullptr;
}

Duration longest_ttl_in(const zones::Zone& zone, const model::Model& model) {
  uint32_t longest = 0;
  zone.for_each_node([&](zones::NameView, zones::Node node) {
    for (const zones::RRset rrset : node.rrsets()) {
      longest =
          std::max(longest, rrset.is_steered() ? query::longest_ttl(model, rrset) : rrset.ttl);
    }
  });
  return std::chrono::seconds(longest);
}

void add_ds_records(zones::ZoneBuilder& parent, const zones::KeySchedule& child) {
  for (const zones::KeyRoles& roles : child.periods()) {
    for (const auto& key : roles.key_signers.keys()) {
      const zones::PublicKey& half = key->public_key();
      const bool is_wanted = half.is_entry_point() || std::ranges::count(roles.for_parent, key) > 0;
      if (!is_wanted || half.is_revoked()) continue;
      parent.add(
          {half.owner, zones::RecordType::kDs, child.periods().front().ttl, half.ds_rdata()});
    }
  }
}

void check_signed_nesting(const Settings& settings, const zones::ZoneSet& zones,
                          Diagnostics& diagnostics) {
  for (const ZoneSettings& child : settings.zones) {
    const zones::Zone* parent =
        child.parent ? zone_named(zones, settings.zones[*child.parent]) : nullptr;
    if (parent == nullptr || parent->keys() == nullptr) continue;
    if (!parent->can_answer() || parent->match(wire_name(child.name)).node.is_cut()) continue;
    const std::string fault = fmt::format(
        "the signed zone {} does not delegate this one, so validators would reject its answers",
        parent->origin().to_string());
    // What its primary sends must not keep the other zones from being served.
    if (parent->is_secondary()) {
      child.origin.warning(diagnostics, fault + "; add NS records for it at the primary");
    } else {
      child.origin.error(diagnostics,
                         fault + "; give the parent a zone file with NS records for it");
    }
  }
}

void warn_of_broken_trust(const Settings& settings, const zones::ZoneSet& zones,
                          const zones::ZoneSet& before, Time now, Diagnostics& diagnostics) {
  for (const ZoneSettings& zone : settings.zones) {
    const zones::Zone* earlier = zone_named(before, zone);
    const zones::Zone* later = zone_named(zones, zone);
    if (earlier == nullptr || earlier->keys() == nullptr || later == nullptr) continue;
    if (later->keys() == nullptr) {
      zone.origin.warning(diagnostics,
                          "is no longer signed; validators will reject its answers for as long as "
                          "they know of a DS record for it");
      continue;
    }
    const zones::KeyRoles& known = earlier->keys()->at(now);
    const zones::KeyRoles& signing = later->keys()->at(now);
    if (!share_a_key(known.published, signing.data_signers.keys())) {
      zone.key_origin.warning(diagnostics,
                              "no key that now signs was published before; validators will reject "
                              "its answers until their copy of the old keys expires");
    } else if (!share_a_key(known.for_parent, signing.key_signers.keys())) {
      zone.key_origin.warning(diagnostics,
                              "every key that the parent was to have a DS record for is gone; "
                              "validators will reject its answers until it has one for a new key");
    }
  }
}

}  // namespace gslb::config
