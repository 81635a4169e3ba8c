#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "server/model/model.h"

namespace gslb::api {

// Takes a pool's weights, in steps, to those that it was written with. They are a function of the
// wall clock alone, so every node has the same ones, and a restart changes nothing.
struct WeightRamp {
  // Nothing for an empty text, or one that is not a ramp.
  static std::optional<WeightRamp> decode(const std::string& text);
  [[nodiscard]] std::string encode() const;

  [[nodiscard]] Time ends_at() const { return starts_at + takes; }
  // kNever once it is over.
  [[nodiscard]] Time next_step(Time now) const;
  // `pool` has the final weights. Each endpoint's share moves evenly, whatever the two sets of
  // weights add up to, so those on the way have a scale of their own.
  [[nodiscard]] std::vector<double> weights_at(const model::Pool& pool, Time now) const;
  // Fails if clients would move all at once, whatever the steps. `model` has its nested pools.
  [[nodiscard]] Status check_is_gradual(const model::Pool& pool, const model::Model& model) const;
  void apply_to(model::Pool& pool, Time now) const;

  Time starts_at;
  Duration takes{};
  std::vector<double> from;  // By position among the endpoints.

 private:
  [[nodiscard]] Duration step() const;
};

}  // namespace gslb::api
