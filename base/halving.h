#pragma once

#include <span>

namespace gslb {

// Offers `attempt` all of the items, and then each half of whatever it refuses, down to single
// items. So a few bad ones cost a few attempts each, and keep none of the others out.
template <typename Item, typename Attempt>
void try_by_halves(std::span<Item> items, const Attempt& attempt) {
  if (items.empty() || attempt(items) || items.size() == 1) return;
  try_by_halves(items.first(items.size() / 2), attempt);
  try_by_halves(items.subspan(items.size() / 2), attempt);
}

}  // namespace gslb
