#include <gmock/gmock.h>
#include <sys/prctl.h>

#include <atomic>
#include <thread>

#include "server/net/udp.h"
#include "tests/net/pool_fixture.h"

namespace gslb::test::net_tests {
namespace {

using Workers = PoolFixture;

std::string this_thread_name() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return name.data();
}

TEST_F(Workers, CountByTransportAndRcode) {
  start();
  DnsClient udp("127.0.0.1");
  udp.send_bytes("runt");
  udp.ask(kApp);
  udp.ask(kAbsent);
  ask("::1", kApp);
  ask("::1", {.name = "example.org"}, Over::kTcp);

  const net::TrafficCounts traffic = pool_->traffic();
  EXPECT_EQ(traffic.replies(net::Carrier::kUdp, query::Rcode::kNoError), 2);
  EXPECT_EQ(traffic.replies(net::Carrier::kUdp, query::Rcode::kNxDomain), 1);
  EXPECT_EQ(traffic.replies(net::Carrier::kTcp, query::Rcode::kRefused), 1);
  EXPECT_EQ(traffic.replies(net::Carrier::kTcp, query::Rcode::kNoError), 0);
  EXPECT_EQ(traffic.drops(net::Drop::kMalformed), 1);
  EXPECT_EQ(traffic.tcp_accepted, 1);
}

TEST_F(Workers, GiveEachClientOfABatchItsOwnReply) {
  sockets_ = must(net::open_sockets({.workers = 1}));
  std::vector<DnsClient> clients;
  for (uint16_t id = 0; id < 30; ++id) {
    DnsClient& client = clients.emplace_back("127.0.0.1");
    client.send_bytes("runt");
    client.send({.name = kApp.name, .id = id});
  }
  pool_.emplace(control_, sockets_, 1, serve_app());
  for (uint16_t id = 0; id < 30; ++id) EXPECT_EQ(clients[id].receive().value().id, id);
}

TEST_F(Workers, WatchABusySocketAgainAfterItsTurn) {
  // Many turns' worth, and then a part of one.
  constexpr int kRunts = 1000;
  sockets_ = must(net::open_sockets({.workers = 1}));
  net::prepare_udp_socket(sockets_.udp[0].get());
  DnsClient client("127.0.0.1");
  for (int i = 0; i < kRunts; ++i) client.send_bytes("runt");
  pool_.emplace(control_, sockets_, 1, serve_app());
  ASSERT_TRUE(wait_until([&] {
    const net::TrafficCounts traffic = pool_->traffic();
    return traffic.drops(net::Drop::kMalformed) + traffic.drops(net::Drop::kShedStale) +
               net::udp_overflows(sockets_.udp[0].get()) ==
           kRunts;
  }));
  EXPECT_EQ(client.ask(kApp).summary(), kAppAddress);
}

TEST_F(Workers, AnswerFromASnapshotAsSoonAsItIsPublished) {
  start();
  for (int i = 0; i < 50; ++i) {
    const std::string address = fmt::format("192.0.2.{}", i);
    pool_->publish(serve_names({{"app", {{"blue", address}}}}));
    ASSERT_EQ(ask("127.0.0.1", kApp, i % 2 == 0 ? Over::kUdp : Over::kTcp).summary(), address);
  }
}

TEST_F(Workers, NeverFreeASnapshotAndNorDoesControl) {
  std::atomic<bool> freed = false;
  std::thread::id freed_by;
  std::string freed_in;
  const auto note_thread = [&](const query::Snapshot* snapshot) {
    delete snapshot;
    freed_by = std::this_thread::get_id();
    freed_in = this_thread_name();
    freed = true;
  };
  start({.workers = 2},
        std::shared_ptr<const query::Snapshot>(new query::Snapshot(*serve_app()), note_thread));
  pool_->publish(serve_app());

  ASSERT_TRUE(run_control_until([&] { return freed.load(); }));
  EXPECT_NE(freed_by, std::this_thread::get_id());
  EXPECT_FALSE(freed_in.starts_with("worker-"));
}

TEST_F(Workers, KeepAnswerCountsByNameAcrossReloads) {
  const ServedEndpoint blue{"blue", "192.0.2.1"};
  const ServedEndpoint green{"green", "192.0.2.2"};
  const auto first = serve_names({{"app", {blue, green}}, {"gone", {blue}}});
  start({.workers = 2}, first);
  for (int i = 0; i < 3; ++i) ask("127.0.0.1", kApp);
  ask("127.0.0.1", {.name = "gone.example.com"});

  pool_->publish(serve_names({{"new", {blue}}, {"app", {green, blue}}}, first.get()));
  ask("127.0.0.1", kApp);
  EXPECT_EQ(answers_of("new.example.com", "blue"), 0);
  EXPECT_EQ(answers_of("app.example.com", "green"), 1);
  EXPECT_EQ(answers_of("app.example.com", "blue"), 3);
}

TEST_F(Workers, LoseNeitherAQueryNorACountWhileReloadsRace) {
  constexpr int kQueries = 1000;
  start();
  std::atomic<int> answered = 0;
  std::atomic<bool> finished = false;
  const std::jthread client([&] {
    for (int i = 0; i < kQueries; ++i) answered += ask("127.0.0.1", kApp).summary() == kAppAddress;
    finished = true;
  });
  uint64_t counted = 0;
  for (int round = 0; !finished; ++round) {
    // Each needs other counters than the one before.
    std::vector<ServedEndpoint> endpoints{{"blue", kAppAddress}};
    if (round % 2 == 0) endpoints.push_back({"green", "192.0.2.2"});
    pool_->publish(serve_names({{"app", endpoints}}));
    uv_run(control_.get(), UV_RUN_NOWAIT);
    const uint64_t before = std::exchange(counted, answers_of("app.example.com", "blue"));
    ASSERT_GE(counted, before);
  }
  EXPECT_EQ(answered, kQueries);
  EXPECT_EQ(answers_of("app.example.com", "blue"), kQueries);
}

TEST_F(Workers, SampleOneDecisionInN) {
  start({.workers = 1});
  std::vector<std::string> samples;
  pool_->sample_decisions(5, [&samples](const net::DecisionSample& sample) {
    samples.push_back(sample.model->services[sample.choice.service].name + " for " +
                      sample.choice.client.subnet->to_string());
  });
  for (int i = 1; i <= 12; ++i) {
    ask("127.0.0.1", {.name = kApp.name, .subnet = fmt::format("198.51.{}.0/24", i)});
  }
  pool_->publish(serve_names({{"other", {{"blue", kAppAddress}}}}));

  ASSERT_TRUE(run_control_until([&] { return !samples.empty(); }));
  EXPECT_THAT(samples, ::testing::ElementsAre("app.example.com for 198.51.5.0/24",
                                              "app.example.com for 198.51.10.0/24"));
}

TEST_F(Workers, AnswerWhatHasArrivedAndCloseEverythingWhenStopping) {
  start();
  DnsClient resting("127.0.0.1", Over::kTcp);
  resting.ask(kApp);
  DnsClient silent("127.0.0.1", Over::kTcp);
  ASSERT_TRUE(wait_until([&] { return pool_->traffic().tcp_accepted == 2; }));
  resting.send(kApp);

  pool_.reset();
  EXPECT_EQ(resting.receive().value().summary(), kAppAddress);
  EXPECT_EQ(resting.receive(), std::nullopt);
  EXPECT_EQ(silent.receive(), std::nullopt);
}

}  // namespace
}  // namespace gslb::test::net_tests
