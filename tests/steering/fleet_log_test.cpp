#include <gmock/gmock.h>

#include <deque>

#include "base/random.h"
#include "server/fleet/etcd_log.h"
#include "server/fleet/turn_queue.h"
#include "tests/support/must.h"

namespace gslb::test::steering_tests {
namespace {

using fleet::EtcdLog;
using store::ObjectSet;
using Bodies = std::map<std::string, std::string>;

// So small that most commits and all snapshots take several transactions.
constexpr EtcdLog::Limits kTinyLimits{.part = 200, .log_parts = 8};

store::ObjectKey pool_key(std::string name) { return {store::ObjectKind::kPool, std::move(name)}; }

Bodies bodies_of(const ObjectSet& objects) {
  Bodies bodies;
  objects.for_each([&](const store::Object& object) { bodies[object.name] = object.content.body; });
  return bodies;
}

// An empty body removes the pool.
store::Revision revision_after(const ObjectSet& objects, const Bodies& edits) {
  store::Revision revision{.number = objects.revision + 1, .action = "write"};
  for (const auto& [name, body] : edits) {
    revision.changes.push_back({pool_key(name)});
    if (!body.empty()) revision.changes.back().after = {body};
  }
  return revision;
}

ObjectSet written_by(const std::string& writer, ObjectSet objects, const Bodies& edits) {
  revision_after(objects, edits).apply_to(objects, writer);
  fleet::Lineage lineage(objects);
  lineage.add(fleet::Stamp{writer, objects.revision});
  lineage.keep_in(objects);
  return objects;
}

// Takes and refuses transactions as etcd does.
struct StandInEtcd {
  bool commit(const fleet::EtcdTransaction& transaction) {
    for (const auto& [key, value] : transaction.provided_values) {
      if ((keys.contains(key) ? std::optional(keys.at(key)) : std::nullopt) != value) return false;
    }
    for (const auto& [first, end] : transaction.deleted_ranges) {
      EXPECT_TRUE(transaction.writes.lower_bound(first) == transaction.writes.lower_bound(end))
          << "a key is both written and deleted";
      keys.erase(keys.lower_bound(first), keys.lower_bound(end));
    }
    for (const auto& [key, write] : transaction.writes) {
      EXPECT_LE(write.value->size(), kTinyLimits.part) << key;
      keys[key] = *write.value;
    }
    EXPECT_LE(transaction.writes.size() + transaction.deleted_ranges.size(), 6U);
    return true;
  }

  void commit(const fleet::LogPlan& plan) {
    for (const fleet::EtcdTransaction& transaction : plan) EXPECT_TRUE(commit(transaction));
  }

  [[nodiscard]] EtcdLog log(EtcdLog::Limits limits = kTinyLimits) const {
    std::vector<fleet::EtcdEntry> listing;
    for (const auto& [key, value] : keys) listing.push_back({key, value});
    EtcdLog listed(limits);
    listed.join(listing);
    return listed;
  }

  std::map<std::string, std::string> keys;
};

// Nodes that act on old views of etcd, and whose transactions are interleaved, delayed or lost.
class LogFleet {
 public:
  explicit LogFleet(uint64_t seed) : random_(seed) {}

  // Unless etcd `may_forget`, every node writes to every pool.
  void run(int steps, bool may_forget) {
    for (int step = 0; step < steps; ++step) {
      const size_t node = random_.below(nodes_.size());
      // Some nodes are mostly away.
      if (random_.below(nodes_.size()) >= node && random_.chance(0.5)) act(node, may_forget);
      if (!errands_.empty()) send(random_.below(errands_.size()));
      if (!errands_.empty() && random_.chance(0.02)) errands_.pop_front();
      if (may_forget && random_.chance(0.03)) backup_ = etcd_;
      if (may_forget && random_.chance(0.03)) {
        etcd_ = random_.chance(0.5) ? backup_ : StandInEtcd();
        errands_.clear();
      }
    }
  }

  void expect_to_settle() {
    errands_.clear();
    nodes_.emplace_back();
    for (size_t turn = 0; turn < 3 * nodes_.size(); ++turn) {
      catch_up(nodes_[turn % nodes_.size()]);
      while (!errands_.empty()) send(0);
    }
    for (const Node& node : nodes_) {
      EXPECT_EQ(bodies_of(node.objects), bodies_of(acknowledged_));
      EXPECT_EQ(fleet::Lineage(node.objects).latest(), *etcd_.log().latest());
    }
    if (nodes_[0].objects.revision == 0) return;
    const std::string snapshot = fleet::encode_snapshot({nodes_[0].objects});
    etcd_.commit(etcd_.log().compact(snapshot, word()));
    const size_t leftovers = 4;  // Of one abandoned commit.
    EXPECT_LE(etcd_.keys.size(), 3 + snapshot.size() / kTinyLimits.part + leftovers);
  }

  int commits = 0;
  int refusals = 0;
  int mergers = 0;
  int compactions = 0;

 private:
  struct Node {
    ObjectSet objects;
    std::string writer;
  };
  struct Errand {
    fleet::LogPlan plan;
    std::function<void()> on_done;
  };

  std::string word() { return fmt::format("{:x}", random_.next()); }

  void send(size_t index) {
    const auto errand = errands_.begin() + static_cast<int64_t>(index);
    const bool succeeded = etcd_.commit(errand->plan.front());
    errand->plan.erase(errand->plan.begin());
    refusals += !succeeded;
    if (succeeded && errand->plan.empty()) errand->on_done();
    if (!succeeded || errand->plan.empty()) errands_.erase(errand);
  }

  // Returns whether it was in step already.
  bool catch_up(Node& node) {
    const EtcdLog log = etcd_.log();
    if (*log.latest() == fleet::Lineage(node.objects).latest()) return true;
    const EtcdLog::Step step = must(log.step_from(node.objects, word()));
    EXPECT_GE(step.state.objects.revision, node.objects.revision);
    if (!step.is_restore) {
      node.objects = step.state.objects;
      return false;
    }
    errands_.push_back({log.restore(fleet::encode_snapshot(step.state),
                                    fleet::Lineage(step.state.objects).latest(), word()),
                        [this, step] { mergers += !step.state.revisions.empty(); }});
    return false;
  }

  void act(size_t index, bool may_forget) {
    Node& node = nodes_[index];
    catch_up(node);
    if (!catch_up(node)) return;
    const EtcdLog log = etcd_.log();
    if (log.is_overdue(1) && random_.chance(0.5)) {
      return errands_.push_back(
          {log.compact(fleet::encode_snapshot({node.objects}), word()), [this] { ++compactions; }});
    }
    Bodies edits;
    for (size_t count = random_.below(4); edits.size() <= count;) {
      edits[fmt::format("p{}-{}", may_forget ? index : 0, random_.below(5))] =
          random_.chance(0.3) ? "" : word() + word();
    }
    if (node.writer.empty() || random_.chance(0.1)) node.writer = word();
    const ObjectSet before = node.objects;
    const std::string writer = node.writer;
    const std::string batch =
        fleet::encode_batch({*log.latest(), writer, {revision_after(before, edits)}});
    errands_.push_back({log.append(batch, {writer, before.revision + 1}, word()), [=, this] {
                          if (!may_forget) {
                            EXPECT_EQ(before.revision, acknowledged_.revision) << "it overtook";
                          }
                          revision_after(acknowledged_, edits).apply_to(acknowledged_);
                          nodes_[index].objects = written_by(writer, before, edits);
                          ++commits;
                        }});
  }

  Random random_;
  StandInEtcd etcd_;
  StandInEtcd backup_;
  std::vector<Node> nodes_{4};
  std::deque<Errand> errands_;
  ObjectSet acknowledged_;
};

TEST(FleetLog, LosesAndOverwritesNothingHoweverTransactionsInterleave) {
  for (const bool may_forget : {false, true}) {
    int commits = 0;
    int refusals = 0;
    int upkeep = 0;
    for (uint64_t seed = 0; seed < 12; ++seed) {
      SCOPED_TRACE(fmt::format("seed {}, etcd may forget: {}", seed, may_forget));
      LogFleet nodes(seed);
      nodes.run(250, may_forget);
      nodes.expect_to_settle();
      commits += nodes.commits;
      refusals += nodes.refusals;
      upkeep += may_forget ? nodes.mergers : nodes.compactions;
      if (!may_forget) {
        EXPECT_EQ(nodes.mergers, 0);
      }
    }
    EXPECT_GT(std::min({commits, refusals, upkeep}), 10) << "the trial was too easy";
  }
}

TEST(FleetLog, MergesHistoriesThatHaveParted) {
  const std::string uses_a = R"({"endpoints": [{"region": "east"}, {"pool": "A"}]})";
  const struct {
    Bodies ours, theirs, merged;
    size_t warnings = 0;
  } cases[] = {
      {{{"b", "1"}}, {{"c", "2"}}, {{"a", "0"}, {"b", "1"}, {"c", "2"}}},
      {{{"a", "1"}}, {{"c", "2"}}, {{"a", "1"}, {"c", "2"}}},
      {{{"a", ""}}, {{"c", "2"}}, {{"c", "2"}}},
      {{{"b", "1"}}, {{"a", ""}}, {{"b", "1"}}},
      {{{"a", "1"}}, {{"a", ""}}, {{"a", "1"}}},
      {{{"a", ""}}, {{"a", "2"}}, {{"a", "2"}}},
      {{{"a", "1"}}, {{"a", "1"}}, {{"a", "1"}}},
      {{{"a", "1"}}, {{"a", "2"}}, {{"a", "2"}}, 1},
      {{{"b", uses_a}}, {{"a", ""}}, {{"a", "0"}, {"b", uses_a}}, 1},
      {{{"a", ""}}, {{"b", uses_a}}, {{"a", "0"}, {"b", uses_a}}, 1},
  };
  const ObjectSet common = written_by("first", {}, {{"a", "0"}});
  for (const auto& [ours, theirs, merged, warnings] : cases) {
    const fleet::Merger merger = fleet::merge_histories(written_by("us", common, ours),
                                                        written_by("them", common, theirs), "new");
    EXPECT_EQ(bodies_of(merger.objects), merged);
    EXPECT_EQ(merger.revision.warnings.size(), warnings);
    EXPECT_EQ(merger.objects.revision, 4);
  }
}

TEST(FleetLog, MergesTwoSerialsIntoOneAboveBoth) {
  const store::ObjectKey key{store::ObjectKind::kSerial, "example.com."};
  const auto raised_by = [&](const std::string& writer, const char* count) {
    ObjectSet objects = written_by(writer, {}, {{writer, "0"}});
    objects.put(key, {count}, objects.revision, writer);
    return objects;
  };
  for (const char* theirs : {"2", "9"}) {
    const fleet::Merger merger =
        fleet::merge_histories(raised_by("us", "9"), raised_by("them", theirs), "new");
    EXPECT_EQ(merger.objects.find(key)->content.body, "10");
    EXPECT_EQ(merger.revision.summary, "merged in revisions that etcd lacked: added pool us");
  }
}

TEST(FleetLog, TakesInWhatWasWrittenOutsideTheFleet) {
  const ObjectSet shared = written_by("first", {}, {{"a", "0"}, {"b", "0"}});
  ObjectSet lone = shared;
  revision_after(lone, {{"a", "1"}}).apply_to(lone);
  const ObjectSet theirs = written_by("first", shared, {{"b", ""}, {"c", "2"}});
  EXPECT_EQ(
      bodies_of(
          fleet::merge_histories(fleet::stamp_lone_writes(lone, "lone"), theirs, "new").objects),
      (Bodies{{"a", "1"}, {"c", "2"}}));

  ObjectSet reloaded;
  reloaded.revision = 3;
  EXPECT_EQ(fleet::stamp_lone_writes(reloaded, "lone").revision, 0);
}

TEST(FleetLog, ForgetsOnlyWritersWhoHaveNoObjectLeft) {
  ObjectSet objects = written_by("first", {}, {{"a", "0"}});
  fleet::Lineage lineage(objects);
  const int64_t last = 2 + fleet::Lineage::kIdleWritersKept;
  for (int64_t number = 2; number <= last; ++number) {
    lineage.add(fleet::Stamp{std::to_string(number), number});
  }
  lineage.keep_in(objects);
  const fleet::Lineage kept(objects);
  EXPECT_TRUE(kept.includes({"first", 1}));
  EXPECT_FALSE(kept.includes({"2", 2}));
  EXPECT_TRUE(kept.includes({"3", 3}));
}

TEST(FleetLog, KeepsEveryFieldAndNamesWhatItCannotRead) {
  const store::Revision revision{
      1,           "id",
      Time(7s),    "write",
      "caf\xe9",   "ns1",
      "summary",   true,
      {"warning"}, {{pool_key("a"), std::nullopt, store::Content{"{}", "ramp"}}},
      "key",       "fingerprint"};
  StandInEtcd sound;
  sound.commit(sound.log().append(fleet::encode_batch({{}, "w", {revision}}), {"w", 1}, "n"));
  const fleet::LogState state = must(sound.log().step_from({}, "")).state;
  EXPECT_EQ(state.revisions, std::vector{revision});

  const std::string first_part = sound.keys.upper_bound("objects/log/")->first;
  const struct {
    std::string key, value, problem;
  } cases[] = {
      {"objects/head", R"({"version": 2})", "it is in format 2, and this release reads 1"},
      {"objects/head", "{", "objects/head cannot be read"},
      {"objects/base", R"({"version": 1, "snapshot": "a"})", "snapshot/a/ cannot be read"},
      {first_part, "999999999999 x", "missing or damaged"},
  };
  for (const auto& [key, value, problem] : cases) {
    StandInEtcd damaged = sound;
    damaged.keys[key] = value;
    if (key == "objects/base") damaged.keys.erase(first_part);
    const EtcdLog log = damaged.log();
    EXPECT_THAT(log.latest() ? log.step_from({}, "").error().message : log.latest().error().message,
                ::testing::HasSubstr(problem));
  }

  sound.commit(sound.log().compact(fleet::encode_snapshot(state), "m"));
  EXPECT_EQ(must(sound.log().step_from({}, "")).state.revisions, state.revisions);
  EXPECT_TRUE(sound.log().check_room());
  EXPECT_FALSE(sound.log({.snapshot = 100}).check_room());
}

TEST(FleetLog, WritersQueueInOrderButNotBehindOneThatHangs) {
  fleet::TurnQueue queue("b");
  const auto see = [&](const char* key, fleet::Revision revision, bool is_there = true) {
    queue.follow(
        std::vector<fleet::EtcdEntry>{
            {key, is_there ? std::optional<std::string>("") : std::nullopt, revision}},
        Time());
    return queue.must_wait(Time());
  };
  EXPECT_FALSE(see("nodes/a", 1));
  EXPECT_TRUE(see("turns/a", 2));
  EXPECT_TRUE(see("turns/b", 3));
  EXPECT_FALSE(queue.must_wait(Time(fleet::TurnQueue::kLongestWait)));
  EXPECT_FALSE(see("turns/a", 4, false));
  EXPECT_FALSE(see("turns/a", 5));
}

}  // namespace
}  // namespace gslb::test::steering_tests
