#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "server/fleet/etcd_protocol.h"
#include "server/store/drain_store.h"

namespace gslb::fleet {

// Compares this node's wall clock with the others'. Each writes its time under a key of its own,
// and the rest note when that arrives. It does no I/O and reads no clock.
class FleetClocks {
 public:
  static constexpr Duration kPeriod = 1min;

  explicit FleetClocks(std::string node) : node_(std::move(node)) {}

  // See EtcdSession::Callbacks. A listed time is of any age, so the others are asked for new ones.
  void join(std::span<const EtcdEntry> listing);
  void follow(std::span<const EtcdEntry> changes, Time now);
  // This node's wall clock has been stepped.
  void note_step() { due_at_ = {}; }

  // Adds this node's time, if it is due. `step` is clock_step().
  void add_write(EtcdWrites& writes, Time now, Duration step);
  [[nodiscard]] Time due_at() const { return due_at_; }

  // Each is too low by the time that a write takes to arrive.
  [[nodiscard]] store::ClockSkews skews(Duration step) const;

 private:
  const std::string node_;
  // Against the steady timeline, so that a step of our own clock needs no new measurement.
  store::ClockSkews leads_;
  Time due_at_ = kNever;
  bool asking_ = false;
};

}  // namespace gslb::fleet
