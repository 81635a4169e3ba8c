#pragma once

#include <cstdint>
#include <string_view>

// These functions decide which subnet goes where. They must give the same values on every
// nameserver and in every release, so they are never to be changed.
namespace gslb {

// The SplitMix64 finaliser: every input bit affects every output bit.
constexpr uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// FNV-1a, mixed.
constexpr uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return mix(hash);
}

// Uniform in the open interval (0, 1).
constexpr double to_unit_interval(uint64_t hash) {
  return (static_cast<double>(hash >> 12) + 0.5) * 0x1p-52;
}

}  // namespace gslb
