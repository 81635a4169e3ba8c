#include "geo/latency/hold.h"

#include <algorithm>

namespace gslb::geo {
namespace {

// To take a place, a region must be quicker by both.
constexpr float kMarginMs = 10;
constexpr float kMarginShare = 0.1F;

// The first in an order that has no place yet.
class NextInOrder {
 public:
  NextInOrder(const RegionOrder& order, const std::vector<bool>& is_placed)
      : next_(order.begin()), is_placed_(is_placed) {}

  RegionId operator()() {
    while (is_placed_[*next_]) ++next_;
    return *next_;
  }

 private:
  RegionOrder::const_iterator next_;
  const std::vector<bool>& is_placed_;
};

}  // namespace

RegionOrder next_order(const OrdersInPlay& orders, std::span<const float> costs, int builds,
                       std::vector<uint8_t>& waited) {
  RegionOrder by_cost = orders.inherited;
  std::ranges::sort(by_cost, {}, [&](RegionId id) { return std::pair(costs[id], id); });
  std::vector<bool> is_placed(costs.size());
  NextInOrder next_best(by_cost, is_placed);
  NextInOrder next_held(orders.held, is_placed);
  NextInOrder next_inherited(orders.inherited, is_placed);
  NextInOrder next_once_inherited(orders.was_inherited, is_placed);

  RegionOrder order;
  order.reserve(by_cost.size());
  waited.resize(by_cost.size());
  bool has_changed = false;
  for (uint8_t& count : waited) {
    const RegionId best = next_best();
    const auto is_beaten = [&](RegionId id) {
      return costs[id] > costs[best] + std::max(kMarginMs, kMarginShare * costs[best]);
    };
    const RegionId inherited = next_inherited();
    RegionId holder = next_held();
    // What was only inherited moves with the level above, which has had a hold of its own.
    if (holder == next_once_inherited() && !is_beaten(inherited)) holder = inherited;

    RegionId wanted = holder;
    if (is_beaten(holder) || costs[inherited] <= costs[holder]) {
      wanted = is_beaten(inherited) ? best : inherited;
    }
    // The places below a change are filled at once, or a slow region would sink one place a hold.
    const bool is_due = wanted != holder && (has_changed || count + 1 >= builds);
    count = wanted == holder || is_due ? 0 : count + 1;
    has_changed = has_changed || is_due;
    order.push_back(is_due ? wanted : holder);
    is_placed[order.back()] = true;
  }
  while (!waited.empty() && waited.back() == 0) waited.pop_back();
  return order;
}

std::span<const RegionId> difference_from(std::span<const RegionId> inherited,
                                          std::span<const RegionId> order) {
  // The longest tail whose regions come in the inherited order goes without saying.
  size_t size = order.size();
  for (auto one = inherited.rbegin(); one != inherited.rend() && size > 0; ++one) {
    if (*one == order[size - 1]) --size;
  }
  return order.first(size);
}

}  // namespace gslb::geo
