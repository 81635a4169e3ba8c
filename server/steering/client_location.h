#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "server/steering/table.h"
#include "server/steering/trace.h"

namespace gslb::steering {

// Where one client is, looked up no more exactly than its answer turns out to need. It keeps the
// longest scope of all that was consulted, since no later step may widen it (RFC 7871 §7.2.1).
class ClientLocation {
 public:
  // Nowhere, until locate() is called.
  explicit ClientLocation(const geo::Atlas& atlas) noexcept : atlas_(atlas) {}

  // `rules` must outlive it.
  void locate(const Client& client, const model::GeoRules& rules) noexcept {
    rare_ = rules.rare.is_default() ? nullptr : &*rules.rare;
    // A subnet that nothing locates, a private one say, is steered by its resolver (§11.3).
    if (client.subnet && locate_by(LocatedBy::kSubnet, client.subnet->address, rules)) return;
    if (locate_by(LocatedBy::kResolver, client.resolver, rules)) return;
    by_ = mapped_by_;
    rules_ = model::match_default(rules);
  }

  [[nodiscard]] LocatedBy located_by() const noexcept { return by_; }
  [[nodiscard]] const model::MatchedRules& rules() const noexcept { return rules_; }
  [[nodiscard]] uint8_t scope() const noexcept { return scope_; }
  // Whether a place or a rule puts the regions in order for it.
  [[nodiscard]] bool has_order() const noexcept {
    return by_ != LocatedBy::kNothing || rules_.preferred != nullptr;
  }

  // Offers every region, the client's favourite first, until `take` returns true. A region may be
  // offered twice. The client must have an order.
  template <typename Take>
  void rank(const Neighbours& neighbours, Take take) {
    const auto offer = [&](Regions regions) { return std::ranges::any_of(regions, take); };
    if (rules_.preferred != nullptr && offer(rules_.preferred->regions)) return;
    const auto by_default = rare_ != nullptr ? rare_->default_regions() : Regions();
    if (offer(by_default)) return;
    if (!mapped_.empty()) {
      offer(mapped_);
    } else if (nearest_.empty()) {
      if (offer(neighbours[rules_.preferred->regions.front()])) return;
      // These are nobody's neighbours.
      if (rare_ != nullptr && rare_->reservation) offer(rare_->reservation->regions);
    } else if (!by_default.empty()) {
      // The coarse table of such a pool does not say which is nearest.
      offer(consult(atlas_.ranked(address_)).ranking);
    } else if (!offer(nearest_)) {
      offer(consult(atlas_.ranked(address_)).ranking.subspan(1));
    }
  }

 private:
  using Regions = std::span<const geo::RegionId>;

  bool locate_by(LocatedBy by, const IpAddress& address, const model::GeoRules& rules) noexcept {
    by_ = by;
    address_ = address;
    const geo::Area& area = consult(atlas_.nearest(address));
    nearest_ = area.ranking;
    // The map gives such a subnet an order but no place, so its resolver's rules still bind it.
    if (area.is_only_mapped && mapped_.empty()) {
      mapped_ = consult(atlas_.ranked(address)).ranking;
      mapped_by_ = by;
    }
    rules_ = model::match_rules(rules, atlas_.spec(), area);
    return !nearest_.empty() || rules_.preferred != nullptr;
  }

  const geo::Area& consult(geo::AreaMatch match) noexcept {
    if (by_ == LocatedBy::kSubnet) scope_ = std::max(scope_, match.scope);
    return *match.area;
  }

  const geo::Atlas& atlas_;
  LocatedBy by_ = LocatedBy::kNothing;
  IpAddress address_;
  Regions nearest_;
  Regions mapped_;
  LocatedBy mapped_by_ = LocatedBy::kNothing;
  const model::RareRules* rare_ = nullptr;
  model::MatchedRules rules_;
  uint8_t scope_ = 0;
};

}  // namespace gslb::steering
