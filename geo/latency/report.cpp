#include "geo/latency/report.h"

#include <algorithm>
#include <set>
#include <utility>

#include "geo/latency/draft.h"

namespace gslb::geo {
namespace {

// The subnets of one country or block whose first choice is not their nearest region.
class Movers {
 public:
  void add(const MapDraft& draft, size_t at, double share) {
    const MapDraft::Group& subnet = draft.groups[at];
    gain_.country = subnet.country;
    gain_.network = gain_.subnets++ == 0 ? *subnet.clients.network : block_of(gain_.network);
    gain_.share += share;
    saved_ += share * subnet.gain_over_distance;
    const std::span<const RegionId> by_distance = draft.by_distance(at);
    shares_[{by_distance.empty() ? std::nullopt : std::optional(by_distance.front()),
             draft.held(at).front()}] += share;
  }

  // It is then empty again.
  void move_into(std::vector<LatencyGain>& gains, const std::vector<std::string>& names) {
    if (gain_.subnets == 0) return;
    const auto [from, to] =
        std::ranges::max_element(shares_, {}, [](const auto& move) { return move.second; })->first;
    gain_.from = from ? names[*from] : "";
    gain_.to = names[to];
    gain_.gain_ms = gain_.share > 0 ? saved_ / gain_.share : 0;
    gains.push_back(std::move(gain_));
    *this = {};
  }

 private:
  LatencyGain gain_;
  double saved_ = 0;
  std::map<std::pair<std::optional<RegionId>, RegionId>, double> shares_;
};

void keep_greatest(std::vector<LatencyGain>& gains, size_t count) {
  std::ranges::stable_sort(gains, std::greater(), [](const LatencyGain& one) {
    return std::pair(one.share * one.gain_ms, one.share);
  });
  gains.resize(std::min(gains.size(), count));
}

class Reporter {
 public:
  Reporter(const MapDraft& draft, const SampleTable& samples, Time now)
      : draft_(draft), samples_(samples), report_{.built = now} {
    for (const std::string& name : samples.regions()) report_.regions.push_back({name});
    for (const MapDraft::Group& group : draft.groups) traffic_ += group.traffic;
  }

  LatencyReport finish() && {
    for (size_t at = 0; at < draft_.groups.size(); ++at) {
      const MapDraft::Group& group = draft_.groups[at];
      if (group.level == MapLevel::kCountry) begin_country(group);
      if (group.level == MapLevel::kBlock) begin_block(group);
      if (group.level == MapLevel::kSubnet) add_subnet(at);
    }
    end_block();
    end_country();
    for (const auto& [at, waited] : draft_.waited) report_.held += waited.front() > 0 ? 1 : 0;
    keep_greatest(report_.by_country, SIZE_MAX);
    keep_greatest(report_.networks, LatencyReport::kMaxNetworks);
    for (LatencyGain& country : report_.by_country) country.network = {};
    return std::move(report_);
  }

 private:
  void begin_country(const MapDraft::Group& group) {
    // It comes once for each of its nearest regions.
    if (std::exchange(country_, group.country) == group.country) return;
    end_country();
    is_country_measured_ = group.is_measured;
    report_.countries += group.country.known() ? 1 : 0;
    report_.measured_countries += group.is_measured ? 1 : 0;
  }

  void end_country() {
    of_country_.move_into(report_.by_country, samples_.regions());
    blocks_of_country_.clear();
  }

  void begin_block(const MapDraft::Group& group) {
    end_block();
    is_block_measured_ = group.is_measured;
    if (!blocks_of_country_.insert(*group.clients.network).second) return;
    ++report_.blocks;
    report_.measured_blocks += group.is_measured ? 1 : 0;
  }

  void end_block() {
    of_block_.move_into(report_.networks, samples_.regions());
    if (report_.networks.size() > 4 * LatencyReport::kMaxNetworks) {
      keep_greatest(report_.networks, LatencyReport::kMaxNetworks);
    }
  }

  void add_subnet(size_t at) {
    const MapDraft::Group& subnet = draft_.groups[at];
    const double share = traffic_ > 0 ? subnet.traffic / traffic_ : 0;
    ++report_.subnets;
    report_.measured_subnets += subnet.is_measured ? 1 : 0;
    if (subnet.is_measured || is_block_measured_ || is_country_measured_) {
      report_.covered_share += share;
    }
    const auto observed = samples_.subnet(subnet.row, report_.built).regions;
    for (size_t id = 0; id < observed.size(); ++id) {
      report_.regions[id].subnets += observed[id].count() > 0 ? 1 : 0;
    }

    const std::span<const RegionId> by_distance = draft_.by_distance(at);
    const std::span<const RegionId> held = draft_.held(at);
    if (first_choice_differs(draft_.served(at), held)) {
      (subnet.is_admitted ? report_.step_share : report_.waiting_share) += share;
    }
    if (!by_distance.empty()) report_.regions[by_distance.front()].share_by_distance += share;
    if (!held.empty()) report_.regions[held.front()].share_by_latency += share;
    if (!first_choice_differs(by_distance, held)) return;
    report_.moved_share += share;
    report_.mean_gain_ms += share * subnet.gain_over_distance;
    of_country_.add(draft_, at, share);
    of_block_.add(draft_, at, share);
  }

  const MapDraft& draft_;
  const SampleTable& samples_;
  LatencyReport report_;
  double traffic_ = 0;

  std::optional<Country> country_;
  std::set<Prefix> blocks_of_country_;
  bool is_country_measured_ = false;
  bool is_block_measured_ = false;
  Movers of_country_;
  Movers of_block_;
};

}  // namespace

LatencyReport report_on(const MapDraft& draft, const SampleTable& samples, Time now) {
  return Reporter(draft, samples, now).finish();
}

}  // namespace gslb::geo
