#include "server/model/model.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "server/model/geography.h"
#include "server/model/limits.h"
#include "server/model/names.h"
#include "server/model/validation.h"

namespace gslb::model {
namespace {

// Keeps the errors, each after the name of what it is about.
class ErrorList final : public Reporter {
 public:
  void report(const Problem& problem) override {
    if (problem.severity == Severity::kError) add(problem.message);
  }
  void add(std::string_view message) { lines.push_back(fmt::format("{}: {}", subject, message)); }

  std::string subject;
  std::vector<std::string> lines;
};

}  // namespace

// Makes the changes to a copy of the model, which is thrown away if any is refused.
class Model::Editor {
 public:
  Editor(const Model& before, std::string source)
      : before_(before), model_(new Model(before)), source_(std::move(source)) {}

  Result<std::shared_ptr<const Model>> apply(ChangeSet changes) && {
    if (changes.globals) set_globals(*std::move(changes.globals));
    for (const std::string& name : changes.removed_services) remove_service(name);
    for (Pool& pool : changes.pools) put_shared_pool(std::move(pool));
    for (Service& service : changes.services) put_service(std::move(service));
    if (!changes.pools.empty()) follow_shared_pools();
    if (!changes.removed_pools.empty()) remove_shared_pools(changes.removed_pools);
    if (changes.globals) follow_regions();
    check_counts();
    if (!errors_.lines.empty()) return Error{join(errors_.lines, "\n")};
    return std::shared_ptr<const Model>(std::move(model_));
  }

 private:
  void set_globals(Globals globals) {
    errors_.subject = "regions";
    check_globals(globals, errors_);
    static_cast<Globals&>(*model_) = std::move(globals);
  }

  template <typename Object>
  bool may_change(const Object* existing) {
    if (existing == nullptr || existing->source == source_) return true;
    errors_.add("belongs to " + existing->source);
    return false;
  }

  template <typename Object>
  bool may_remove(const Object* existing) {
    if (existing == nullptr) errors_.add("does not exist");
    return existing != nullptr && may_change(existing);
  }

  template <typename Check>
  bool passes(Check check) {
    const size_t errors_before = errors_.lines.size();
    check();
    return errors_.lines.size() == errors_before;
  }

  void remove_service(const std::string& name) {
    errors_.subject = name;
    const Service* service = model_->find_service(name);
    if (!may_remove(service)) return;
    if (!service->pool->is_shared) model_->pools.remove(service->pool->id);
    model_->service_ids_.remove(service->name, service->id);
    model_->services.remove(service->id);
  }

  void put_shared_pool(Pool pool) {
    pool.is_shared = true;
    errors_.subject = pool.label();
    const Pool* existing = model_->find_shared_pool(pool.name);
    if (!may_change(existing) || !passes([&] { check_pool(pool, model_->regions, errors_); })) {
      return;
    }
    const PoolId id = existing != nullptr ? existing->id : model_->pools.take_id();
    if (existing == nullptr) model_->shared_pool_ids_.add(pool.name, id);
    CopyOnWrite<Pool> stored(std::move(pool));
    store(stored, id);
  }

  void put_service(Service service) {
    errors_.subject = service.name;
    const Service* existing = model_->find_service(service.name);
    if (!may_change(existing) || !passes([&] { resolve_and_check(service); })) return;

    const bool had_own_pool = existing != nullptr && !existing->pool->is_shared;
    if (service.pool_name.empty()) {
      store(service.pool, had_own_pool ? existing->pool->id : model_->pools.take_id());
    } else if (had_own_pool) {
      model_->pools.remove(existing->pool->id);
    }
    service.source = source_;
    service.id = existing != nullptr ? existing->id : model_->services.take_id();
    if (existing == nullptr) model_->service_ids_.add(service.name, service.id);
    store(std::move(service));
  }

  void resolve_and_check(Service& service) {
    if (service.pool_name.empty()) {
      service.pool.edit().name = service.name;
      service.pool.edit().is_shared = false;
      check_pool(*service.pool, model_->regions, errors_);
    } else if (const Pool* shared = model_->find_shared_pool(service.pool_name)) {
      service.pool = CopyOnWrite<Pool>::sharing(model_->pools.share(shared->id));
    } else {
      return errors_.add(fmt::format("there is no pool \"{}\"", service.pool_name));
    }
    check_service(service, errors_);
  }

  void store(Service service) {
    const ServiceId id = service.id;
    model_->services.put(id, std::make_shared<const Service>(std::move(service)));
  }

  void store(CopyOnWrite<Pool>& handle, PoolId id) {
    Pool& pool = handle.edit();
    pool.id = id;
    pool.source = source_;
    pool.regions.clear();
    pool.alias_targets.clear();
    for (const Endpoint& endpoint : pool.endpoints) {
      pool.regions.push_back(endpoint.region);
      if (endpoint.cname.empty()) continue;
      const zones::Name target = *zones::Name::parse(endpoint.cname);
      pool.alias_targets.emplace_back(target.wire().begin(), target.wire().end());
    }
    std::ranges::sort(pool.regions);
    pool.regions.erase(std::unique(pool.regions.begin(), pool.regions.end()), pool.regions.end());
    pool.atlas_view = atlas_view_key(pool);
    model_->pools.put(id, handle.share());
  }

  // Points the services that the change did not name at the new versions of their pools.
  void follow_shared_pools() {
    for (const Service& unchanged : before_.services) {
      if (unchanged.pool_name.empty() || model_->services.find(unchanged.id) != &unchanged)
        continue;
      if (&model_->pools[unchanged.pool->id] == &*unchanged.pool) continue;
      errors_.subject = unchanged.name;
      Service service = unchanged;
      resolve_and_check(service);
      store(std::move(service));
    }
  }

  void remove_shared_pools(const std::vector<std::string>& names) {
    std::map<PoolId, const Service*> users;
    for (const Service& service : model_->services) {
      if (service.pool->is_shared) users.emplace(service.pool->id, &service);
    }
    for (const std::string& name : names) {
      errors_.subject = "pool " + name;
      const Pool* pool = model_->find_shared_pool(name);
      if (!may_remove(pool)) continue;
      if (users.contains(pool->id)) errors_.add("is still used by " + users[pool->id]->name);
      model_->shared_pool_ids_.remove(pool->name, pool->id);
      model_->pools.remove(pool->id);
    }
  }

  void follow_regions() {
    if (keeps_region_ids(before_.regions, model_->regions)) return;
    for (const Pool& pool : model_->pools) {
      if (before_.pools.find(pool.id) != &pool) continue;
      errors_.subject = pool.label();
      errors_.add("must be given again, since regions have been removed or reordered");
    }
  }

  void check_counts() {
    errors_.subject = "services";
    const size_t most_pools = limit::kServices + limit::kSharedPools;
    if (model_->services.size() > limit::kServices || model_->pools.size() > most_pools) {
      errors_.add(fmt::format("there can be at most {}, and {} shared pools", limit::kServices,
                              limit::kSharedPools));
    }
  }

  const Model& before_;
  std::shared_ptr<Model> model_;
  std::string source_;
  ErrorList errors_;
};

std::shared_ptr<const Model> Model::empty() { return std::shared_ptr<const Model>(new Model); }

Result<std::shared_ptr<const Model>> Model::apply(ChangeSet changes) const {
  Editor editor(*this, changes.source);
  return std::move(editor).apply(std::move(changes));
}

std::optional<geo::RegionId> Model::find_region(std::string_view name) const {
  const auto found = std::ranges::find(regions, fold_name(name), &Region::name);
  if (found == regions.end()) return std::nullopt;
  return static_cast<geo::RegionId>(found - regions.begin());
}

const Service* Model::find_service(std::string_view name) const {
  return service_ids_.find(fold_name(name), services);
}

const Pool* Model::find_shared_pool(std::string_view name) const {
  return shared_pool_ids_.find(fold_name(name), pools);
}

bool keeps_region_ids(const std::vector<Region>& before, const std::vector<Region>& after) {
  return before.size() <= after.size() &&
         std::ranges::equal(before, std::span(after).first(before.size()), {}, &Region::name,
                            &Region::name);
}

}  // namespace gslb::model
