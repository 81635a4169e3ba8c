#include "server/sources/config/discovered.h"

#include "base/halving.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {

std::shared_ptr<const model::Model> displace_discovered(std::shared_ptr<const model::Model> model,
                                                        const model::ChangeSet& changes) {
  model::ChangeSet removals{.source = kubernetes::kSource};
  for (const model::Service& service : changes.services) {
    const model::Service* rival = model->find_service(service.name);
    if (rival != nullptr && rival->source == kubernetes::kSource) {
      removals.removed_services.push_back(service.name);
    }
  }
  if (removals.empty()) return model;
  return *model->apply(std::move(removals));
}

bool steer_discovered(std::shared_ptr<const model::Model>& model, zones::ZoneSet& zones) {
  std::vector<zones::SteeredName> lacking;
  for (const model::Service& service : model->services) {
    if (service.source != kubernetes::kSource) continue;
    zones::SteeredName steered = query::steered_name(service);
    const zones::Zone* zone = zones.find(steered.name);
    const auto node = zone != nullptr ? zone->find(steered.name) : std::nullopt;
    if (!node || !node->has_service()) lacking.push_back(std::move(steered));
  }
  model::ChangeSet removals{.source = kubernetes::kSource};
  try_by_halves(std::span(lacking), [&](std::span<zones::SteeredName> some) {
    Diagnostics ignored;  // The next merge finds them again, and tells of them.
    auto edited = zones::edit_zones(zones, {.steered = {some.begin(), some.end()}}, ignored);
    if (edited) {
      zones = *std::move(edited);
      return true;
    }
    if (some.size() == 1)
      removals.removed_services.push_back(model->services[some[0].service].name);
    return false;
  });
  if (!removals.empty()) model = *model->apply(std::move(removals));
  return !lacking.empty();
}

}  // namespace gslb::config
