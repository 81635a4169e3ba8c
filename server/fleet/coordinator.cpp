#include "server/fleet/coordinator.h"

#include <algorithm>

#include "base/program.h"
#include "server/store/state_keeper.h"

namespace gslb::fleet {
namespace {

// etcd's default limit is 128.
constexpr size_t kWritesPerTransaction = 100;
constexpr Duration kNamesakeRetry = 5s;
// A record holds the whole ballot, which is too dear to write and read for each of a stream of
// changes. The votes that a change brings come from probes, and do not wait for this.
constexpr Duration kSpacingForChanges = 1s;

// Every node receives every ballot, so a larger fleet sends them less often.
Duration ballot_spacing(size_t nodes) { return std::clamp<Duration>(nodes * 4ms, 50ms, 400ms); }

bool is_at_rest(const steering::RegionLoad& load) {
  return load.takes_everyone() && !load.outlier.ejected && load.outlier.bad_reports == 0;
}

}  // namespace

Coordinator::Coordinator(std::string node, const steering::Engine& engine, Time now)
    : node_(std::move(node)), engine_(engine), started_at_(now) {
  note_new_model();
  renew_roster();
}

void Coordinator::note(const steering::Actions& actions) {
  self_outdated_ |= actions.own_view_changed;
  if (actions.controlled) publish_controller(*actions.controlled);
}

void Coordinator::note_new_model() {
  subjects_.follow(engine_.model(), engine_.health(), peers_.tallies());
  has_changed_ = true;
}

void Coordinator::note_latency_map(std::optional<MapStamp> stamp) {
  self_outdated_ |= latency_map_ != stamp;
  latency_map_ = std::move(stamp);
}

void Coordinator::note_revision(store::RevisionNumber revision) {
  has_changed_ |= std::exchange(revision_, revision) != revision;
}

void Coordinator::renew_roster() {
  subjects_.renew_roster(engine_.model());
  roster_name_ = roster_name(*subjects_.roster());
  roster_is_offered_ = false;
  self_outdated_ = true;
}

void Coordinator::describe(Fingerprint configuration) {
  configuration_ = std::move(configuration);
  self_outdated_ = true;
}

void Coordinator::share(const std::string& region, probes::LoadReport pushed) {
  if (!alone_) outbox_[key_in(kReportKeys, region)] = {encode_report({node_, std::move(pushed)})};
}

bool Coordinator::claim(steering::HoldClaims holds) {
  if (holds == holds_) return false;
  holds_ = std::move(holds);
  self_outdated_ = true;
  return true;
}

void Coordinator::join(std::span<const EtcdEntry> listing, LeaseId lease, Time now) {
  std::vector<EtcdEntry> others(listing.begin(), listing.end());
  std::erase_if(others, [own = key_in(kNodeKeys, node_)](auto& entry) { return entry.key == own; });
  // An etcd that was down comes back with the votes of before, which may be far out of date. A node
  // that has only just started has nothing better to go by.
  const bool starting = !heard_at_ && now <= started_at_ + kLongestSilence;
  peers_.list(others, starting ? now : now + kProbation, now);
  if (starting) events_.emplace_back(steering::MovesLearnt{peers_.common_moves()});

  resting_.clear();
  following_.clear();
  // etcd's keys are in order, so controllers are adopted before any report moves them.
  for (const EtcdEntry& entry : listing) {
    if (const auto region = name_in(kControllerKeys, entry.key)) {
      follow_controller(*region, entry, true, now);
    }
    if (const auto region = name_in(kReportKeys, entry.key)) {
      follow_report(*region, entry, true, now);
    }
  }
  std::erase_if(outbox_, [](const auto& write) { return !write.first.starts_with(kReportKeys); });
  lease_ = lease;
  alone_ = false;
  roster_is_offered_ = false;
  heard_at_ = publish_from_ = joined_at_ = now;
  self_outdated_ = true;
}

void Coordinator::follow(std::span<const EtcdEntry> changes, Time now) {
  // A node's record precedes its roster in a transaction, and without that it would lose its votes.
  std::map<std::string_view, const EtcdEntry*> latest_records;
  for (const EtcdEntry& entry : changes) {
    if (name_in(kNodeKeys, entry.key) == node_) {
      follow_own_key(entry, now);
    } else if (entry.key.starts_with(kNodeKeys)) {
      latest_records[entry.key] = &entry;
    } else if (const auto controlled = name_in(kControllerKeys, entry.key)) {
      follow_controller(*controlled, entry, false, now);
    } else if (const auto reporting = name_in(kReportKeys, entry.key)) {
      follow_report(*reporting, entry, false, now);
    } else {
      peers_.apply(entry, now);
      if (name_in(kRosterKeys, entry.key) == roster_name_ && !peers_.has_roster(roster_name_)) {
        roster_is_offered_ = false;
        self_outdated_ = true;
      }
    }
  }
  for (const auto& [key, record] : latest_records) peers_.apply(*record, now);
}

void Coordinator::follow_own_key(const EtcdEntry& entry, Time now) {
  if (entry.lease == lease_) return;
  self_outdated_ = true;
  if (!entry.value) return;
  // Taking the key back at once would have the two write as fast as etcd can.
  namesake_seen_at_ = now;
  publish_from_ = now + kNamesakeRetry;
}

// When several nodes write at once, all go by the last. Its author has followed the others by the
// time that its own write comes back, and takes over again.
void Coordinator::follow_controller(const std::string& region, const EtcdEntry& entry, bool listed,
                                    Time now) {
  resting_.erase(region);
  Result<ControllerRecord> record = decode_controller(region, entry.value.value_or(""));
  controller_records_[region] = record ? *entry.value : "";
  if (!record) return;
  if (is_at_rest(record->load)) resting_.insert(region);

  using enum steering::ControllerSource;
  steering::ControllerSource source = kOtherNode;
  if (listed) {
    const bool forgotten = now > record->load.heard_at + store::StateKeeper::kMemoryLifetime;
    if (forgotten && !peers_.any_live()) return;
    source = kRecord;
  } else if (record->author == node_) {
    if (following_.erase(region) == 0) return;
    source = kThisNode;
  }
  if (source != kThisNode) following_.insert(region);
  events_.emplace_back(steering::ControllerShared{region, std::move(record->load), source});
}

void Coordinator::follow_report(const std::string& region, const EtcdEntry& entry, bool listed,
                                Time now) {
  const auto id = engine_.model().find_region(region);
  Result<ReportRecord> record = decode_report(entry.value.value_or(""));
  if (!id || !record) return;
  const std::optional<probes::FeedSettings>& feed = engine_.model().regions[*id].load;
  if (!feed || !feed->url.empty()) return;
  const bool is_news =
      listed ? now < record->report.observed_at + 2 * feed->interval : record->receiver != node_;
  if (is_news) events_.emplace_back(steering::FeedRead{region, std::move(record->report)});
}

void Coordinator::publish_controller(geo::RegionId id) {
  const std::string& region = engine_.model().regions[id].name;
  const steering::RegionLoad& load = engine_.loads()[id];
  following_.erase(region);
  if (alone_ || (is_at_rest(load) && resting_.contains(region))) return;
  resting_.erase(region);
  outbox_[key_in(kControllerKeys, region)] = {
      encode_controller(region, {node_, load}, controller_records_[region])};
}

void Coordinator::publish_self(Time now) {
  for (const std::string& name : peers_.unused_rosters()) {
    if (name != roster_name_) outbox_[key_in(kRosterKeys, name)] = {};
  }
  if (!std::exchange(roster_is_offered_, true)) {
    const std::string key = key_in(kRosterKeys, roster_name_);
    outbox_.erase(key);
    if (!peers_.has_roster(roster_name_)) outbox_[key] = {encode_roster(*subjects_.roster())};
  }

  const NodeRecord record{
      std::string(version()),  configuration_, roster_name_, subjects_.own_votes(engine_.health()),
      engine_.loads().moves(), holds_,         revision_,    latency_map_};
  outbox_[key_in(kNodeKeys, node_)] = {encode_node(record), true};
  self_outdated_ = has_changed_ = false;
  published_at_ = now;
  publish_from_ = now + ballot_spacing(peers_.count());
}

steering::VotesChanged Coordinator::take_new_tallies() {
  for (const Subject subject : peers_.take_changes()) subjects_.recount(subject, peers_.tallies());
  steering::VotesChanged changed;
  for (const steering::TargetId target : subjects_.take_changes()) {
    const steering::Tally tally = subjects_.tally(target);
    if (tally != engine_.health().targets[target].others)
      changed.tallies.emplace_back(target, tally);
  }
  return changed;
}

std::vector<steering::Event> Coordinator::advance(Time now) {
  if (!alone_ && now >= *heard_at_ + kLongestSilence) {
    alone_ = true;
    outbox_.clear();
    peers_.discard_votes();
  }
  peers_.advance(now);
  if (now >= roster_due()) {
    renew_roster();
    roster_renewed_at_ = now;
  }
  if (!alone_ && now >= self_due()) publish_self(now);

  // First, since a controller ignores the reports of a region that is not known to be up.
  if (steering::VotesChanged changed = take_new_tallies(); !changed.tallies.empty()) {
    events_.insert(events_.begin(), std::move(changed));
  }
  return std::exchange(events_, {});
}

// A roster is written whole, and under a stream of changes each node has another, which all the
// rest must read. The spacing keeps that to a few hundredths of a core. Targets that are new can
// wait for their votes longer than those that may only have been renamed.
Time Coordinator::roster_due() const {
  if (!subjects_.roster_is_outdated()) return kNever;
  const Duration spacing = subjects_.roster()->size() * (peers_.count() + 1) * 30us;
  return roster_renewed_at_ + std::min<Duration>(spacing, subjects_.roster_has_gaps() ? 1s : 10s);
}

Time Coordinator::self_due() const {
  if (self_outdated_) return publish_from_;
  return has_changed_ ? std::max(publish_from_, published_at_ + kSpacingForChanges) : kNever;
}

Time Coordinator::next_deadline() const {
  if (alone_) return roster_due();
  return std::min({roster_due(), *heard_at_ + kLongestSilence, peers_.next_deadline(), self_due()});
}

EtcdWrites Coordinator::take_writes() {
  EtcdWrites writes;
  // Votes go first, and never ahead of their roster.
  for (const std::string& key : {key_in(kNodeKeys, node_), key_in(kRosterKeys, roster_name_)}) {
    writes.insert(outbox_.extract(key));
  }
  while (!outbox_.empty() && writes.size() < kWritesPerTransaction) {
    writes.insert(outbox_.extract(outbox_.begin()));
  }
  return writes;
}

steering::HoldVotes Coordinator::hold_votes() const {
  steering::HoldVotes votes = peers_.hold_votes(configuration_);
  if (!alone_) votes.together_since = joined_at_;
  votes.all_alike &= !alone_;
  return votes;
}

View Coordinator::view(Time now) const {
  View view{
      .node = node_, .alone = alone_, .heard_at = heard_at_, .nodes = peers_.view(configuration_)};
  view.subjects = std::make_shared<const SubjectIndex>(subjects_.index());
  view.nodes.push_back({.name = node_,
                        .release = std::string(version()),
                        .ballot = {subjects_.roster(), subjects_.own_votes(engine_.health())},
                        .revision = revision_,
                        .latency_map = latency_map_});
  std::ranges::sort(view.nodes, {}, &NodeView::name);
  if (namesake_seen_at_ && now < *namesake_seen_at_ + 3 * kNamesakeRetry) {
    view.problems.push_back(fmt::format(
        "another running node is also named {}, so the two have one vote; rename one", node_));
  }
  return view;
}

}  // namespace gslb::fleet
