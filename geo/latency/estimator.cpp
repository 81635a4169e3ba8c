#include "geo/latency/estimator.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "geo/distance_ranking.h"
#include "geo/latency/small_select.h"

namespace gslb::geo {
namespace {

// By RegionId. NaN where there is no value.
using ByRegion = std::vector<float>;

constexpr float kNoValue = std::numeric_limits<float>::quiet_NaN();
// Stands in where there is no distance. It is taken out again, and only sets the size of a margin.
constexpr float kFlatPriorMs = 100;

float lower_median(std::vector<float>& values) {
  const auto rank = static_cast<int32_t>((values.size() - 1) / 2);
  if (values.size() <= kFewValues) {
    std::array<float, kFewValues> few{};
    few.fill(std::numeric_limits<float>::infinity());
    std::ranges::copy(values, few.begin());
    return value_at_rank(few, rank);
  }
  const auto middle = values.begin() + rank;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// Takes out what all regions share, such as the delay of Wi-Fi. One region alone says nothing.
bool centre(ByRegion& values) {
  std::vector<float> known;
  known.reserve(values.size());
  for (const float value : values) {
    if (!std::isnan(value)) known.push_back(value);
  }
  const float middle = known.size() >= 2 ? lower_median(known) : kNoValue;
  for (float& value : values) value -= middle;
  return known.size() >= 2;
}

// What some voters say of each region.
struct Verdict {
  ByRegion votes;  // Milliseconds over the prior, less those that all regions share.
  Evidence evidence;
};

// Each voter counts once, whatever its traffic.
class Ballot {
 public:
  explicit Ballot(size_t regions) : votes_(regions), medians_(regions) {}

  void cast(const Verdict& voter) {
    for (const Measurement& measured : voter.evidence.measurements) {
      if (std::isnan(voter.votes[measured.region])) continue;
      votes_[measured.region].push_back(voter.votes[measured.region]);
      medians_[measured.region].push_back(measured.median_ms);
      newest_ = std::max(newest_, voter.evidence.newest);
    }
  }

  // It is then empty again.
  Verdict count(MapLevel level) {
    Verdict verdict{ByRegion(votes_.size(), kNoValue),
                    {.level = level, .newest = std::exchange(newest_, {})}};
    for (size_t id = 0; id < votes_.size(); ++id) {
      if (votes_[id].empty()) continue;
      verdict.votes[id] = lower_median(votes_[id]);
      verdict.evidence.measurements.push_back(
          {static_cast<MapRegion>(id),
           static_cast<uint16_t>(std::min<size_t>(votes_[id].size(), UINT16_MAX)),
           lower_median(medians_[id])});
      votes_[id].clear();
      medians_[id].clear();
    }
    return verdict;
  }

 private:
  std::vector<std::vector<float>> votes_;
  std::vector<std::vector<float>> medians_;
  std::optional<Time> newest_;
};

// What the levels so far add to the prior.
struct Correction {
  // One level further down.
  [[nodiscard]] Correction refined_by(const Verdict& verdict) const {
    ByRegion differences(ms.size(), kNoValue);
    for (const Measurement& measured : verdict.evidence.measurements) {
      const MapRegion id = measured.region;
      if (measured.count >= kQuorum) differences[id] = verdict.votes[id] - added_to(id);
    }
    Correction refined{ms, centre(differences)};
    for (size_t id = 0; id < ms.size(); ++id) {
      if (!std::isnan(differences[id])) refined.ms[id] = added_to(id) + differences[id];
    }
    return refined;
  }

  [[nodiscard]] float added_to(size_t region) const {
    return std::isnan(ms[region]) ? 0 : ms[region];
  }

  ByRegion ms;
  bool is_own = false;  // The last level had a part in it.
};

// What distance says of some clients.
struct Prior {
  ByRegion ms;
  RegionOrder order;  // Empty if they are not located.
};

struct Voter {
  [[nodiscard]] Prefix block() const { return block_of(subnet); }
  [[nodiscard]] std::optional<RegionId> nearest() const {
    return prior->order.empty() ? std::nullopt : std::optional(prior->order.front());
  }

  Prefix subnet;
  Country country;
  uint32_t row;
  const Prior* prior;
};

// Calls `visit` with each run of neighbours that have the same key.
template <typename Key, typename Visit>
void for_each_run(std::span<const Voter> voters, const Key& key_of, const Visit& visit) {
  while (!voters.empty()) {
    const auto key = std::invoke(key_of, voters.front());
    const auto end = std::ranges::find_if(
        voters, [&](const Voter& other) { return std::invoke(key_of, other) != key; });
    visit(std::span(voters.begin(), end));
    voters = {end, voters.end()};
  }
}

class Estimator {
 public:
  Estimator(const SampleTable& samples, const Geography& geography,
            const std::function<void(const Estimate&)>& visit)
      : samples_(samples),
        geography_(geography),
        regions_(geography.regions),
        visit_(visit),
        by_distance_(regions_),
        of_block_(regions_.size()) {}

  void run() {
    std::vector<Voter> voters;
    voters.reserve(samples_.size());
    for (uint32_t row = 0; row < samples_.size(); ++row) {
      const Prefix subnet = samples_.subnet(row, Time()).prefix;
      const std::optional<Place> place = geography_.locate(subnet.address);
      voters.push_back({subnet, place ? place->country : Country(), row, &prior_at(place)});
    }
    std::ranges::sort(voters, {},
                      [](const Voter& one) { return std::tie(one.country, one.subnet); });
    for_each_run(voters, &Voter::country, [this](auto country) { visit_country(country); });
  }

 private:
  const Prior& prior_at(const std::optional<Place>& place) {
    const auto [known, is_new] =
        priors_.try_emplace(place ? std::optional(place->coordinates) : std::nullopt);
    Prior& prior = known->second;
    if (!is_new) return prior;
    prior.ms.assign(regions_.size(), kFlatPriorMs);
    if (!place) return prior;
    for (const RegionId id : by_distance_.rank(place->coordinates)) {
      if (regions_[id].tier != Position::Tier::kReserved) prior.order.push_back(id);
      if (regions_[id].tier != Position::Tier::kLocated) continue;
      prior.ms[id] = kPriorMsPerKm *
                     static_cast<float>(distance_km(place->coordinates, regions_[id].coordinates));
    }
    return prior;
  }

  [[nodiscard]] float bias_ms(RegionId id) const {
    return kPriorMsPerKm * static_cast<float>(regions_[id].bias_km);
  }

  // They all have the same nearest region.
  [[nodiscard]] Prior mean_prior(std::span<const Voter> voters) const {
    Prior mean = *voters.front().prior;
    const auto is_as_first = [&](const Voter& one) { return one.prior == voters.front().prior; };
    if (mean.order.empty() || std::ranges::all_of(voters, is_as_first)) return mean;
    for (size_t id = 0; id < regions_.size(); ++id) {
      double sum = 0;
      for (const Voter& voter : voters) sum += voter.prior->ms[id];
      mean.ms[id] = static_cast<float>(sum / static_cast<double>(voters.size()));
    }
    std::ranges::stable_sort(std::span(mean.order).subspan(1), {}, [&](RegionId id) {
      return std::pair(regions_[id].tier, mean.ms[id] - bias_ms(id));
    });
    return mean;
  }

  [[nodiscard]] Verdict verdict_of(const Voter& voter) const {
    Verdict verdict{ByRegion(regions_.size(), kNoValue),
                    evidence_of(samples_.subnet(voter.row, Time()))};
    for (const Measurement& measured : verdict.evidence.measurements) {
      // Such a region may have no place, and no map can rank it.
      if (regions_[measured.region].tier == Position::Tier::kReserved) continue;
      verdict.votes[measured.region] = measured.median_ms - voter.prior->ms[measured.region];
    }
    centre(verdict.votes);
    return verdict;
  }

  // Leaves those of its subnets in `of_subnets_`.
  Verdict verdict_of_block(std::span<const Voter> block) {
    of_subnets_.clear();
    for (const Voter& voter : block) of_block_.cast(of_subnets_.emplace_back(verdict_of(voter)));
    return of_block_.count(MapLevel::kBlock);
  }

  void visit_country(std::span<const Voter> country) {
    Ballot ballot(regions_.size());
    // Clients of no known country have nothing in common.
    if (country.front().country.known()) {
      for_each_run(country, &Voter::block,
                   [&](auto block) { ballot.cast(verdict_of_block(block)); });
    }
    const Verdict verdict = ballot.count(MapLevel::kCountry);
    const Correction correction =
        Correction{ByRegion(regions_.size(), kNoValue)}.refined_by(verdict);

    // One order cannot serve both ends of a wide country, so each nearest region has its own.
    std::vector<Voter> by_nearest(country.begin(), country.end());
    std::ranges::stable_sort(by_nearest, {}, &Voter::nearest);
    for_each_run(by_nearest, &Voter::nearest, [&](std::span<const Voter> part) {
      const Voter& first = part.front();
      emit({{}, first.country, first.nearest()}, first, mean_prior(part), correction, verdict);
      for_each_run(part, &Voter::block,
                   [&](auto block) { visit_block(block, country, correction); });
    });
  }

  // The rest of the block in that country votes with `part`.
  void visit_block(std::span<const Voter> part, std::span<const Voter> country,
                   const Correction& inherited) {
    const Voter& first = part.front();
    const Prefix network = first.block();
    const auto begin = std::ranges::lower_bound(country, network, {}, &Voter::subnet);
    const auto is_inside = [&](const Voter& one) { return network.contains(one.subnet); };
    const std::span block(begin, std::find_if_not(begin, country.end(), is_inside));
    const Verdict verdict = verdict_of_block(block);
    const Correction correction = inherited.refined_by(verdict);
    emit({network, first.country, first.nearest()}, first, mean_prior(part), correction, verdict);
    for (size_t at = 0; at < block.size(); ++at) {
      const Voter& voter = block[at];
      if (voter.nearest() != first.nearest()) continue;
      const Verdict& own = of_subnets_[at];
      emit({voter.subnet}, voter, *voter.prior, correction.refined_by(own), own);
    }
  }

  void emit(const MapClients& clients, const Voter& one, const Prior& prior,
            const Correction& correction, const Verdict& verdict) {
    costs_.assign(regions_.size(), kUnknownCost);
    for (RegionId id = 0; id < static_cast<RegionId>(regions_.size()); ++id) {
      const bool has_distance =
          !prior.order.empty() && regions_[id].tier == Position::Tier::kLocated;
      if (!has_distance && std::isnan(correction.ms[id])) continue;
      costs_[id] = prior.ms[id] + correction.added_to(id) - bias_ms(id);
    }
    visit_({clients, one.subnet.address, one.country, prior.order, costs_, correction.is_own,
            verdict.evidence, one.row});
  }

  const SampleTable& samples_;
  const Geography& geography_;
  std::span<const Position> regions_;
  const std::function<void(const Estimate&)>& visit_;
  DistanceRanking by_distance_;
  std::map<std::optional<Coordinates>, Prior> priors_;
  Ballot of_block_;
  std::vector<Verdict> of_subnets_;
  ByRegion costs_;
};

}  // namespace

Evidence evidence_of(const SampleTable::Subnet& subnet) {
  Evidence evidence{.level = MapLevel::kSubnet};
  evidence.measurements.reserve(subnet.regions.size());
  uint32_t newest = 0;
  for (size_t id = 0; id < subnet.regions.size(); ++id) {
    const Observations& observed = subnet.regions[id];
    if (observed.count() == 0) continue;
    evidence.measurements.push_back({static_cast<MapRegion>(id),
                                     static_cast<uint16_t>(observed.count()),
                                     static_cast<float>(observed.median_ms())});
    newest = std::max(newest, observed.newest());
  }
  if (!evidence.measurements.empty()) evidence.newest = Time(std::chrono::seconds(newest));
  return evidence;
}

void estimate_costs(const SampleTable& samples, const Geography& geography,
                    const std::function<void(const Estimate&)>& visit) {
  Estimator(samples, geography, visit).run();
}

}  // namespace gslb::geo
