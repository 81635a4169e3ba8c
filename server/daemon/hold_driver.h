#pragma once

#include <memory>
#include <vector>

#include "server/fleet/fleet.h"
#include "server/steering/holds.h"
#include "server/store/drain_store.h"

namespace gslb::daemon {

// Makes and ends the holds of failovers, as plan_holds() says.
class HoldDriver : Pinned {
 public:
  // All must outlive it. `fleet` may be null.
  HoldDriver(Loop& loop, const steering::Engine& engine, store::DrainStore& drain_store,
             fleet::Fleet* fleet, steering::MayReturn may_return);

  // Until queries are answered no client has moved, and health is not yet known.
  void start();
  // With the result of every event that the Engine handles.
  void note(const steering::Actions& actions);

 private:
  void review();
  void follow_model(const std::shared_ptr<const model::Model>& model);
  void carry_out(steering::HoldPlan plan, Time now);
  [[nodiscard]] bool has_holds() const;
  [[nodiscard]] steering::HoldClaims claims() const;

  const steering::Engine& engine_;
  store::DrainStore& drain_store_;
  fleet::Fleet* fleet_;
  steering::MayReturn may_return_;
  bool started_ = false;
  std::shared_ptr<const model::Model> model_ = model::Model::empty();
  std::vector<model::ServiceId> services_;  // Those of `model_` that hold failovers, sorted.
  Timer timer_;
};

}  // namespace gslb::daemon
