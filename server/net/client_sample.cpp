#include "server/net/client_sample.h"

#include <algorithm>

#include "server/model/limits.h"

namespace gslb::net {
namespace {

// A word has the first 48 bits of the address, one for its family, and 15 for the region.
constexpr uint64_t kSightedAddress = ~uint64_t{0xffff};
constexpr uint64_t kSightedIpv6 = 0x8000;
constexpr uint64_t kSightedNoRegion = 0x7fff;
static_assert(limit::kRegions < kSightedNoRegion);

uint64_t pack_sighting(const IpAddress& address, uint64_t region) noexcept {
  return (address.high() & kSightedAddress) | (address.is_v4() ? 0 : kSightedIpv6) | region;
}

ClientSample::Sighting unpack_sighting(uint64_t word) {
  const Family family = (word & kSightedIpv6) != 0 ? Family::kIpv6 : Family::kIpv4;
  const auto region = static_cast<geo::RegionId>(word & kSightedNoRegion);
  return {IpAddress::from_bits(family, word & kSightedAddress),
          region == kSightedNoRegion ? std::nullopt : std::optional(region)};
}

int64_t minute_of(Time time) noexcept { return time.time_since_epoch() / 1min; }

int64_t first_minute_kept(Time now) {
  return minute_of(now) + 1 - static_cast<int64_t>(ClientSample::kMinutes);
}

}  // namespace

void ClientSample::Slot::keep(const model::Model& model,
                              const query::SteeredChoice& choice) noexcept {
  const uint64_t region =
      choice.endpoint == steering::SteeredAnswer::kFallback
          ? kSightedNoRegion
          : model.services[choice.service].pool->endpoints[choice.endpoint].region;
  const steering::Client& asker = choice.client;
  client.store(pack_sighting(asker.address(), region), std::memory_order_relaxed);
  resolver.store(pack_sighting(asker.resolver, region), std::memory_order_relaxed);
}

void ClientSample::Lane::turn(Time now) noexcept {
  const int64_t minute = minute_of(now);
  turns_at = Time((minute + 1) * 1min);
  current = &reservoirs[static_cast<size_t>(minute) % kMinutes];
  current->seen.store(0, std::memory_order_relaxed);
  current->minute.store(minute, std::memory_order_release);
}

ClientSample::ClientSample(const model::Model& model, unsigned workers, Time now)
    : began_(now), lanes_(workers) {
  region_names_.reserve(model.regions.size());
  for (const model::Region& region : model.regions) region_names_.push_back(region.name);
}

bool ClientSample::fits(const model::Model& model) const {
  return std::ranges::equal(region_names_, model.regions, {}, {}, &model::Region::name);
}

std::vector<ClientSample::Drawn> ClientSample::read(Time now) const {
  std::vector<Drawn> drawn;
  for (const Lane& lane : lanes_) {
    for (const Reservoir& reservoir : lane.reservoirs) {
      if (reservoir.minute.load(std::memory_order_acquire) < first_minute_kept(now)) continue;
      const uint64_t seen = reservoir.seen.load(std::memory_order_acquire);
      const size_t kept = std::min<size_t>(seen, kPerMinute);
      for (const Slot& slot : std::span(reservoir.slots).first(kept)) {
        drawn.push_back({unpack_sighting(slot.client.load(std::memory_order_relaxed)),
                         unpack_sighting(slot.resolver.load(std::memory_order_relaxed)),
                         static_cast<double>(seen) / static_cast<double>(kept)});
      }
    }
  }
  return drawn;
}

Time ClientSample::covers_from(Time now) const {
  return std::max(began_, Time(first_minute_kept(now) * 1min));
}

}  // namespace gslb::net
