#include "server/fleet/target_subjects.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace gslb::fleet {
namespace {

using CountedTally = std::pair<steering::Tally, int>;

steering::Tally tally_in(const Tallies& tallies, Subject subject) {
  const auto found = tallies.find(subject);
  return found != tallies.end() ? found->second : steering::Tally();
}

}  // namespace

void TargetSubjects::follow(const model::Model& model, const steering::Health& health,
                            const Tallies& tallies) {
  by_target_.resize(health.targets.size());
  const std::vector<Listing> listings = naming_.follow(model, health);
  for (const Listing& listing : listings) {
    SubjectIndex::Entry& entry = index_.edit(listing.subject);
    count(entry, -1);
    entry = {listing, entry.position, tally_in(tallies, listing.subject)};
    count(entry, +1);
  }
  // Only now, so that a subject which was withdrawn and listed again keeps its place in the roster.
  for (const Listing& listing : listings) {
    const SubjectIndex::Entry* entry = index_.find(listing.subject);
    if (entry == nullptr) continue;
    const bool has_gone = entry->target == Listing::kWithdrawn;
    roster_is_outdated_ |= has_gone || entry->position == SubjectIndex::Entry::kNotInRoster;
    roster_has_gaps_ |= has_gone;
    if (has_gone) index_.erase(listing.subject);
  }
}

void TargetSubjects::recount(Subject subject, const Tallies& tallies) {
  const SubjectIndex::Entry* known = index_.find(subject);
  if (known == nullptr) return;
  const steering::Tally others = tally_in(tallies, subject);
  if (others == known->others) return;
  SubjectIndex::Entry& entry = index_.edit(subject);
  count(entry, -1);
  entry.others = others;
  count(entry, +1);
}

void TargetSubjects::count(const SubjectIndex::Entry& entry, int times) {
  if (entry.target == Listing::kWithdrawn) return;
  auto& [subjects, has_changed] = by_target_[entry.target];
  if (!std::exchange(has_changed, true)) changes_.push_back(entry.target);
  const auto same = std::ranges::find(subjects, entry.others, &CountedTally::first);
  if (same == subjects.end()) {
    subjects.emplace_back(entry.others, times);
    return;
  }
  same->second += times;
  if (same->second == 0) subjects.erase(same);
}

std::vector<steering::TargetId> TargetSubjects::take_changes() {
  for (const steering::TargetId target : changes_) by_target_[target].has_changed = false;
  return std::exchange(changes_, {});
}

steering::Tally TargetSubjects::tally(steering::TargetId target) const {
  const std::vector<CountedTally>& subjects = by_target_[target].subjects;
  const auto best = std::ranges::max_element(subjects, {}, [](const CountedTally& counted) {
    const auto& [tally, times] = counted;
    return std::tuple(tally.total(), times, tally.up, tally.wavering);
  });
  return best != subjects.end() ? best->first : steering::Tally();
}

// Region by region, so that the votes on a region that has failed form one run. Regions go by
// name, so that nodes have the same roster in whichever order they list them.
void TargetSubjects::renew_roster(const model::Model& model) {
  std::vector<uint32_t> sizes(model.regions.size());
  index_.for_each([&](const Listing& listing) { ++sizes[listing.region]; });
  std::vector<size_t> order(model.regions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t id) { return std::string_view(model.regions[id].name); });

  std::vector<uint32_t> next_positions(model.regions.size());
  uint32_t size = 0;
  for (const size_t id : order) {
    next_positions[id] = size;
    size += sizes[id];
  }
  Roster roster(size);
  index_.edit_each([&](SubjectIndex::Entry& entry) {
    entry.position = next_positions[entry.region]++;
    roster[entry.position] = entry.subject;
  });
  roster_ = std::make_shared<const Roster>(std::move(roster));
  roster_is_outdated_ = roster_has_gaps_ = false;
}

std::vector<steering::Vote> TargetSubjects::own_votes(const steering::Health& health) const {
  std::vector<steering::Vote> votes(roster_->size(), steering::Vote::kAbstain);
  index_.for_each([&](const SubjectIndex::Entry& entry) {
    if (entry.position == SubjectIndex::Entry::kNotInRoster) return;
    votes[entry.position] = health.targets[entry.target].own_vote();
  });
  return votes;
}

}  // namespace gslb::fleet
