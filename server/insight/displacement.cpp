#include "server/insight/displacement.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "server/insight/drain_check.h"
#include "server/insight/flows.h"

namespace gslb::insight {
namespace {

// Differences below this are rounding, or the sample's unlocated clients.
constexpr double kNegligible = 1e-4;

std::optional<double> reported_utilization(const steering::RegionLoad& load) {
  return load.report && !load.stale ? std::optional(load.report->utilization) : std::nullopt;
}

// The feeds do not yet show what the other drains will move.
std::vector<steering::Drain> drains_already_felt(const ServerState& state) {
  std::vector<steering::Drain> felt;
  Departures departures(*state.model);
  for (const steering::Drain& drain : state.drains) {
    const auto region = state.model->find_region(drain.region);
    if (!region || drain.expired(state.now)) continue;
    const auto& feed = state.model->regions[*region].load;
    const Time felt_at = departures.clients_gone_at(drain) + (feed ? feed->interval : 0s);
    if (state.now >= felt_at) felt.push_back(drain);
  }
  return felt;
}

// Loads are in the units of the regions' capacities.
class LoadForecast {
 public:
  LoadForecast(const ServerState& state, const std::vector<Flows>& leaving)
      : regions_(state.model->regions), kept_(regions_.size()) {
    for (size_t id = 0; id < regions_.size(); ++id) {
      reported_.push_back(reported_utilization(state.loads[id]));
      // Without a report the amount is unknown, but its direction is still of interest.
      const double load = regions_[id].capacity * std::max(reported_[id].value_or(1), kNegligible);
      kept_[id] = load;
      double leaves = 0;
      for (const auto& [options, share] : leaving[id]) leaves += share;
      for (const auto& [options, share] : leaving[id]) {
        if ((options.empty() ? share : leaves) < kNegligible) continue;
        moving_[options] += load * share;
        kept_[id] -= load * share;
        if (!reported_[id]) unmeasured_sources_.insert(id);
      }
    }
  }

  [[nodiscard]] Displacement balance() const {
    Displacement result{.moves = !moving_.empty(), .strands = moving_.contains({})};
    double total = 0;
    std::vector<double> at_first = kept_;
    for (const auto& [options, load] : moving_) {
      total += load;
      if (!options.empty()) at_first[options.front()] += load;
    }
    const std::vector<double> settled = settle();
    for (size_t id = 0; id < regions_.size(); ++id) {
      RegionOutlook& outlook = result.regions.emplace_back(RegionOutlook{
          .share = total > 0 ? (at_first[id] - kept_[id]) / total : 0,
          .utilization = reported_[id],
          .gains = std::max(at_first[id], settled[id]) > kept_[id],
      });
      if (unmeasured_sources_.contains(id) || (outlook.gains && !reported_[id])) {
        result.unmeasured.push_back(regions_[id].name);
      }
      if (!reported_[id] || !unmeasured_sources_.empty()) continue;
      outlook.at_first = std::max(at_first[id], 0.0) / regions_[id].capacity;
      outlook.settled = std::max(settled[id], 0.0) / regions_[id].capacity;
    }
    result.headroom = judge(result);
    return result;
  }

 private:
  // Traffic with the fewest regions to choose from is placed first.
  [[nodiscard]] std::vector<double> settle() const {
    std::map<std::pair<size_t, std::vector<geo::RegionId>>, Flows> groups;
    for (const auto& [options, load] : moving_) {
      if (options.empty()) continue;
      std::vector<geo::RegionId> choices = options;
      std::ranges::stable_sort(choices);
      groups[{options.size(), std::move(choices)}][options] = load;
    }
    std::vector<double> loads = kept_;
    for (const auto& [choices, flows] : groups) pour(flows, lowest_level(flows, loads), loads);
    return loads;
  }

  // When there is no room within the targets they float up together, as the controller's do.
  [[nodiscard]] double lowest_level(const Flows& flows, const std::vector<double>& loads) const {
    const auto fits = [&](double level) {
      std::vector<double> trial = loads;
      return pour(flows, level, trial);
    };
    if (fits(0)) return 0;
    double low = 0;
    double high = 1;
    for (int doublings = 0; doublings < 64 && !fits(high); ++doublings) high *= 2;
    for (int halvings = 0; halvings < 24; ++halvings) {
      const double middle = (low + high) / 2;
      (fits(middle) ? high : low) = middle;
    }
    return high;
  }

  // Fills each flow's regions in turn, to their targets or to `level`, while all fits.
  bool pour(const Flows& flows, double level, std::vector<double>& loads) const {
    for (const auto& [options, load] : flows) {
      double rest = load;
      for (const geo::RegionId id : options) {
        const model::Region& region = regions_[id];
        const double room = reported_[id]
                                ? std::max(region.load->target, level) * region.capacity - loads[id]
                                : rest;
        const double taken = std::clamp(room, 0.0, rest);
        loads[id] += taken;
        rest -= taken;
        if (rest <= 0) break;
      }
      if (rest > 0) return false;
    }
    return true;
  }

  [[nodiscard]] Headroom judge(const Displacement& result) const {
    Headroom headroom = result.strands ? Headroom::kShort : Headroom::kEnough;
    for (size_t id = 0; id < regions_.size(); ++id) {
      const RegionOutlook& outlook = result.regions[id];
      if (!outlook.gains || !outlook.settled) continue;
      if (*outlook.settled > 1 + kNegligible) return Headroom::kShort;
      if (*outlook.settled > regions_[id].load->target + kNegligible) {
        headroom = std::max(headroom, Headroom::kTight);
      }
    }
    return headroom == Headroom::kShort || result.unmeasured.empty() ? headroom
                                                                     : Headroom::kUnknown;
  }

  const std::vector<model::Region>& regions_;
  // By RegionId.
  std::vector<std::optional<double>> reported_;
  std::vector<double> kept_;

  Flows moving_;
  std::set<size_t> unmeasured_sources_;
};

// As in "eu-west-1 at 112%, us-east-1 at 112%".
std::string list_gainers(const model::Model& model, const Displacement& displacement) {
  constexpr size_t kMostNamed = 8;
  std::vector<size_t> gainers;
  for (size_t id = 0; id < model.regions.size(); ++id) {
    if (displacement.regions[id].gains && displacement.regions[id].settled) gainers.push_back(id);
  }
  const auto settled = [&](size_t id) { return *displacement.regions[id].settled; };
  const size_t rest = gainers.size() - std::min(gainers.size(), kMostNamed);
  if (rest > 0) std::ranges::stable_sort(gainers, std::greater(), settled);
  std::vector<std::string> named;
  for (const size_t id : std::span(gainers).first(gainers.size() - rest)) {
    named.push_back(fmt::format("{} at {:.0f}%", model.regions[id].name, settled(id) * 100));
  }
  return join(named, ", ") + (rest > 0 ? fmt::format(" and {} more, none fuller", rest) : "");
}

}  // namespace

Displacement displace(const ServerState& state, const std::vector<steering::Drain>& drains) {
  return LoadForecast(state, trace_flows(state, drains_already_felt(state), drains)).balance();
}

std::string describe_headroom(const model::Model& model, const Displacement& displacement) {
  if (!displacement.moves) return "no traffic would move between regions";
  if (displacement.strands) return "some traffic would have no healthy endpoint to go to";
  const std::string gainers = list_gainers(model, displacement);
  switch (displacement.headroom) {
    case Headroom::kEnough:
      return "the other regions have the headroom: it would leave " + gainers;
    case Headroom::kTight:
      return "headroom is tight, with load over target: it would leave " + gainers;
    case Headroom::kShort:
      return "the other regions lack the headroom: it would leave " + gainers;
    case Headroom::kUnknown:
      break;
  }
  return "headroom is unknown: there is no current load report from " +
         join(displacement.unmeasured, ", ");
}

}  // namespace gslb::insight
