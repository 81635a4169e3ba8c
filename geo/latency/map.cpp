#include "geo/latency/map.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/hash.h"
#include "geo/address_bits.h"

namespace gslb::geo {
namespace {

// In the order of the networks, which lie within the first 64 bits, but quicker to compare.
AddressBits sort_key(const IpAddress& address, int length) {
  const auto family = static_cast<AddressBits>(address.family());
  const uint64_t leading = length == 0 ? 0 : address.high() >> (64 - length) << (64 - length);
  return ((family + 1) << 64 | leading) << 8 | static_cast<uint8_t>(length);
}

// All the entries for the longest network that holds `address`, of a length from `least` to `most`.
std::span<const MapEntry> longest_match(std::span<const MapEntry> entries, const IpAddress& address,
                                        int least, int most) {
  const auto key_of = [](const MapEntry& entry) {
    const std::optional<Prefix>& network = entry.clients.network;
    return network ? sort_key(network->address, network->length) : 0;
  };
  while (most >= least) {
    const auto end = std::ranges::upper_bound(entries, sort_key(address, most), {}, key_of);
    if (end == entries.begin()) break;
    const std::optional<Prefix>& before = std::prev(end)->clients.network;
    if (!before || before->address.family() != address.family()) break;
    if (before->length <= most && before->contains(address)) {
      auto begin = std::prev(end);
      while (begin != entries.begin() && std::prev(begin)->clients.network == before) --begin;
      return {begin, end};
    }
    // Any that holds the address comes before this one, and so holds this one too.
    most = std::min(most - 1, std::countl_zero(before->address.high() ^ address.high()));
    entries = {entries.begin(), end};
  }
  return {};
}

}  // namespace

int MapClients::strength() const {
  return (network ? 4 * (network->length + 1) : 0) + (country ? 2 : 0) + (nearest ? 1 : 0);
}

std::string_view to_string(MapLevel level) {
  return std::array{"written", "country", "block", "subnet"}.at(static_cast<size_t>(level));
}

std::vector<const MapEntry*> LatencyMap::entries_for(const IpAddress& client, Country country,
                                                     std::string_view nearest, int shortest) const {
  std::vector<const MapEntry*> found;
  const auto add_matching = [&](std::span<const MapEntry> some) {
    for (const MapEntry& entry : some) {
      const MapClients& clients = entry.clients;
      if (clients.country.value_or(country) != country) continue;
      if (!clients.nearest || regions[*clients.nearest] == nearest) found.push_back(&entry);
    }
  };
  const auto place_of = [](const MapEntry& entry) {
    return std::pair(entry.clients.network.has_value(), entry.clients.country.value_or(Country()));
  };
  const std::pair place(false, country);
  const auto first = std::ranges::lower_bound(entries, place, {}, place_of);
  const auto is_of_place = [&](const MapEntry& entry) { return place_of(entry) == place; };
  add_matching({first, std::find_if_not(first, entries.end(), is_of_place)});

  const IpAddress address = without_carrier(client);
  for (int most = std::min(address_bits(address.family()), 64);;) {
    const std::span<const MapEntry> match = longest_match(entries, address, shortest, most);
    if (match.empty()) break;
    add_matching(match);
    most = match.front().clients.network->length - 1;
  }
  std::ranges::sort(found, {}, [](const MapEntry* entry) { return entry->clients.strength(); });
  return found;
}

bool LatencyMap::steers_as(const LatencyMap& other) const {
  return regions == other.regions && lists_all_regions == other.lists_all_regions &&
         std::ranges::equal(entries, other.entries, [](const MapEntry& a, const MapEntry& b) {
           return a.clients == b.clients && a.order == b.order;
         });
}

uint64_t LatencyMap::steering_digest() const {
  uint64_t digest = lists_all_regions ? 1 : 2;
  const auto add = [&digest](uint64_t value) { digest = mix(digest + value); };
  for (const std::string& name : regions) add(stable_hash(name));
  for (const auto& [clients, order, evidence] : entries) {
    add(clients.strength());
    if (clients.network) add(clients.network->address.high() | clients.network->address.is_v4());
    if (clients.country) add(stable_hash(clients.country->to_string()));
    add(clients.nearest.value_or(0));
    add(order.size());
    for (const MapRegion region : order) add(region);
  }
  return digest;
}

}  // namespace gslb::geo
