#pragma once

#include <string>
#include <vector>

#include "tools/bench/generator.h"
#include "tools/bench/parts.h"

namespace gslb::bench {

struct Contender {
  const Server* server;
  Generator generator;
  // By round.
  std::vector<double> cpu_us;
  std::vector<double> per_second;
  std::vector<double> p50_us;
  std::vector<double> p99_us;
  Score total;
};

using Contenders = std::vector<Contender>;

// A shared machine's speed drifts. Short rounds in shuffled order put each drift on all alike.
void run_rounds(const Effort& effort, Contenders& contenders,
                void (*turn)(const Effort&, Contender&));

// Keeps the server busy, and notes its CPU time for each correct answer.
void cost_turn(const Effort& effort, Contender& contender);

// The median of the rounds' own ratios, with their quartiles.
std::string paired_ratio(const std::vector<double>& above, const std::vector<double>& below);

}  // namespace gslb::bench
