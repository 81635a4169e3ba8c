#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gslb::latency {

// What becomes of a sample at one node.
enum class Fate : uint8_t {
  kKept,
  kSurplus,  // Good, but its subnet has one as recent for that region.
  kPassedOn,
  kUndelivered,  // The builder did not take its batch, and the sender was told so.
  kMalformed,    // This and the rest are skipped.
  kBadClient,
  kBadMs,
  kUnknownRegion,
  kNoRoom,
};

// By Fate, as the API and the metrics have them.
inline constexpr auto kFateNames =
    std::to_array<std::string_view>({"kept", "surplus", "passed_on", "undelivered", "malformed",
                                     "bad_client", "bad_ms", "unknown_region", "no_room"});
inline constexpr auto kFirstSkippedFate = static_cast<size_t>(Fate::kMalformed);

struct Tally {
  uint64_t& operator[](Fate fate) { return counts[static_cast<size_t>(fate)]; }
  uint64_t operator[](Fate fate) const { return counts[static_cast<size_t>(fate)]; }
  Tally& operator+=(const Tally& other) {
    for (size_t fate = 0; fate < counts.size(); ++fate) counts[fate] += other.counts[fate];
    return *this;
  }

  std::array<uint64_t, kFateNames.size()> counts{};
};

}  // namespace gslb::latency
