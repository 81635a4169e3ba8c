#include "server/sources/kubernetes/discovery.h"

#include <algorithm>

#include "server/steering/endpoint_health.h"
#include "server/steering/holds.h"

namespace gslb::kubernetes {
namespace {

struct Served {
  const model::Pool* pool = nullptr;  // Null if it is not.
  model::EndpointId endpoint = 0;
};

Served find_endpoint(const model::Model& model, const std::string& cluster,
                     const std::string& name) {
  const model::Service* service = model.find_service(name);
  if (service == nullptr || service->source != kSource) return {};
  const std::vector<model::Endpoint>& endpoints = service->pool->endpoints;
  const auto found = std::ranges::find(endpoints, cluster, &model::Endpoint::name);
  if (found == endpoints.end()) return {};
  return {&*service->pool, static_cast<model::EndpointId>(found - endpoints.begin())};
}

// One that is yet to be probed has the benefit of the doubt.
Evidence evidence_of(const model::Model& model, const steering::State* probed,
                     const std::string& cluster, const std::string& name) {
  const Served served = find_endpoint(model, cluster, name);
  if (served.pool == nullptr) return Evidence::kNotServed;
  if (served.pool->probes.empty()) return Evidence::kNoProbe;
  const Served known = probed != nullptr ? find_endpoint(*probed->model, cluster, name) : Served();
  if (known.pool == nullptr) return Evidence::kPassing;
  const auto is_alive = [&](Family family) {
    return known.pool->endpoints[known.endpoint].serves(family) &&
           !steering::EndpointHealth(probed->health, *known.pool, known.endpoint, family, false)
                .record()
                .is_out();
  };
  return std::ranges::any_of(kFamilies, is_alive) ? Evidence::kPassing : Evidence::kFailing;
}

const Cluster* find_cluster(const Settings& settings, const std::string& name) {
  const auto found = std::ranges::find(settings.clusters, name, &Cluster::name);
  return found != settings.clusters.end() ? &*found : nullptr;
}

bool answers_for(std::string_view claimed, std::string_view name) {
  return claimed == name || wildcard_covers(claimed, name);
}

}  // namespace

std::string describe(const std::string& cluster, const Problem& problem) {
  return fmt::format("{} in cluster {} is {}{}: {}", problem.object, cluster,
                     problem.is_skipped ? "skipped" : "not served as it asks",
                     problem.name.empty() ? "" : " for " + problem.name, problem.message);
}

void Discovery::configure(std::shared_ptr<const Settings> settings) {
  settings_ = settings ? std::move(settings) : std::make_shared<Settings>();
  const Inventories earlier = std::exchange(inventories_, {});
  const View shown = std::exchange(view_, {});
  for (const Cluster& cluster : clusters()) {
    // A cluster that is only renamed must not lose its names while it is listed again.
    const auto was_its_name = [&](const auto& entry) {
      return entry.second.server() == cluster.connection.server &&
             find_cluster(*settings_, entry.first) == nullptr;
    };
    auto known = earlier.find(cluster.name);
    if (known == earlier.end()) known = std::ranges::find_if(earlier, was_its_name);
    Inventory& inventory = inventories_[cluster.name];
    if (known != earlier.end()) inventory = known->second;
    inventory.reconfigure(cluster.connection);
    if (!inventory.is_known()) unknown_.insert(cluster.name);
    const auto was = std::ranges::find(shown, cluster.name, &ClusterView::name);
    view_.push_back(was != shown.end() ? *was : ClusterView{.name = cluster.name});
  }
  is_outdated_ = is_new_ = true;
  ++edition_;
}

void Discovery::take(std::span<const Update> updates, Time now) {
  for (const Update& update : updates) {
    // It may have been on its way during a reload.
    const Cluster* cluster = find_cluster(*settings_, update.cluster);
    if (cluster == nullptr || cluster->connection.kinds[update.kind] == Interest::kNone) continue;
    inventories_.at(cluster->name).take(update, *settings_, now);
  }
}

void Discovery::release_retained() {
  for (auto& [name, inventory] : inventories_) inventory.release();
}

std::shared_ptr<const query::Catalog> Discovery::settle(
    std::shared_ptr<const query::Catalog> catalog, const Limits& limits,
    const steering::State* probed, Time now) {
  std::vector<const Inventory*> in_order;
  for (const Cluster& cluster : clusters()) {
    Inventory& inventory = inventories_.at(cluster.name);
    // Under new settings the catalog is no witness: it may not have our services yet.
    const auto witness = [&](const std::string& name) {
      return is_new_ ? Evidence::kPassing
                     : evidence_of(*catalog->model, probed, cluster.name, name);
    };
    if (inventory.settle(*settings_, witness, now)) {
      is_outdated_ = true;
      ++edition_;
    }
    in_order.push_back(&inventory);
  }
  is_new_ = false;
  if (std::exchange(is_outdated_, false)) {
    Merged merged = merge(std::move(catalog), *settings_, limits, in_order);
    catalog = std::move(merged.catalog);
    survey(*catalog->model, std::move(merged.problems));
  }
  survey_links(now);
  return catalog;
}

void Discovery::survey(const model::Model& model, std::vector<std::vector<Problem>> problems) {
  std::map<std::string_view, size_t> endpoints;
  for (const model::Service& service : model.services) {
    if (service.source != kSource) continue;
    for (const model::Endpoint& endpoint : service.pool->endpoints) ++endpoints[endpoint.name];
  }
  for (size_t position = 0; position < view_.size(); ++position) {
    ClusterView& shown = view_[position];
    shown.region = model.regions[clusters()[position].region].name;
    shown.endpoints = endpoints[shown.name];
    shown.problems = std::make_shared<std::vector<Problem>>(std::move(problems[position]));
    shown.retained.clear();
    shown.retained_count = 0;
    shown.retained_until.reset();
    for (const auto& [name, missing] : inventories_.at(shown.name).missing()) {
      if (!missing.is_retained) continue;
      if (++shown.retained_count <= ClusterView::kMostNamed) shown.retained.push_back(name);
      shown.retained_until =
          std::min(shown.retained_until.value_or(kNever), missing.since + settings_->retain_for);
    }
  }
}

void Discovery::survey_links(Time now) {
  for (size_t position = 0; position < view_.size(); ++position) {
    ClusterView& shown = view_[position];
    shown.kinds.clear();
    for (const Kind kind : kKinds) {
      if (clusters()[position].connection.kinds[kind] == Interest::kNone) continue;
      shown.kinds.push_back(inventories_.at(shown.name).view_of(kind));
    }
    shown.stale_since =
        shown.error().empty() ? std::optional<Time>() : shown.stale_since.value_or(now);
  }
}

bool Discovery::has_missing() const {
  return std::ranges::any_of(inventories_,
                             [](const auto& entry) { return !entry.second.missing().empty(); });
}

bool Discovery::awaits_first_list() const {
  const auto is_silent = [](const KindView& one) {
    return one.link.lists == 0 && one.link.error.empty();
  };
  return std::ranges::any_of(view_, [&](const ClusterView& shown) {
    return unknown_.contains(shown.name) && std::ranges::any_of(shown.kinds, is_silent);
  });
}

bool Discovery::may_bring_back(const steering::Drain& hold, const model::Model& model) const {
  const Cluster* cluster = find_cluster(*settings_, hold.endpoint);
  if (cluster == nullptr || model.find_region(hold.region) != cluster->region) return false;
  if (const model::Service* service = model.find_service(hold.service)) {
    return service->source == kSource && steering::holds_failovers(*service->pool);
  }
  return std::ranges::any_of(view_, [&](const ClusterView& one) {
    return one.stale_since || !inventories_.at(one.name).is_known();
  });
}

std::vector<std::string> Discovery::explain(const std::string& name) const {
  constexpr size_t kMostSentences = 50;
  std::vector<std::string> sentences;
  for (const ClusterView& shown : view_) {
    const size_t earlier = sentences.size();
    const Inventory& inventory = inventories_.at(shown.name);
    std::set<std::pair<std::string_view, std::string_view>> troubled;
    for (const Problem& problem : *shown.problems) {
      if (!answers_for(problem.name, name)) continue;
      sentences.push_back(describe(shown.name, problem));
      troubled.emplace(problem.object, problem.name);
    }
    for (const Claim& claim : inventory.claims().all) {
      if (!answers_for(claim.name, name) || troubled.contains({claim.object, claim.name})) continue;
      sentences.push_back(
          fmt::format("{} in cluster {} supplies {}", claim.object, shown.name, claim.name));
    }
    for (const auto& [claimed, missing] : inventory.missing()) {
      if (!answers_for(claimed, name)) continue;
      sentences.push_back(fmt::format(
          "cluster {} no longer gives {} an address, but the last is kept while its probes pass",
          shown.name, claimed));
    }
    if (const std::string error = shown.error(); !error.empty() && sentences.size() > earlier) {
      sentences.push_back(fmt::format("cluster {} is stale: {}", shown.name, error));
    }
  }
  sentences.resize(std::min(sentences.size(), kMostSentences));
  return sentences;
}

}  // namespace gslb::kubernetes
