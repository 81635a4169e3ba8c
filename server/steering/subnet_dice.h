#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/hash.h"
#include "server/steering/table.h"

namespace gslb::steering {

// Every choice that steering makes by chance. The outcomes are a fixed function of the client's
// /24 or /48, so each nameserver, restart and release sends a subnet the same way, unless the pool
// asks for a new draw with each query.
class SubnetDice {
 public:
  SubnetDice(const Client& client, Drawing drawing) noexcept
      : address_(client.address()),
        fresh_(drawing != Drawing::kBySubnet ? mix(client.nonce + 1ULL) | 1 : 0),
        narrows_(drawing != Drawing::kAfresh) {}

  // True for `share` of all subnets. Those that pass at one share pass at any greater one.
  bool falls_within(double share, uint64_t salt) noexcept {
    if (share >= 1 || share <= 0) return share >= 1;
    used_ = true;
    return roll(salt) < share;
  }

  // Picks in proportion to `weight_of`; null when every weight is zero. By rendezvous hashing, so
  // that changing one weight moves subnets only to or from that candidate.
  template <typename WeightOf>
  const Candidate* draw(std::span<const Candidate> candidates, WeightOf weight_of) noexcept {
    const Candidate* winner = nullptr;
    double winner_weight = 0;
    double winner_log = 0;  // Zero until it has had a rival, to spare a lone one the logarithm.
    for (const Candidate& rival : candidates) {
      const double weight = weight_of(rival);
      if (weight <= 0) continue;
      if (winner != nullptr) {
        used_ = true;
        if (winner_log == 0) winner_log = std::log(roll(winner->salt));
        const double rival_log = std::log(roll(rival.salt));
        if (rival_log / weight <= winner_log / winner_weight) continue;
        winner_log = rival_log;
      }
      winner = &rival;
      winner_weight = weight;
    }
    return winner;
  }

  // Has the scope be as if the hash had taken part.
  void narrow() noexcept { narrowed_ = true; }

  // Whether the subnet's hash has taken part.
  [[nodiscard]] bool used() const noexcept { return used_ && fresh_ == 0; }

  // A wider scope would let a resolver cache one subnet's luck for a whole block.
  [[nodiscard]] uint8_t scope() const noexcept {
    return (used_ && narrows_) || narrowed_ ? subnet_length() : 0;
  }

 private:
  [[nodiscard]] uint8_t subnet_length() const noexcept { return address_.is_v4() ? 24 : 48; }

  [[nodiscard]] double roll(uint64_t salt) const noexcept {
    const uint64_t subnet = address_.high() >> (64 - subnet_length()) << 8 | subnet_length();
    return to_unit_interval(mix(mix(subnet) ^ salt ^ fresh_));
  }

  const IpAddress& address_;
  uint64_t fresh_;
  bool narrows_;  // Whether a draw does.
  bool used_ = false;
  bool narrowed_ = false;
};

}  // namespace gslb::steering
