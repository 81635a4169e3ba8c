#include "server/insight/displacement.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "server/insight/drain_check.h"
#include "server/insight/flows.h"

namespace gslb {
namespace {

// Differences below this are rounding, or the sample's unlocated clients.
constexpr double kNegligible = 1e-4;

std::optional<double> reported_utilization(const RegionLoad& load) {
  return load.report && !load.stale ? std::optional(load.report->utilization) : std::nullopt;
}

// The feeds do not yet show what the other drains will move.
std::vector<Drain> drains_already_felt(const Situation& situation) {
  std::vector<Drain> felt;
  for (const Drain& drain : situation.drains) {
    const auto region = situation.model->find_region(drain.region);
    if (!region || drain.expired(situation.now)) continue;
    const auto& feed = situation.model->regions[*region].load;
    const Time felt_at = clients_gone_at(*situation.model, drain) + (feed ? feed->interval : 0s);
    if (situation.now >= felt_at) felt.push_back(drain);
  }
  return felt;
}

// Loads are in the units of the regions' capacities.
class LoadLedger {
 public:
  LoadLedger(const Situation& situation, const std::vector<Flows>& leaving)
      : regions_(situation.model->regions), kept_(regions_.size()) {
    for (size_t id = 0; id < regions_.size(); ++id) {
      reported_.push_back(reported_utilization(situation.loads[id]));
      // Without a report the amount is unknown, but its direction is still of interest.
      const double load = regions_[id].capacity * std::max(reported_[id].value_or(1), kNegligible);
      kept_[id] = load;
      for (const auto& [options, share] : leaving[id]) {
        if (share < kNegligible) continue;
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
    std::map<std::pair<size_t, std::set<RegionId>>, Flows> groups;
    for (const auto& [options, load] : moving_) {
      if (options.empty()) continue;
      groups[{options.size(), {options.begin(), options.end()}}][options] = load;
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
    double low = 0;
    double high = 1;
    for (int doublings = 0; doublings < 64 && !fits(high); ++doublings) high *= 2;
    for (int halvings = 0; halvings < 40; ++halvings) {
      const double middle = (low + high) / 2;
      (fits(middle) ? high : low) = middle;
    }
    return high;
  }

  // Fills each flow's regions in turn, to their targets or to `level`. Returns whether all fits.
  bool pour(const Flows& flows, double level, std::vector<double>& loads) const {
    bool fits = true;
    for (const auto& [options, load] : flows) {
      double rest = load;
      for (const RegionId id : options) {
        const Region& region = regions_[id];
        const double room = reported_[id]
                                ? std::max(region.load->target, level) * region.capacity - loads[id]
                                : rest;
        const double taken = std::clamp(room, 0.0, rest);
        loads[id] += taken;
        rest -= taken;
      }
      fits &= rest <= 0;
    }
    return fits;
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

  const std::vector<Region>& regions_;
  // By RegionId.
  std::vector<std::optional<double>> reported_;
  std::vector<double> kept_;

  Flows moving_;
  std::set<size_t> unmeasured_sources_;
};

// As in "eu-west-1 at 112%, us-east-1 at 112%".
std::string list_gainers(const Model& model, const Displacement& displacement) {
  std::vector<std::string> gainers;
  for (size_t id = 0; id < model.regions.size(); ++id) {
    const RegionOutlook& outlook = displacement.regions[id];
    if (!outlook.gains || !outlook.settled) continue;
    gainers.push_back(fmt::format("{} at {:.0f}%", model.regions[id].name, *outlook.settled * 100));
  }
  return join(gainers, ", ");
}

}  // namespace

Displacement displace(const Situation& situation, const std::vector<Drain>& drains) {
  const auto before = situation.table_with(drains_already_felt(situation));
  const auto after = situation.table_with(drains);
  return LoadLedger(situation, trace_flows(situation, *before, *after)).balance();
}

std::string describe_headroom(const Model& model, const Displacement& displacement) {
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

}  // namespace gslb
