#include "server/guards/removals.h"

#include <map>

#include "base/some_of.h"
#include "server/guards/moves.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::guards {
namespace {

using config::SourceFile;

// So that a small site can change at all, this many may go whatever their share.
constexpr size_t kAlwaysAllowed = 1;
// Of endpoints and names with records. A write lists each one that it removes.
constexpr size_t kAlwaysAllowedToWrites = 3;

struct Limit {
  [[nodiscard]] bool is_passed_by(size_t lost, size_t total) const {
    constexpr double kRounding = 1e-9;
    return static_cast<double>(lost) > share * static_cast<double>(total) + kRounding;
  }
  [[nodiscard]] bool allows_any() const { return share >= 1; }
  [[nodiscard]] bool allows_anyway(size_t lost) const { return share > 0 && lost <= few; }
  [[nodiscard]] bool refuses(size_t lost, size_t total) const {
    return !allows_anyway(lost) && is_passed_by(lost, total);
  }
  [[nodiscard]] std::string describe(size_t lost, size_t total, std::string_view what) const {
    return fmt::format("removes {} of the {} {}, and guards.max_removed is {:g}%", lost, total,
                       what, share * 100);
  }

  double share = 0;
  size_t few = kAlwaysAllowed;
};

// What becomes of some of the services and pools.
struct Losses {
  void add(const model::Service& service, const model::Model& after) {
    ++services;
    const model::Service* successor = after.find_service(service.name);
    if (successor == nullptr) gone.push_back(service.name);
    if (!service.pool->is_shared) add(*service.pool, successor ? &*successor->pool : nullptr);
  }

  // An endpoint counts in the pool that declares it, and not if it has only moved to a nested one.
  void add(const model::Pool& pool, const model::Pool* successor) {
    endpoints += pool.as_declared().size();
    if (successor == nullptr) return;
    const auto fall = [](size_t from, size_t to) { return from - std::min(from, to); };
    const size_t lost = std::min(fall(pool.as_declared().size(), successor->as_declared().size()),
                                 fall(pool.endpoints.size(), successor->endpoints.size()));
    if (lost > 0) shrunk.push_back(pool.label());
    lost_endpoints += lost;
  }

  size_t services = 0;
  std::vector<std::string> gone;
  size_t endpoints = 0;
  size_t lost_endpoints = 0;  // Of the pools that stay.
  std::vector<std::string> shrunk;
};

// Adds each service and shared pool to the Losses that `part_of` gives for it, if any.
template <typename PartOf>
void count_losses(const model::Model& before, const model::Model& after, const PartOf& part_of) {
  for (const model::Service& service : before.services) {
    if (Losses* part = part_of(service)) part->add(service, after);
  }
  for (const model::Pool& pool : before.pools) {
    Losses* part = pool.is_shared ? part_of(pool) : nullptr;
    if (part != nullptr) part->add(pool, after.find_shared_pool(pool.name));
  }
}

// Its cost goes with the change. Only the lost ones are counted in full.
Losses losses_among_changed(const model::Model& before, const model::Model& after) {
  Losses losses;
  after.services.for_each_change(before.services, [&](const model::Service* was, const auto*) {
    if (was != nullptr) losses.add(*was, after);
  });
  after.pools.for_each_change(before.pools, [&](const model::Pool* was, const auto*) {
    if (was != nullptr && was->is_shared) losses.add(*was, after.find_shared_pool(was->name));
  });
  return losses;
}

// `subject` is what removes them, and `file` its key.
void weigh_losses(const Losses& losses, Limit limit, const std::string& subject,
                  const std::string& file, Objections& objections) {
  const auto object = [&](size_t lost, size_t total, const char* what, const auto& names) {
    objections.push_back(
        {fmt::format("{} {} ({})", subject, limit.describe(lost, total, what), some_of(names)),
         file});
  };
  if (Limit{limit.share}.refuses(losses.gone.size(), losses.services)) {
    object(losses.gone.size(), losses.services, "services", losses.gone);
  }
  if (limit.refuses(losses.lost_endpoints, losses.endpoints)) {
    object(losses.lost_endpoints, losses.endpoints, "endpoints", losses.shrunk);
  }
}

size_t names_that_lose_records(const zones::Zone& zone, const zones::Zone* successor) {
  size_t count = 0;
  zone.for_each_node([&](zones::NameView name, zones::Node node) {
    const auto later = successor != nullptr ? successor->find(name) : std::nullopt;
    for (const zones::RRset rrset : node.rrsets()) {
      if (rrset.rdatas.empty() || (later && later->find(rrset.type))) continue;
      ++count;
      break;
    }
  });
  return count;
}

// `besides` counts towards the size of each zone.
void weigh_zones(const zones::ZoneSet& before, const zones::ZoneSet& after, Limit limit,
                 size_t besides, Objections& objections) {
  std::vector<std::string> gone;
  size_t records = 0;
  size_t records_of_gone = 0;
  size_t names_of_gone = 0;
  for (const auto& zone : before.all()) {
    const size_t had = zone->record_count();
    records += had;
    const zones::Zone* successor = after.find(zone->origin());
    if (successor == nullptr || successor->origin() != zone->origin()) {
      gone.push_back(zone->origin().to_string());
      records_of_gone += had;
      names_of_gone += names_that_lose_records(*zone, nullptr);
      continue;
    }
    // Its records are for its primary to remove.
    if (successor->is_secondary()) continue;
    const size_t lost = had - std::min(had, successor->record_count());
    if (limit.is_passed_by(lost, had + besides) &&
        !limit.allows_anyway(names_that_lose_records(*zone, successor))) {
      objections.push_back(
          {"it " + limit.describe(lost, had, "records of " + zone->origin().to_string())});
    }
  }
  const auto object = [&](size_t lost, size_t total, const char* what) {
    objections.push_back(
        {fmt::format("it {} ({})", limit.describe(lost, total, what), some_of(gone))});
  };
  if (limit.refuses(gone.size(), before.all().size())) {
    object(gone.size(), before.all().size(), "zones");
  } else if (!limit.allows_anyway(names_of_gone) && limit.is_passed_by(records_of_gone, records)) {
    object(records_of_gone, records, "records of all zones");
  }
}

// The key that the main file has lost by being only the first part of what it was, if a later look
// could not tell what that takes away; or else null.
const char* key_cut_off(const config::Configuration& before, const config::Configuration& after) {
  const char* lost = nullptr;
  if (before.settings.kubernetes && !after.settings.kubernetes) lost = "kubernetes";
  if (!after.settings.guards) lost = "guards";
  const std::string key = config::file_key(before.settings.path);
  const SourceFile* was = before.files->find(key);
  const SourceFile* is = after.files->find(key);
  const bool is_cut =
      lost != nullptr && was != nullptr && was->text && is != nullptr &&
      config::digest_text(std::string_view(*was->text).substr(0, is->size)) == is->digest;
  return is_cut ? lost : nullptr;
}

const std::string& file_of(const model::Service& service, const config::Settings& settings) {
  return settings.service_origins[service.id].where.file;
}

const std::string& file_of(const model::Pool& pool, const config::Settings& settings) {
  return settings.pool_files.at(pool.name);
}

void weigh_files(const config::Configuration& before, const config::Configuration& after,
                 const Losses& site, Limit limit, Objections& objections) {
  std::map<std::string, Losses> parts;
  count_losses(*before.catalog->model, *after.catalog->model, [&](const auto& object) {
    return object.source == config::kFileSource ? &parts[file_of(object, before.settings)]
                                                : nullptr;
  });
  for (auto& [path, part] : parts) {
    const std::string key = config::file_key(path);
    const SourceFile* was = before.files->find(key);
    if (was == nullptr || object_to_service_moves(part.gone, key, *after.files, objections))
      continue;
    const SourceFile* is = after.files->find(key);
    // Nobody deletes a file by halves, and a team's few endpoints are not worth a share of their
    // own.
    if (is == nullptr) part.services = site.services;
    part.endpoints = site.endpoints;
    const size_t earlier = objections.size();
    weigh_losses(part, limit, is != nullptr ? path : "leaving out " + path, key, objections);
    const bool is_emptied = is != nullptr && !is->has_services && !part.gone.empty();
    if (is_emptied && objections.size() == earlier && !limit.allows_any()) {
      objections.push_back({fmt::format("{} has no services left, as if it were cut off; to remove "
                                        "{}, write `services: {{}}`",
                                        path, some_of(part.gone)),
                            key});
    }
  }
}

}  // namespace

Objections weigh_write(const query::Catalog& before, const query::Catalog& after,
                       double max_removed,
                       const std::function<bool(const store::ObjectKey&)>& prunes) {
  const Limit limit{max_removed, kAlwaysAllowedToWrites};
  Objections objections;
  const Losses changed = losses_among_changed(*before.model, *after.model);
  if (Limit{max_removed}.refuses(changed.gone.size(), before.model->services.size()) ||
      limit.refuses(changed.lost_endpoints, changed.endpoints)) {
    Losses all;
    count_losses(*before.model, *after.model, [&](const auto& /*object*/) { return &all; });
    weigh_losses(all, limit, "it", {}, objections);
  }
  if (objections.empty() && prunes && !changed.gone.empty()) {
    Losses within;
    for (const model::Service& service : before.model->services) {
      if (service.source != config::kApiSource) continue;
      if (prunes({store::ObjectKind::kService, service.name})) within.add(service, *after.model);
    }
    within.lost_endpoints = 0;
    weigh_losses(within, limit, "of what it may prune, it", {}, objections);
  }
  weigh_zones(before.zones, after.zones, limit, before.model->services.size(), objections);
  return objections;
}

Objections weigh_reload(const config::Configuration& before, const config::Configuration& after) {
  const std::optional<config::GuardSettings> guards = guards_over(before, after);
  if (!guards) return {};
  const Limit limit{guards->max_removed};
  Losses site;
  Losses discovered;
  count_losses(*before.catalog->model, *after.catalog->model, [&](const auto& object) {
    if (object.source == kubernetes::kSource) return &discovered;
    return object.source != config::kApiSource ? &site : nullptr;
  });
  Objections objections;
  if (!site.gone.empty() || site.lost_endpoints > 0) {
    weigh_files(before, after, site, limit, objections);
  }
  if (objections.empty()) weigh_losses(site, limit, "it", {}, objections);
  const size_t of_the_files = objections.size();
  weigh_losses(discovered, limit, "of what Kubernetes supplies, it",
               config::file_key(after.settings.path), objections);
  for (Objection& one : std::span(objections).subspan(of_the_files)) one.needs_a_server = true;
  weigh_zones(before.catalog->zones, after.catalog->zones, limit, 0, objections);
  object_to_zone_moves(before.catalog->zones, after.catalog->zones, *after.files, objections);
  if (const char* key = key_cut_off(before, after); key != nullptr && !limit.allows_any()) {
    objections.push_back(
        {fmt::format("{} now ends before `{}`, as if it were cut off", after.settings.path, key)});
  }
  return objections;
}

std::optional<config::GuardSettings> guards_over(const config::Configuration& before,
                                                 const config::Configuration& after) {
  return after.settings.guards ? after.settings.guards : before.settings.guards;
}

}  // namespace gslb::guards
