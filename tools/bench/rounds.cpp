#include "tools/bench/rounds.h"

#include <algorithm>
#include <random>

#include "tools/bench/report.h"

namespace gslb::bench {

void run_rounds(const Effort& effort, Contenders& contenders,
                void (*turn)(const Effort&, Contender&)) {
  std::vector<Contender*> order;
  for (Contender& contender : contenders) order.push_back(&contender);
  std::mt19937 random(1);
  for (int round = 0; round < effort.rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (Contender* contender : order) turn(effort, *contender);
  }
}

void cost_turn(const Effort& effort, Contender& contender) {
  const double cpu_before = contender.server->cpu_seconds();
  const Score score = contender.generator.saturate(effort.round, kInFlight);
  const double cpu = contender.server->cpu_seconds() - cpu_before;
  contender.cpu_us.push_back(cpu * 1e6 / static_cast<double>(std::max<uint64_t>(score.correct, 1)));
  contender.per_second.push_back(static_cast<double>(score.correct) / to_seconds(effort.round));
  contender.total.correct += score.correct;
  contender.total.nearest += score.nearest;
  contender.total.scope_bits += score.scope_bits;
  if (contender.server->name().starts_with("gslbd") && score.nearest != score.replies) {
    throw std::runtime_error(fmt::format("{} gave {} wrong answers among {}",
                                         contender.server->name(), score.replies - score.nearest,
                                         score.replies));
  }
}

std::string paired_ratio(const std::vector<double>& above, const std::vector<double>& below) {
  std::vector<double> ratios(above.size());
  std::ranges::transform(above, below, ratios.begin(), std::divides());
  return fmt::format("{:.2f} ({:.2f}-{:.2f})", median(ratios), percentile(ratios, 0.25),
                     percentile(ratios, 0.75));
}

}  // namespace gslb::bench
