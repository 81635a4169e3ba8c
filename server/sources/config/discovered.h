#pragma once

#include <memory>

#include "server/query/catalog.h"

// The services that are made of Kubernetes objects give way to whatever the files declare. So no
// object can have a reload rejected, and those that it leaves alone keep their state.
namespace gslb::config {

// `model` without those whose names `changes` take.
std::shared_ptr<const model::Model> displace_discovered(std::shared_ptr<const model::Model> model,
                                                        const model::ChangeSet& changes);

// Steers those that `zones` lack, and removes from `model` each that they have no place for.
// Returns whether there were any.
bool steer_discovered(std::shared_ptr<const model::Model>& model, zones::ZoneSet& zones);

}  // namespace gslb::config
