#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "server/admin/message.h"
#include "server/store/drain_store.h"

// What operators ask of drains.
namespace gslb::admin {

// Names are folded, as in the model; the last two may be empty.
struct DrainScope {
  static Result<DrainScope> of(std::string_view region, std::string_view service,
                               std::string_view endpoint);
  static DrainScope of(const steering::Drain& drain) {
    return {drain.region, drain.service, drain.endpoint};
  }

  // Fails unless it covers some endpoint of the model.
  [[nodiscard]] Status check(const model::Model& model) const;
  // The same, without the cost of saying what is wrong.
  [[nodiscard]] bool exists_in(const model::Model& model) const;
  // As in "endpoint blue of app.example.com in ap-south-1".
  [[nodiscard]] std::string to_string() const;

  bool operator==(const DrainScope&) const = default;

  std::string region;
  std::string service;
  std::string endpoint;
};

struct DrainOrder {
  static Result<DrainOrder> parse(std::string_view body);

  // With a new id.
  [[nodiscard]] steering::Drain make_drain(const std::string& actor, Time now) const;

  DrainScope scope;
  double percent = 100;
  Duration ramp{};
  Duration delay{};
  std::optional<Duration> length;  // From its start.
  std::string reason;
  bool force = false;
  store::Reach reach = store::Reach::kEverywhere;
  std::string canonical_body;  // Whatever the spacing, and the order of the keys.
};

struct LiftOrder {
  // Without an `id`, the query gives the scope.
  static Result<LiftOrder> parse(const Request& request, const std::string& id);

  [[nodiscard]] bool lifts(const steering::Drain& drain) const {
    return id.empty() ? DrainScope::of(drain) == scope : drain.id == id;
  }

  std::string id;
  DrainScope scope;
  store::Reach reach = store::Reach::kEverywhere;
};

// As in "50% of ap-south-1 over 5m, until 2030-01-31T12:00:00.000Z: kernel upgrade".
std::string describe(const steering::Drain& drain);

// Says that the model has no such region, and which one may have been meant.
Error unknown_region(const model::Model& model, std::string_view name);

}  // namespace gslb::admin
