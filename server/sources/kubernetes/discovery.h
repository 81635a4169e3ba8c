#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/sources/kubernetes/merge.h"
#include "server/steering/state.h"

namespace gslb::kubernetes {

using Inventories = std::map<std::string, Inventory>;  // By the cluster's name.

// All the clusters, and what has become of their objects. It is pure, and a copy is cheap, so each
// turn changes a copy. Only the const methods are for the control loop.
class Discovery {
 public:
  Discovery() = default;
  explicit Discovery(Inventories stored) : inventories_(std::move(stored)) {}

  // Null for no clusters at all.
  void configure(std::shared_ptr<const Settings> settings);
  void take(std::span<const Update> updates, Time now);
  void release_retained();
  // For when another source has changed the catalog, and so perhaps what fits in it.
  void outdate() { is_outdated_ = true; }

  // Call after those: gives `catalog` what the clusters now ask for. `probed` has the results of
  // probes, unless there are none yet.
  std::shared_ptr<const query::Catalog> settle(std::shared_ptr<const query::Catalog> catalog,
                                               const Limits& limits, const steering::State* probed,
                                               Time now);

  [[nodiscard]] const std::vector<Cluster>& clusters() const { return settings_->clusters; }
  [[nodiscard]] const Inventories& inventories() const { return inventories_; }
  // It rises whenever they have something new to be stored.
  [[nodiscard]] uint64_t edition() const { return edition_; }
  // Then time and probes matter too.
  [[nodiscard]] bool has_missing() const;
  // Whether a cluster of which nothing is known has yet to answer or fail, for some kind.
  [[nodiscard]] bool awaits_first_list() const;
  // Whether the hold is of a cluster's endpoint, in a service that is or may still be there.
  [[nodiscard]] bool may_bring_back(const steering::Drain& hold, const model::Model& model) const;
  [[nodiscard]] const View& view() const { return view_; }
  // Sentences on the objects that ask for that name, or for a wildcard above it. It reads them all.
  [[nodiscard]] std::vector<std::string> explain(const std::string& name) const;

 private:
  void survey(const model::Model& model, std::vector<std::vector<Problem>> problems);
  void survey_links(Time now);

  std::shared_ptr<const Settings> settings_ = std::make_shared<Settings>();
  Inventories inventories_;
  std::set<std::string> unknown_;  // The clusters that had no stored lists.
  View view_;                      // By position among the clusters.
  uint64_t edition_ = 0;
  bool is_outdated_ = false;
  bool is_new_ = false;  // The settings are.
};

// As in "Service shop/web in cluster east is skipped for a.example.com: ...".
std::string describe(const std::string& cluster, const Problem& problem);

}  // namespace gslb::kubernetes
