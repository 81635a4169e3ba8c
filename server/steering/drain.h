#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "server/model/model.h"

namespace gslb::steering {

// All three are stored, shared and timed alike.
enum class OrderKind : uint8_t {
  kDrain,    // Moves clients off endpoints.
  kForceUp,  // Overrules their probes.
  kHold,     // Keeps an endpoint that was lost from taking its clients back.
};
inline constexpr std::array kOrderKinds{OrderKind::kDrain, OrderKind::kForceUp, OrderKind::kHold};

// For messages: "drain", "force-up" or "hold".
std::string_view to_string(OrderKind kind);

// A standing order about endpoints in a region; most are operators' drains. It goes by names, so it
// outlasts a reload.
struct Drain {
  std::string id;
  std::string region;
  std::string service;   // Empty: every service.
  std::string endpoint;  // Empty: every endpoint that the service has in the region.
  double percent = 100;
  Time starts_at;
  Duration ramp{};
  std::optional<Time> ends_at;
  std::string reason;
  std::string actor;
  Time created_at;
  bool local = false;  // In a fleet: for this node alone.
  OrderKind kind = OrderKind::kDrain;
  // Of a hold: its endpoint's addresses, alias or cname, by which it is known under another name.
  std::vector<std::string> hosts;

  [[nodiscard]] bool expired(Time now) const { return ends_at && now >= *ends_at; }
  [[nodiscard]] bool covers(const model::Model& model, std::string_view service_name,
                            const model::Endpoint& target) const {
    return region == model.regions[target.region].name &&
           covers_in_region(service_name, target.name);
  }
  [[nodiscard]] bool covers_in_region(std::string_view service_name,
                                      std::string_view endpoint_name) const {
    // A hold has the whole path, which may be a part of another endpoint's.
    if (kind == OrderKind::kHold) return service == service_name && endpoint == endpoint_name;
    return (service.empty() || service == service_name) &&
           (endpoint.empty() || model::is_named_by(endpoint_name, endpoint));
  }

  bool operator==(const Drain&) const = default;
};

std::vector<Drain> of_kind(std::vector<Drain> orders, OrderKind kind);

// A drain must not wait for a clock that has been set back, or that is behind the one that made it.
void undo_clock_step(std::vector<Drain>& drains, Time now);

}  // namespace gslb::steering
