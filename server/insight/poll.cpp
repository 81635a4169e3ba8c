#include "server/insight/poll.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <tuple>
#include <utility>

#include "server/steering/trace.h"

namespace gslb::insight {
namespace {

// A smaller share of a clientele is made of the clients that nothing locates.
constexpr double kLeastShare = 1e-4;
// With fewer sample clients than this, weights say more than the sample does.
constexpr size_t kTellingSample = 256;

// Regions in order of preference, each once.
class Options {
 public:
  explicit Options(size_t regions) : listed_(regions) {}

  void add(geo::RegionId region) {
    if (listed_[region]) return;
    listed_[region] = true;
    order_.push_back(region);
  }
  std::vector<geo::RegionId> take() && { return std::move(order_); }

 private:
  std::vector<bool> listed_;
  std::vector<geo::RegionId> order_;
};

class Poll {
 public:
  explicit Poll(const PollQuestion& question)
      : asked_(question),
        pool_(*question.service.pool),
        was_(question.before.routes[question.service.id]->pool(question.family)),
        will_be_(question.after.routes[question.service.id]->pool(question.family)),
        leaves_(was_.leaves()),
        // Multiples of the golden ratio fall evenly, however many are taken.
        phase_(std::fmod(static_cast<double>(question.round) * std::numbers::phi, 1)),
        group_of_(pool_.endpoints.size()) {}

  std::vector<Clientele> run() && {
    form_groups();
    sample();
    const auto changes = [](const Group& group) { return group.changes(); };
    const size_t changing = std::max<size_t>(std::ranges::count_if(groups_, changes), 1);
    const size_t most_flows = std::max<size_t>(asked_.effort / 4 / leaves_.size() / changing, 1);

    std::vector<Clientele> found;
    for (Group& group : groups_) {
      if (!group.was->standing.healthy()) continue;
      const bool presumed = group.was->standing == was_.best && is_poorly_sampled(group);
      if (!presumed && group.clients == 0) continue;
      found.push_back({group.was->region, std::move(group.endpoints),
                       presumed ? presume(group, most_flows) : follow(group, most_flows)});
    }
    return found;
  }

 private:
  struct Group {
    const steering::Candidate* was;  // The first of its endpoints.
    const steering::Candidate* will_be;
    double kept;  // The share of its clients that the drains leave it.
    std::vector<model::EndpointId> endpoints;
    size_t clients = 0;
    double weight = 0;
    std::vector<const SampleClient*> leavers;

    [[nodiscard]] bool changes() const { return kept < 1 || !leavers.empty(); }
  };

  // Drains do not alter the order of the candidates.
  void form_groups() {
    std::map<std::tuple<geo::RegionId, steering::Standing, steering::Standing, double, double,
                        model::EndpointId>,
             size_t>
        known;
    const steering::Leaves leaves_after = will_be_.leaves();
    for (size_t index = 0; index < leaves_.size(); ++index) {
      const steering::Candidate& was = leaves_[index];
      const steering::Candidate& will_be = leaves_after[index];
      const model::EndpointId id = was.answer.endpoint;
      const double had = was.undrained_share(asked_.before.now);
      const double has = will_be.standing.drained ? 0 : will_be.undrained_share(asked_.after.now);
      // An endpoint's place in a list or a tree sets it apart from the rest of its region.
      const model::EndpointId place = goes_by_sample_alone() ? id : 0;
      const auto [entry, is_new] = known.try_emplace(
          {was.region, was.standing, will_be.standing, had, has, place}, groups_.size());
      if (is_new) groups_.push_back({&was, &will_be, had > 0 ? has / had : 1});
      group_of_[id] = entry->second;
      groups_[entry->second].endpoints.push_back(id);
    }
  }

  [[nodiscard]] bool goes_by_sample_alone() const {
    return pool_.policy == model::Policy::kFailover || !pool_.nested.empty() || was_.has_caps;
  }

  [[nodiscard]] size_t affordable_clients() const {
    constexpr size_t kLocating = 8;
    constexpr size_t kFewest = 16;
    const bool by_place = model::ranks_regions(pool_.policy);
    const size_t regions = by_place ? pool_.regions.size() : 1;
    const size_t weighed = leaves_.size() / (pool_.geo.any_strict() ? 1 : regions);
    return std::max({asked_.effort / 2 / (kLocating + weighed), 2 * regions, kFewest});
  }

  void sample() {
    const size_t size = asked_.audience.size();
    const size_t count = std::min(affordable_clients(), size);
    const auto offset = static_cast<size_t>(phase_ * static_cast<double>(size));
    for (size_t turn = 0; turn < count; ++turn) {
      const SampleClient& one = asked_.audience[(turn * size + offset) / count];
      const steering::SteeredAnswer* was = decide(asked_.before, one);
      if (was == nullptr || was->endpoint == steering::SteeredAnswer::kFallback) continue;
      Group& group = groups_[group_of_[was->endpoint]];
      ++group.clients;
      group.weight += one.weight;
      const steering::SteeredAnswer* will_be = decide(asked_.after, one);
      if (will_be == nullptr || will_be->endpoint != was->endpoint ||
          group.will_be->standing.drained) {
        group.leavers.push_back(&one);
      }
    }
  }

  [[nodiscard]] const steering::SteeredAnswer* decide(const steering::Table& table,
                                                      const SampleClient& one) const {
    return table.decide(asked_.atlas, asked_.service.id, asked_.family, one.client).answer;
  }

  [[nodiscard]] bool is_poorly_sampled(const Group& group) const {
    if (goes_by_sample_alone()) return false;
    const bool goes_by_weight = pool_.policy == model::Policy::kWeighted && !pool_.geo.any_strict();
    return group.clients < (goes_by_weight ? kTellingSample : 1);
  }

  // Where there are too many leavers, the weightiest of each run speaks for the run.
  [[nodiscard]] Flows follow(const Group& group, size_t most_flows) const {
    const size_t run_length = 1 + group.leavers.size() / (most_flows + 1);
    Flows leaving;
    for (std::span rest = group.leavers; !rest.empty();) {
      const auto run = rest.first(std::min(run_length, rest.size()));
      rest = rest.subspan(run.size());
      double weight = 0;
      for (const SampleClient* one : run) weight += one->weight;
      leaving[options_of(**std::ranges::max_element(run, {}, &SampleClient::weight))] +=
          weight / group.weight;
    }
    const double least = kLeastShare / static_cast<double>(std::max<size_t>(leaving.size(), 1));
    std::erase_if(leaving, [&](const auto& flow) {
      return flow.second < (flow.first.empty() ? kLeastShare : least);
    });
    return leaving;
  }

  // The chosen region, and then those to which shedding could pass the client on.
  [[nodiscard]] std::vector<geo::RegionId> options_of(const SampleClient& one) const {
    const steering::Trace trace =
        asked_.after.explain(asked_.atlas, asked_.service.id, asked_.family, one.client);
    const auto chosen = std::ranges::find(
        trace.steps, trace.decision.answer,
        [](const steering::Trace::Step& step) { return &step.candidate->answer; });
    if (chosen == trace.steps.end() || !chosen->candidate->standing.healthy()) return {};
    Options options(asked_.after.regions.size());
    options.add(chosen->candidate->region);
    for (const auto& [candidate, obstacle] : trace.steps) {
      const bool passing =
          obstacle == steering::Obstacle::kLoad || obstacle == steering::Obstacle::kSlowStart;
      if (obstacle == steering::Obstacle::kNone || passing) options.add(candidate->region);
    }
    return std::move(options).take();
  }

  [[nodiscard]] Flows presume(const Group& group, size_t most_flows) const {
    if (group.kept >= 1) return {};
    Flows leaving =
        model::ranks_regions(pool_.policy) ? to_neighbours(group) : by_weight(group, most_flows);
    // A partial drain moves nobody who has nowhere else to go.
    if (group.kept > 0) leaving.erase(std::vector<geo::RegionId>());
    for (auto& [options, share] : leaving) share *= 1 - group.kept;
    return leaving;
  }

  // One roll of the dice holds for a whole region, so those that are drained as far refuse too.
  [[nodiscard]] bool takes_from(const Group& group, const steering::Candidate& other) const {
    const Time now = asked_.after.now;
    if (other.region != group.was->region && pool_.geo.reserves(other.region)) return false;
    return other.standing.healthy() &&
           (other.region != group.was->region || group.will_be->standing.drained ||
            other.undrained_share(now) > group.will_be->undrained_share(now));
  }

  // Its clients are taken to be in its region.
  [[nodiscard]] Flows to_neighbours(const Group& group) const {
    const auto takes = [&](const steering::Candidate& other) { return takes_from(group, other); };
    std::vector<geo::RegionId> options;
    for (const geo::RegionId region : (*asked_.after.neighbours)[group.was->region]) {
      if (std::ranges::any_of(will_be_.in_region(region), takes)) options.push_back(region);
    }
    return {{std::move(options), 1}};
  }

  // Where there are too many regions, some at even steps of weight stand for all.
  [[nodiscard]] Flows by_weight(const Group& group, size_t most_flows) const {
    std::optional<steering::Standing> best;
    for (const steering::Candidate& other : will_be_.candidates) {
      if (takes_from(group, other)) best = std::min(other.standing, best.value_or(other.standing));
    }
    if (!best) return {{{}, 1}};

    std::vector<geo::RegionId> takers;
    std::vector<double> weights(asked_.after.regions.size());
    double total = 0;
    for (const steering::Candidate& other : will_be_.candidates) {
      if (other.standing != *best || !takes_from(group, other)) continue;
      const double weight = other.weight * other.undrained_share(asked_.after.now);
      if (weights[other.region] == 0) takers.push_back(other.region);
      weights[other.region] += weight;
      total += weight;
    }
    const auto steps = static_cast<double>(most_flows);
    Flows leaving;
    double reached = phase_;
    for (size_t index = 0; index < takers.size(); ++index) {
      double share = weights[takers[index]] / total;
      if (takers.size() > most_flows) {
        const double from = std::exchange(reached, reached + share * steps);
        share = (std::floor(reached) - std::floor(from)) / steps;
      }
      if (share <= 0) continue;
      std::vector<geo::RegionId> options = takers;
      const auto first = options.begin() + static_cast<ptrdiff_t>(index);
      std::rotate(options.begin(), first, first + 1);
      leaving[std::move(options)] = share;
    }
    return leaving;
  }

  const PollQuestion& asked_;
  const model::Pool& pool_;
  const steering::FamilyPool& was_;
  const steering::FamilyPool& will_be_;
  steering::Leaves leaves_;  // As they were.
  double phase_;
  std::vector<Group> groups_;
  std::vector<size_t> group_of_;  // By EndpointId.
};

}  // namespace

std::vector<Clientele> poll_clients(const PollQuestion& question) { return Poll(question).run(); }

}  // namespace gslb::insight
