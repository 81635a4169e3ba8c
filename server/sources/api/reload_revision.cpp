#include "server/sources/api/reload_revision.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "server/sources/api/json_text.h"
#include "server/sources/api/model_keys.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/record_keys.h"
#include "server/sources/api/write.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::api {
namespace {

using store::ObjectKind;

constexpr size_t kMostListedChanges = 1000;

std::optional<zones::RRset> written_set(std::optional<zones::Node> node, zones::RecordType type) {
  const auto rrset = node ? node->find(type) : std::nullopt;
  return rrset && !rrset->rdatas.empty() ? rrset : std::nullopt;
}

bool same_records(const zones::RRset& a, const zones::RRset& b) {
  return a.ttl == b.ttl && std::ranges::equal(a.rdatas.packed(), b.rdatas.packed());
}

const zones::Zone* namesake_in(const zones::ZoneSet& zones, const zones::Zone& zone) {
  const zones::Zone* found = zones.find(zone.origin());
  return found != nullptr && found->origin() == zone.origin() ? found : nullptr;
}

class ReloadComparison {
 public:
  ReloadComparison(const config::Configuration& before, const config::Settings& settings,
                   const query::Catalog& after)
      : before_(*before.catalog),
        after_(after),
        was_among_{before_.model->regions, before.settings.geo_rules},
        is_among_{after.model->regions, settings.geo_rules},
        all_are_new_(!model::keeps_region_ids(was_among_.regions, is_among_.regions) ||
                     was_among_.global_rules != is_among_.global_rules) {
    compare_settings(before.settings.digests, settings.digests);
    compare(ObjectKind::kPool, &model::Model::pools, &model::Model::find_shared_pool);
    compare(ObjectKind::kService, &model::Model::services, &model::Model::find_service);
    for (const auto& zone : after_.zones.all()) {
      compare_zone(*zone, namesake_in(before_.zones, *zone), /*is_after=*/true);
    }
    for (const auto& zone : before_.zones.all()) {
      compare_zone(*zone, namesake_in(after_.zones, *zone), /*is_after=*/false);
    }
  }

  std::optional<store::Revision> finish() && {
    if (revision_.changes.empty()) return std::nullopt;
    revision_.summary = tally_.summary();
    if (is_cut_short_) revision_.warnings.emplace_back("only the first changes are listed");
    return std::move(revision_);
  }

 private:
  // `write` gives the keys of the side that it is asked for. It is called only while there is room.
  template <typename Write>
  void add(store::ObjectKey key, bool existed, bool exists, const Write& write) {
    const bool has_room = revision_.changes.size() < kMostListedChanges;
    store::ObjectChange change{std::move(key)};
    if (existed) change.before = {has_room ? text_of(write(false)) : ""};
    if (exists) change.after = {has_room ? text_of(write(true)) : ""};
    tally_.add(change);
    if (has_room) revision_.changes.push_back(std::move(change));
    is_cut_short_ = is_cut_short_ || !has_room;
  }

  // Their values may be secrets.
  void compare_settings(const config::Digests& was, const config::Digests& is) {
    const auto nothing = [](bool /*is_after*/) { return nlohmann::json::object(); };
    for (const auto& [name, digest] : is) {
      const auto earlier = was.find(name);
      if (earlier != was.end() && earlier->second == digest) continue;
      add({ObjectKind::kSetting, name}, earlier != was.end(), true, nothing);
    }
    for (const auto& [name, digest] : was) {
      if (!is.contains(name)) add({ObjectKind::kSetting, name}, true, false, nothing);
    }
  }

  template <typename Object>
  void compare(ObjectKind kind, model::IdTable<Object> model::Model::*table,
               const Object* (model::Model::*find)(std::string_view) const) {
    std::set<std::string_view> names;
    (*after_.model.*table)
        .for_each_change(*before_.model.*table, [&](const Object* was, const Object* is) {
          for (const Object* one : {was, is}) {
            if (one != nullptr && one->source != kSource && one->source != kubernetes::kSource) {
              names.insert(one->name);
            }
          }
        });
    for (const std::string_view name : names) {
      const Object* was = (*before_.model.*find)(name);
      const Object* is = (*after_.model.*find)(name);
      if (was == is || (was != nullptr && is != nullptr && are_alike(*was, *is))) continue;
      add({kind, std::string(name)}, was != nullptr, is != nullptr, [&](bool is_after) {
        return is_after ? keys_of(*is, is_among_) : keys_of(*was, was_among_);
      });
    }
  }

  // With other regions or global rules every object is new to the model, and only its keys tell.
  template <typename Object>
  bool are_alike(const Object& was, const Object& is) {
    if (!all_are_new_) return same_settings(was, is);
    if (++written_out_ <= 2 * kMostListedChanges) {
      return keys_of(was, was_among_) == keys_of(is, is_among_);
    }
    is_cut_short_ = true;
    return true;
  }

  // Sets that both have are noted from the later side.
  void compare_zone(const zones::Zone& zone, const zones::Zone* other, bool is_after) {
    if (&zone == other) return;
    zone.for_each_node([&](zones::NameView name, zones::Node node) {
      const auto other_node = other != nullptr ? other->find(name) : std::nullopt;
      if (other_node && std::ranges::equal(node.packed(), other_node->packed())) return;
      for (const zones::RRset rrset : node.rrsets()) {
        const auto twin = written_set(other_node, rrset.type);
        if (rrset.rdatas.empty() || (twin && (!is_after || same_records(rrset, *twin)))) {
          continue;
        }
        add(records_key(name, rrset.type), !is_after || twin, is_after,
            [&](bool of_after) { return keys_of(of_after == is_after ? rrset : *twin); });
      }
    });
  }

  const query::Catalog& before_;
  const query::Catalog& after_;
  const Surroundings was_among_;
  const Surroundings is_among_;
  const bool all_are_new_;
  size_t written_out_ = 0;
  bool is_cut_short_ = false;
  store::ChangeTally tally_;
  store::Revision revision_{.action = std::string(store::Revision::kReload)};
};

}  // namespace

std::optional<store::Revision> reload_revision(const config::Configuration& before,
                                               const config::Settings& settings,
                                               const query::Catalog& after) {
  return ReloadComparison(before, settings, after).finish();
}

}  // namespace gslb::api
