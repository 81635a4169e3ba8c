// Grouping, retrying and taking turns, on the virtual clock.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "server/notify/channel.h"
#include "server/notify/kinds.h"
#include "server/notify/message.h"
#include "tests/model/virtual_server.h"
#include "tests/support/must.h"

namespace gslb::test::model_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr Time kNotifyEpoch = Time(1000h);

notify::Event event_about(std::string_view kind, const std::string& region) {
  store::HistoryEntry entry = store::history_entry(kNotifyEpoch, kind, region);
  entry.region = region;
  return notify::Event::of(std::move(entry));
}

// Nodes with one receiver, which takes 300 ms to answer, and an etcd that takes one tick.
class Notifiers {
 public:
  struct Node {
    notify::Channel channel;
    bool alive = true;
    bool alone = false;
    bool reaches_receiver = true;
    std::optional<notify::Batch> sending;
    Time answer_at;
    Time wake_at;
    uint64_t keys_seen = 0;
  };

  explicit Notifiers(size_t count, std::set<std::string, std::less<>> kinds = {}) {
    for (const notify::Kind& kind : notify::kKinds) receiver_.kinds.emplace(kind.name);
    if (!kinds.empty()) receiver_.kinds = std::move(kinds);
    for (size_t i = 0; i < count; ++i) nodes.push_back({{receiver_, "ns", ++seed_, {}, now}});
    nodes.front().alone = count == 1;
    pass(kTick);
  }

  void see(size_t node, const notify::Event& event) {
    nodes[node].channel.add(event, now);
    nodes[node].wake_at = now;
  }
  void all_see(const notify::Event& event) {
    for (size_t node = 0; node < nodes.size(); ++node) see(node, event);
  }
  void restart(size_t node) {
    const std::string text = notify::encode_memory({{}, {{"id", nodes[node].channel.backlog()}}});
    notify::Backlog backlog = must(notify::decode_memory(text)).backlogs["id"];
    nodes[node] = {{receiver_, "ns", ++seed_, std::move(backlog), now}, true, nodes[node].alone};
  }
  void expire_lease() {
    const fleet::EtcdEntry gone{"notify/" + notify::receiver_id(receiver_) + "/turn"};
    keys_.follow({&gone, 1});
  }

  void pass(Duration time) {
    for (const Time end = now + time; now < end; now += kTick) {
      for (const fleet::EtcdTransaction& transaction : std::exchange(proposed_, {})) {
        commit(transaction);
      }
      for (Node& node : nodes) {
        if (node.alive) run(node);
      }
    }
  }
  // Returns the node that is then sending.
  size_t pass_until_sending() {
    for (int tick = 0; tick < 1000; ++tick, pass(kTick)) {
      for (size_t node = 0; node < nodes.size(); ++node) {
        if (nodes[node].sending) return node;
      }
    }
    throw std::runtime_error("nobody sends");
  }

  Time now = kNotifyEpoch;
  std::vector<Node> nodes;
  std::optional<notify::Failure> refusal;
  bool etcd_takes_writes = true;
  std::vector<Duration> attempts;
  std::vector<std::string> received;  // As in "2 endpoint_down 1 region_down".
  std::map<std::string, int> told;    // By message.

 private:
  static constexpr Duration kTick = 50ms;

  void commit(const fleet::EtcdTransaction& transaction) {
    for (const auto& [key, revision] : transaction.provided) {
      if (!etcd_takes_writes || keys_.find(key).revision != revision) return;
    }
    std::vector<fleet::EtcdEntry> changes;
    ++revision_;
    for (const auto& [key, write] : transaction.writes) {
      changes.push_back({key, write.value, revision_});
    }
    keys_.follow(changes);
  }

  void answer(Node& node) {
    const notify::Batch batch = *std::exchange(node.sending, {});
    node.wake_at = now;
    if (refusal || !node.reaches_receiver) {
      return node.channel.finish(refusal.value_or(notify::Failure{"refused"}), now);
    }
    std::string& line = received.emplace_back();
    for (const auto& [kind, group] : batch) {
      line += fmt::format("{}{} {}", line.empty() ? "" : " ", group.total(), kind);
      for (const notify::Event& event : group.events) ++told[event.entry->message];
    }
    node.channel.finish({}, now);
  }

  // Only when the daemon would.
  void run(Node& node) {
    if (node.sending && now >= node.answer_at) answer(node);
    if (std::exchange(node.keys_seen, keys_.version()) == keys_.version() && now < node.wake_at) {
      return;
    }
    notify::Channel::Step step = node.channel.advance(node.alone ? nullptr : &keys_, now);
    node.wake_at = step.next_at;
    if (step.transaction) proposed_.push_back(*step.transaction);
    if (!step.message) return;
    node.sending = std::move(step.message);
    node.answer_at = now + 300ms;
    attempts.push_back(now - kNotifyEpoch);
  }

  notify::Receiver receiver_{.url = "http://127.0.0.1/"};
  uint64_t seed_ = 0;
  fleet::KeyMirror keys_{fleet::kNotifyKeys};
  fleet::Revision revision_ = 0;
  std::vector<fleet::EtcdTransaction> proposed_;
};

TEST(Notifications, ALostRegionIsOneMessage) {
  for (const size_t count : {1, 3}) {
    Notifiers fleet(count);
    // Each node finds the endpoints down in its own order, over 10 s.
    for (size_t i = 0; i < 1000; ++i) {
      for (size_t node = 0; node < count; ++node) {
        fleet.see(node, event_about("endpoint_down", std::to_string((i + 300 * node) % 1000)));
      }
      if (i % 10 == 0) fleet.pass(100ms);
    }
    fleet.all_see(event_about("region_down", "east"));
    fleet.pass(2min);
    EXPECT_THAT(fleet.received, ElementsAre("1000 endpoint_down 1 region_down")) << count;
  }
}

TEST(Notifications, EventsThatNeverPauseGoEveryFifteenSeconds) {
  Notifiers lone(1);
  for (int second = 0; second < 50; ++second, lone.pass(1s)) {
    lone.all_see(event_about("drain", "east"));
  }
  EXPECT_THAT(lone.received, ElementsAre("16 drain", "16 drain", "16 drain"));
}

TEST(Notifications, ADeadReceiverIsTriedEverLessOftenAndThenGetsOneMessage) {
  Notifiers lone(1);
  lone.refusal = {"HTTP 500"};
  lone.all_see(event_about("region_down", "east"));
  lone.pass(10min);
  for (size_t i = 1; i < lone.attempts.size(); ++i) {
    const Duration wait = lone.attempts[i] - lone.attempts[i - 1] - 300ms;
    const Duration longest = std::min<Duration>(1s * (1 << (i - 1)), 1min);
    EXPECT_TRUE(wait >= longest / 2 && wait <= longest + 50ms) << i;
  }
  EXPECT_GT(lone.attempts.size(), 10);

  for (int i = 0; i < 2000; ++i) lone.all_see(event_about("endpoint_down", std::to_string(i)));
  EXPECT_EQ(lone.nodes[0].channel.view().dropped, 1500);
  EXPECT_EQ(lone.nodes[0].channel.view().error, "HTTP 500");
  lone.restart(0);
  lone.pass(10s);
  lone.refusal.reset();
  lone.pass(2min);
  EXPECT_THAT(lone.received, ElementsAre("2000 endpoint_down 1 region_down"));
  EXPECT_TRUE(lone.told.contains("1999"));
  EXPECT_FALSE(lone.nodes[0].channel.view().failing_since);
}

TEST(Notifications, RetryAfterIsObeyedUpToAnHourAndEventsLastADay) {
  Notifiers lone(1);
  lone.refusal = {"HTTP 429", 10h};
  lone.all_see(event_about("region_down", "east"));
  for (int hour = 0; hour < 30; ++hour, lone.now += 1h) lone.pass(5s);
  EXPECT_THAT(lone.attempts, SizeIs(25));
  EXPECT_EQ(lone.nodes[0].channel.view().waiting, 0);
  EXPECT_TRUE(lone.nodes[0].channel.view().failing_since);
}

TEST(Notifications, AFleetTellsOnceWhateverIsLost) {
  const struct {
    const char* what;
    void (*mishap)(Notifiers& fleet);
    size_t messages;
    Duration within;
  } cases[] = {
      {"the sender",
       [](Notifiers& fleet) {
         fleet.nodes[fleet.pass_until_sending()].alive = false;
         fleet.pass(5s);
         fleet.expire_lease();
       },
       1, 1s},
      {"the sender's channel, but not its lease",
       [](Notifiers& fleet) { fleet.restart(fleet.pass_until_sending()); }, 1, 27s},
      {"two nodes' way to the receiver",
       [](Notifiers& fleet) {
         fleet.nodes[0].reaches_receiver = fleet.nodes[1].reaches_receiver = false;
       },
       1, 6s},
      {"a node, until the others have told",
       [](Notifiers& fleet) {
         fleet.nodes[0].alive = false;
         fleet.pass(5min);
         fleet.restart(0);
       },
       1, 1s},
      {"etcd",
       [](Notifiers& fleet) {
         for (Notifiers::Node& node : fleet.nodes) node.alone = true;
       },
       3, 4s},
      {"etcd's writes", [](Notifiers& fleet) { fleet.etcd_takes_writes = false; }, 3, 34s},
  };
  for (const auto& [what, mishap, messages, within] : cases) {
    Notifiers fleet(3);
    fleet.all_see(event_about("region_down", "east"));
    mishap(fleet);
    fleet.pass(within);
    EXPECT_THAT(fleet.received, SizeIs(messages)) << what;
    fleet.pass(3min);
    EXPECT_THAT(fleet.received, SizeIs(messages)) << what;
    for (const Notifiers::Node& node : fleet.nodes) {
      EXPECT_FALSE(node.alive && node.channel.view().failing_since) << what;
    }
  }
}

TEST(Notifications, ADrainThatIsHeardOfAgainAtARestartIsNoNews) {
  Notifiers fleet(2);
  const notify::Event drain = event_about("drain", "east");
  fleet.all_see(drain);
  fleet.pass(10s);
  fleet.restart(0);
  fleet.see(0, drain);
  fleet.pass(1min);
  EXPECT_THAT(fleet.received, ElementsAre("1 drain"));
}

TEST(Notifications, ASecondOutageIsNewsEvenToANodeThatMissedTheFirst) {
  Notifiers fleet(2, {"region_down"});
  fleet.see(0, event_about("region_down", "east"));
  fleet.pass(5s);
  fleet.all_see(event_about("region_up", "east"));
  fleet.nodes[0].alive = false;
  fleet.see(1, event_about("region_down", "east"));
  fleet.pass(5s);
  EXPECT_THAT(fleet.received, ElementsAre("1 region_down", "1 region_down"));
}

TEST(Notifications, EachEventIsToldOnceThoughNodesLagAndTheReceiverFalters) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Notifiers fleet(2 + seed % 4);
    std::multimap<Time, std::pair<size_t, notify::Event>> sightings;
    for (int i = 0; i < 60; ++i) {
      const notify::Event event = event_about(i % 2 ? "drain" : "region_down", std::to_string(i));
      const Time at = fleet.now + from_seconds(random.between(0, 150));
      for (size_t node = 0; node < fleet.nodes.size(); ++node) {
        const Time seen = at + from_seconds(random.between(0, 10));
        if (node == 0 || random.chance(0.9)) sightings.emplace(seen, std::pair(node, event));
      }
    }
    for (const auto& [at, sighting] : sightings) {
      fleet.pass(at - fleet.now);
      fleet.see(sighting.first, sighting.second);
      fleet.refusal = random.chance(0.3) ? std::optional(notify::Failure{"busy"}) : std::nullopt;
    }
    fleet.refusal.reset();
    fleet.pass(2min);
    EXPECT_THAT(fleet.told,
                ::testing::AllOf(SizeIs(60), ::testing::Each(::testing::Pair(::testing::_, 1))))
        << seed;
  }
}

TEST(NotificationMessages, KeepUsersTextAsTextAndStaySmall) {
  notify::Batch batch;
  const auto slack_text = [&] {
    const auto body = nlohmann::json::parse(
        request_for({.format = notify::Format::kSlack}, {"ns1", true}, batch).body);
    EXPECT_EQ(body["mrkdwn"], false);
    return body.value("text", "");
  };
  batch["drain"].events = {notify::Event::of(store::history_entry(
      kNotifyEpoch, "drain", "<!channel> & <http://a|b>\nforged \xff", "<@U1>"))};
  EXPECT_EQ(
      slack_text(),
      "gslbd on ns1 (cut off from its fleet): 1 drain\n16:00:00Z &lt;@U1&gt; &lt;!channel&gt; "
      "&amp; &lt;http://a|b&gt;\\x0aforged \xef\xbf\xbd");

  for (const notify::Kind& kind : notify::kKinds) {
    batch[std::string(kind.name)] = {
        std::vector(200, event_about(kind.name, std::string(1000, 'x'))), 800};
  }
  EXPECT_LT(slack_text().size(), 4000);
  EXPECT_THAT(slack_text(), HasSubstr(": 1000 all_down, 1000 region_down"));
  const auto body = nlohmann::json::parse(request_for({}, {}, batch).body);
  EXPECT_EQ(body["events"].size(), 100 * notify::kKinds.size());
  EXPECT_EQ(body["counts"]["drain"], 1000);
}

TEST(NotificationMessages, AFailureNamesNoPartOfTheUrl) {
  const probes::HttpResponse unresolved{probes::TransferOutcome::kFailed,
                                        "cannot resolve Secret.test: no such name"};
  EXPECT_EQ(notify::failure_in(unresolved, "https://u:p@SECRET.test:8/a@b")->cause,
            "cannot resolve (its host): no such name");
  EXPECT_EQ(notify::failure_in({.status = 302, .body = "secret"}, "http://a")->cause, "HTTP 302");
  EXPECT_FALSE(notify::failure_in({.status = 204}, "http://a"));
}

TEST(Outages, FollowProbedEndpointsThroughDrainsAndReloads) {
  const ConfigFolder folder;
  const std::string site = four_regions("capacity: 1") + R"(
pools:
  web:
    policy: failover
    probe: {type: tcp, port: 80}
    endpoints: [{region: east, addresses: 192.0.2.1}, {region: west, addresses: 192.0.2.2}]
services:
  a.example.com: {pool: web}
  b.example.com: {pool: web}
  unprobed.example.com: {endpoints: [{region: east, addresses: 192.0.2.3}]}
)";
  folder.configure(site + R"(
  c.example.com: {probe: {type: tcp, port: 80}, endpoints: [{region: east, addresses: 192.0.2.4}]})");
  VirtualServer server(folder);
  notify::Outages known;
  const auto news = [&] {
    std::vector<std::string> lines;
    for (const notify::Event& event : review_outages(server.engine().state(server.now()), known)) {
      lines.push_back(event.entry->kind + ": " + event.entry->message);
    }
    return lines;
  };
  server.set_failing({"192.0.2.1"});
  EXPECT_THAT(news(), IsEmpty());
  server.set_failing({"192.0.2.1", "192.0.2.4"});
  EXPECT_THAT(news(),
              ElementsAre("region_down: region east is down, with 0 of 2 probed endpoints up",
                          HasSubstr("all_down: c.example.com has no healthy endpoint")));
  server.restart();
  folder.configure(site);
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(news(), ElementsAre("all_down_ended: c.example.com is no longer all down"));

  server.set_failing({});
  server.pass(5min);
  EXPECT_THAT(news(), ElementsAre(HasSubstr("region_up: region east is up again")));
  server.drain({.region = "west"});
  server.set_failing({"192.0.2.2"});
  EXPECT_THAT(news(), IsEmpty()) << "a drained region may well be down";
  server.lift_drains();
  server.set_failing({"192.0.2.1", "192.0.2.2"});
  EXPECT_THAT(news(), ElementsAre(HasSubstr("east is down"), HasSubstr("west is down"),
                                  HasSubstr("all_down: pool web")));
}

}  // namespace
}  // namespace gslb::test::model_tests
