#include <gmock/gmock.h>

#include <set>

#include "base/random.h"
#include "tests/steering/fleet_rig.h"

namespace gslb::test::steering_tests {
namespace {

using fleet::Subject;
using steering::TargetId;
using steering::Vote;

// So few that a history crosses it both ways.
constexpr size_t kFewMembers = 22;

std::map<Subject, TargetId> targets_by_subject(const fleet::TargetSubjects& subjects) {
  std::map<Subject, TargetId> targets;
  subjects.index().for_each([&](const fleet::Listing& one) { targets[one.subject] = one.target; });
  return targets;
}

// Changes the model and the others' ballots at random. What has followed them step by step is held
// against what is worked out from nothing.
class SubjectHistory {
 public:
  explicit SubjectHistory(uint64_t seed) : random_(seed) {
    subjects_.follow(rig_.engine().model(), health(), box_.tallies());
  }

  void step() {
    if (random_.chance(0.6)) change_model();
    if (random_.chance(0.4)) renew_roster();
    if (random_.chance(0.7)) change_ballot();
    rig_.set(random_host(), random_.chance(0.5) ? Behaviour::kPasses : Behaviour::kRefuses);
    rig_.pass(1s);
    if (random_.chance(0.3)) return;

    for (const Subject subject : box_.take_changes()) subjects_.recount(subject, box_.tallies());
    steering::VotesChanged changed;
    for (const TargetId id : subjects_.take_changes()) {
      changed.tallies.emplace_back(id, subjects_.tally(id));
    }
    rig_.send(changed);
    compare();
  }

  int steps_by_probe = 0;
  int steps_by_member = 0;

 private:
  [[nodiscard]] const steering::Health& health() const { return rig_.engine().health(); }
  std::string random_host() { return fmt::format("127.1.0.{}", random_.below(5)); }

  model::Pool random_pool(std::string name = "") {
    model::Pool pool{.name = std::move(name), .probes = model::Probes(random_.below(3))};
    for (size_t index = 0; index < pool.probes.size(); ++index) {
      probes::ProbeRequest& request = pool.probes[index].request;
      request.host = "probe.example";
      request.path = fmt::format("/{}", index);
      if (random_.chance(0.4)) request.headers = {{"Key", std::to_string(random_.below(3))}};
    }
    for (size_t count = 1 + random_.below(4); count > 0; --count) {
      model::Endpoint& endpoint = pool.endpoints.emplace_back(
          endpoint_in(random_.below(4), fmt::format("e{}", count), {random_host()}));
      if (random_.chance(0.2)) endpoint.addresses.push_back(ip("fd00::1"));
      if (pool.probes.empty() || random_.chance(0.7)) continue;
      endpoint.probe_address =
          std::make_shared<probes::Destination>(probes::Destination{random_host(), 0});
    }
    return pool;
  }

  void change_model() {
    if (random_.chance(0.1)) std::swap(plan_.regions[0], plan_.regions[random_.below(4)]);
    if (plan_.pools.empty() || random_.chance(0.2)) plan_.pools = {random_pool("web")};
    for (size_t count = random_.below(3); count > 0; --count) {
      const std::string name = fmt::format("s{}.example.com", random_.below(8));
      std::erase_if(plan_.services, [&](const model::Service& one) { return one.name == name; });
      if (random_.chance(0.2)) continue;
      plan_.services.push_back(random_.chance(0.2)
                                   ? model::Service{.name = name, .pool_name = "web"}
                                   : model::Service{.name = name, .pool = random_pool()});
    }
    if (random_.chance(0.3)) plan_.services[random_.below(plan_.services.size())].ttl += 1s;
    rig_.reconfigure(plan_);
    subjects_.follow(rig_.engine().model(), health(), box_.tallies());
    for (const Subject subject : *subjects_.roster()) {
      if (!subjects_.index().target_of(subject)) departed_.insert(subject);
    }
  }

  void renew_roster() {
    subjects_.renew_roster(rig_.engine().model());
    rosters_.push_back(subjects_.roster());
    departed_.clear();
  }

  // On a roster that this node has lately had, or on one in no order.
  void change_ballot() {
    const std::string node = fmt::format("ns{}", random_.below(3));
    if (rosters_.empty() || random_.chance(0.1)) return box_.withdraw(node);
    fleet::Ballot ballot{rosters_.rbegin()[random_.below(std::min<size_t>(rosters_.size(), 3))]};
    if (random_.chance(0.2)) {
      fleet::Roster jumbled = *ballot.roster;
      for (Subject& subject : jumbled) subject = jumbled[random_.below(jumbled.size())];
      ballot.roster = std::make_shared<const fleet::Roster>(jumbled);
    }
    ballot.votes.resize(ballot.roster->size());
    for (Vote& vote : ballot.votes) vote = static_cast<Vote>(random_.below(4));
    box_.cast(node, ballot);
  }

  [[nodiscard]] fleet::Tallies count_ballots() const {
    fleet::Tallies tallies;
    for (const auto& [node, ballot] : box_.ballots()) {
      for (size_t i = 0; i < ballot.votes.size(); ++i) {
        if (ballot.votes[i] != Vote::kAbstain) tallies[(*ballot.roster)[i]].add(ballot.votes[i]);
      }
    }
    return tallies;
  }

  void compare() {
    fleet::Tallies tallies = count_ballots();
    ASSERT_EQ(box_.tallies(), tallies);

    fleet::TargetSubjects fresh(kFewMembers);
    fresh.follow(rig_.engine().model(), health(), tallies);
    const std::map<Subject, TargetId> targets = targets_by_subject(fresh);
    ASSERT_EQ(targets_by_subject(subjects_), targets);

    std::map<TargetId, int> most_voters;
    for (const auto& [subject, id] : targets) {
      most_voters[id] = std::max(most_voters[id], tallies[subject].total());
    }
    size_t members = 0;
    for (const model::Pool& pool : rig_.engine().model().pools) {
      for (const steering::Member& member : health().members(pool)) {
        ++members;
        ASSERT_EQ(health().target(member).others, fresh.tally(member.target));
        ASSERT_EQ(health().target(member).others.total(), most_voters.at(member.target));
      }
    }
    ++(members > kFewMembers ? steps_by_probe : steps_by_member);
    ASSERT_EQ(targets.size(), members > kFewMembers ? most_voters.size() : members);
    compare_roster(targets);
  }

  void compare_roster(const std::map<Subject, TargetId>& targets) const {
    const fleet::Roster& roster = *subjects_.roster();
    const std::vector<Vote> votes = subjects_.own_votes(health());
    for (size_t i = 0; i < roster.size(); ++i) {
      ASSERT_EQ(votes[i], departed_.contains(roster[i])
                              ? Vote::kAbstain
                              : health().targets[targets.at(roster[i])].own_vote());
    }
    if (subjects_.roster_is_outdated()) return;
    ASSERT_TRUE(departed_.empty());
    ASSERT_EQ(std::set(roster.begin(), roster.end()).size(), targets.size());
  }

  Random random_;
  model::Plan plan_ = four_regions();
  Rig rig_{plan_};
  fleet::TargetSubjects subjects_{kFewMembers};
  fleet::BallotBox box_;
  std::vector<std::shared_ptr<const fleet::Roster>> rosters_;
  std::set<Subject> departed_;  // Of the roster. One that has come back waits for the next.
};

TEST(Subjects, FollowAnyChangesToWhatWouldBeWorkedOutAfresh) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    SubjectHistory history(seed);
    for (int step = 0; step < 120; ++step) {
      ASSERT_NO_FATAL_FAILURE(history.step()) << "seed " << seed << ", step " << step;
    }
    EXPECT_GT(std::min(history.steps_by_member, history.steps_by_probe), 0) << "seed " << seed;
  }
}

TEST(Subjects, ANewRosterRecountsOnlyThoseThatComeAndGo) {
  const auto all_up = [](const fleet::Roster& roster) {
    return fleet::Ballot{std::make_shared<const fleet::Roster>(roster),
                         std::vector(roster.size(), Vote::kUp)};
  };
  fleet::BallotBox box;
  box.cast("ns1", all_up({20, 50, 80, 10, 40, 70, 30, 60}));
  box.take_changes();
  box.cast("ns1", all_up({20, 50, 80, 90, 40, 70, 5, 30, 60}));
  EXPECT_THAT(box.take_changes(), ::testing::UnorderedElementsAre(90, 10, 5));
}

// One that shares the probes of the first.
void add_service(model::Plan& plan) {
  plan.services.push_back(plan.services[0]);
  plan.services.back().name = fmt::format("s{}.example.com", plan.services.size());
}

TEST(Subjects, UnderAStreamOfChangesRostersAreFewAndTheLastIsWhole) {
  model::Plan plan = four_regions();
  while (plan.services.size() < 250) add_service(plan);
  FleetRig fleet(plan, 5);
  std::set<std::string> rosters;
  fleet.set(kIndia, Behaviour::kRefuses);
  fleet[0].set(kIndia, Behaviour::kPasses);
  constexpr int kChanges = 20;
  for (int change = 0; change < kChanges; ++change) {
    add_service(plan);
    fleet[0].reconfigure(plan);
    fleet.coordinator(0).note_new_model();
    fleet.pass(FleetRig::kStep);
    for (const std::string& key : fleet.keys_in(fleet::kRosterKeys)) rosters.insert(key);
  }
  EXPECT_LE(rosters.size(), 1 + kChanges / 4);
  fleet.pass(5s);
  EXPECT_EQ(fleet[0].who(kMumbai), "europe");
  EXPECT_EQ(fleet.coordinator(1).view(fleet.now()).nodes.at(0).ballot.votes.size(),
            plan.services.size() * 8);
}

}  // namespace
}  // namespace gslb::test::steering_tests
