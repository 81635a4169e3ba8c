#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <csignal>
#include <list>
#include <thread>

#include "tests/end_to_end/administered.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tests/support/rounds.h"
#include "tests/support/veth_link.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

constexpr const char* kForcedDrain = R"({"region": "ap-south-1", "force": true})";

std::string with(std::string text, std::string_view old_part, std::string_view new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

// Asks as Mumbai from a thread of its own, and never asks twice: the first query that is lost or
// answered otherwise than with `expected` fails the test.
class Asker {
 public:
  Asker(std::function<DnsClient()> connect, int at_once, std::string expected)
      : connect_(std::move(connect)),
        at_once_(at_once),
        expected_(std::move(expected)),
        thread_([this] {
          EXPECT_NO_THROW(ask_until_stopped());
          ended_ = true;
        }) {}
  ~Asker() {
    stopping_ = true;
    thread_.join();
  }

  [[nodiscard]] int answered() const { return answered_; }
  [[nodiscard]] bool gets_more_answers() const {
    const int enough = answered_ + 50;
    return wait_until([&] { return ended_ || answered_ >= enough; }) && !ended_;
  }

 private:
  static constexpr int kMostQueries = 5'000'000;

  // Each new source port hashes to a socket of its own choosing.
  void ask_until_stopped() {
    while (!stopping_ && answered_ < kMostQueries) {
      DnsClient client = connect_();
      for (int i = 0; i < at_once_; ++i) client.send({.name = kApp, .subnet = kMumbai});
      for (int i = 0; i < at_once_; ++i) {
        const std::optional<DnsReply> reply = client.receive();
        ASSERT_TRUE(reply) << "a query was lost";
        ASSERT_EQ(reply->summary(), expected_);
        ++answered_;
      }
    }
  }

  const std::function<DnsClient()> connect_;
  const int at_once_;
  const std::string expected_;
  std::atomic<int> answered_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

class Replace : public Administered {
 protected:
  void begin_with(const std::string& text) { line_.emplace_back(folder_, text); }

  void replace_with(const std::string& text) {
    const Gslbd& next = line_.emplace_back(folder_, text, Command{"--replace"});
    ASSERT_TRUE(next.wait_for_log("the takeover is complete"));
  }

  [[nodiscard]] Command replacing() const {
    return {program_path("gslbd"), "-c", folder_.path("gslbd.yaml"), "--replace"};
  }

  // Has the sockets and the state, and does not yet answer. SIGCONT lets it go on.
  [[nodiscard]] std::unique_ptr<Process> frozen_successor() {
    region(kUsEast).set_health(MockHealth::kHanging);
    auto successor = std::make_unique<Process>(replacing());
    EXPECT_TRUE(successor->wait_for("taking over from process"));
    successor->signal(SIGSTOP);
    region(kUsEast).set_health(MockHealth::kOk);
    return successor;
  }

  // The listener takes its clients in order, so the reply to a later one shows that it is there.
  [[nodiscard]] RawHttp accepted(std::string_view path, std::string_view body = {}) const {
    RawHttp call(
        fmt::format("POST {} HTTP/1.0\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\r\n{}",
                    path, admin_.token(), body.size(), body));
    EXPECT_EQ(admin_.call("GET", "/readyz").status, 200);
    return call;
  }

  [[nodiscard]] RawHttp accepted_reload(const std::string& text) const {
    folder_.write("gslbd.yaml", text);
    RawHttp call = accepted("/v1/reload");
    EXPECT_TRUE(line_.front().wait_for_log("the reload waits"));
    return call;
  }

  // `change` comes after the successor has loaded `text`, and before it has the old one's offer.
  [[nodiscard]] std::unique_ptr<Process> successor_overtaken_by(const std::string& text,
                                                                const Task& change) const {
    folder_.write("gslbd.yaml", text);
    line_.front().process().signal(SIGSTOP);
    auto successor = std::make_unique<Process>(replacing());
    EXPECT_TRUE(successor->wait_for("asking the running process to hand over"));
    change();
    line_.front().process().signal(SIGCONT);
    return successor;
  }

  [[nodiscard]] static uint32_t served_ttl() {
    return ask(kNameserver, {.name = kApp}).answer.at(0).ttl;
  }

  void TearDown() override {
    if (line_.empty()) return;
    for (auto old = line_.begin(); std::next(old) != line_.end(); ++old) {
      EXPECT_EQ(old->process().wait(), 0);
    }
  }

  std::list<Gslbd> line_;  // Each replaces the one before.
};

TEST_F(Replace, LosesNoQueryUnderLoadWhateverTheNumberOfWorkers) {
  begin_with(config_with_api());
  ASSERT_EQ(drain(kForcedDrain).status, 201);
  const Asker udp([] { return DnsClient(kNameserver); }, 32, kEuWest);
  const Asker tcp([] { return DnsClient("::1", Over::kTcp); }, 1, kEuWest);
  ASSERT_TRUE(udp.gets_more_answers() && tcp.gets_more_answers());

  const int rounds = rounds_from("GSLB_TEST_REPLACEMENTS", 4);
  for (int round = 0; round < rounds; ++round) {
    replace_with(with(config_with_api(), "workers: 2", fmt::format("workers: {}", 1 + round % 3)));
    ASSERT_TRUE(udp.gets_more_answers() && tcp.gets_more_answers());
  }
  EXPECT_THAT(history_of("start"), SizeIs(rounds + 1));
  fmt::print("{} replacements, {} queries over UDP and {} over TCP\n", rounds, udp.answered(),
             tcp.answered());
}

TEST_F(Replace, PassesOnHealthLoadControlAndTheLock) {
  const std::string text =
      config_with_api({.probe = "interval: 200ms, timeout: 5s, cooldown: 10m, max_cooldown: 10m",
                       .load = "interval: 200ms"});
  begin_with(text);
  region(kApSouth).set_utilization(1.2);
  region(kUsEast).set_health(MockHealth::kFailing);
  ASSERT_TRUE(wait_until([] { return answer_for(kBoston) != kUsEast; }));
  ASSERT_TRUE(wait_until([&] { return mumbai_region()["admit"] < 0.99; }));
  // From here on only memory can say that the one is down and the other overloaded.
  region(kUsEast).set_health(MockHealth::kOk);
  region(kApSouth).set_reply("/load", {.status = 500});

  replace_with(text);
  EXPECT_THAT(answer_for(kBoston), ::testing::AnyOf(kEuWest, kApSouth));
  EXPECT_LT(mumbai_region()["admit"].get<double>(), 0.99);
  ASSERT_EQ(line_.front().process().wait(), 0);
  EXPECT_THAT(run({program_path("gslbd"), "-c", line_.back().config_path()}).err,
              HasSubstr("is locked"));
}

TEST_F(Replace, OpensAndClosesListeners) {
  begin_with(config_with_api());
  replace_with(with(config_with_api({.rest = "admin: {listen: '127.0.0.1:8054'}"}), "[::1]:53",
                    "127.0.0.54:53"));
  EXPECT_EQ(ask("127.0.0.54", {.name = kApp, .subnet = kMumbai}).summary(), kApSouth);
  EXPECT_EQ(http_get("http://127.0.0.1:8054/readyz").status, 200);
  ASSERT_EQ(line_.front().process().wait(), 0);
  EXPECT_THROW(DnsClient("::1", Over::kTcp), std::runtime_error);
  EXPECT_EQ(admin_.call("GET", "/readyz").status, 0);
}

TEST_F(Replace, ThatCannotWorkSaysWhyAndLeavesTheOldProcessServing) {
  begin_with(config_with_api());
  const std::pair<std::string, std::string> cases[] = {
      {config_with_api({.service = "ttl: soon"}), "soon"},
      {config_with_api({.rest = "state_dir: elsewhere"}), "there is nothing to replace"},
      {config_with_api({.rest = "xdp: {interface: absent0}"}), "absent0"},
      {with(config_with_api(), "127.0.0.53:53", "0.0.0.0:53"), "the change takes a restart"},
      {config_with_api({.rest = "admin: {listen: '127.1.0.1:8080'}"}), "for the admin API"},
  };
  for (const auto& [text, why] : cases) {
    folder_.write("gslbd.yaml", text);
    const Finished finished = run(replacing());
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr(why));
    EXPECT_EQ(answer_for(kMumbai), kApSouth);
  }
  EXPECT_EQ(drain(kForcedDrain).status, 201);
  replace_with(config_with_api());
  EXPECT_EQ(answer_for(kMumbai), kEuWest);
}

TEST_F(Replace, IsRefusedInAnotherVersionOfTheProtocol) {
  begin_with(config_with_api());
  const FileDescriptor channel(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  folder_.path("state/handover.sock").copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(connect(channel.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  must(write_all(channel, "gslbd-handover 999 request "));
  std::array<char, 1024> reply{};
  ASSERT_GT(recv(channel.get(), reply.data(), reply.size() - 1, 0), 0);
  EXPECT_THAT(reply.data(), HasSubstr("gslbd-handover 1 refused it speaks version 999"));
  EXPECT_EQ(answer_for(kMumbai), kApSouth);
}

TEST_F(Replace, ThatDiesHalfWayLetsAWaitingDrainAndReloadThrough) {
  begin_with(config_with_api());
  const auto successor = frozen_successor();
  EXPECT_THAT(run(replacing()).err, HasSubstr("is already replacing it"));
  RawHttp call = accepted("/v1/drains", kForcedDrain);
  RawHttp reload = accepted_reload(config_with_api({.service = "ttl: 7s"}));
  EXPECT_EQ(answer_for(kMumbai), kApSouth);
  EXPECT_EQ(served_ttl(), 30U);

  successor->signal(SIGKILL);
  EXPECT_THAT(call.rest(), HasSubstr("201 Created"));
  EXPECT_THAT(reload.rest(), HasSubstr("200 OK"));
  EXPECT_EQ(answer_for(kMumbai), kEuWest);
  EXPECT_EQ(served_ttl(), 7U);
}

TEST_F(Replace, BeginsWithFilesThatChangedWhileItWasLoading) {
  begin_with(config_with_api());
  const auto successor = successor_overtaken_by(config_with_api(), [&] {
    folder_.write("gslbd.yaml", config_with_api({.service = "ttl: 7s"}));
  });
  ASSERT_TRUE(successor->wait_for("the takeover is complete"));
  EXPECT_EQ(served_ttl(), 7U);
  EXPECT_EQ(successor->stop(), 0) << successor->err();
}

TEST_F(Replace, BeginsWithALatencyMapThatChangedWhileItWasLoading) {
  const auto map_mumbai_to = [&](std::string_view region) {
    folder_.write("latency.map", fmt::format("version 1\n{} {}\n", kMumbai, region));
  };
  map_mumbai_to("eu-west-1");
  const std::string text =
      config_with_api({.service = "policy: latency", .rest = "latency: {map: latency.map}"});
  begin_with(text);
  const auto successor = successor_overtaken_by(text, [&] { map_mumbai_to("us-east-1"); });
  ASSERT_TRUE(successor->wait_for("the takeover is complete"));
  EXPECT_EQ(answer_for(kMumbai), kUsEast);
  EXPECT_EQ(successor->stop(), 0) << successor->err();
}

TEST_F(Replace, StandsBackIfTheFilesBrokeWhileItWasLoading) {
  begin_with(config_with_api());
  const auto successor = successor_overtaken_by(config_with_api(), [&] {
    folder_.write("gslbd.yaml", config_with_api({.service = "ttl: soon"}));
  });
  EXPECT_EQ(successor->wait(), 1);
  EXPECT_THAT(successor->err(), HasSubstr("soon"));
  EXPECT_EQ(reload_with(config_with_api({.service = "ttl: 7s"})).status, 200);
  EXPECT_EQ(served_ttl(), 7U);
}

TEST_F(Replace, RepeatsAReloadAndTurnsAwayADrainThatCameMeanwhile) {
  begin_with(config_with_api());
  const auto successor = frozen_successor();
  RawHttp call = accepted("/v1/drains", kForcedDrain);
  RawHttp write = accepted("/v1/changes", R"({"services": {"new.gslb.example.com": null}})");
  RawHttp reload = accepted_reload(config_with_api({.service = "ttl: 7s"}));

  successor->signal(SIGCONT);
  EXPECT_THAT(call.rest(), Not(HasSubstr("201 Created")));
  EXPECT_THAT(write.rest(), HasSubstr("has just been replaced"));
  EXPECT_THAT(reload.rest(), HasSubstr("200 OK"));
  ASSERT_TRUE(successor->wait_for("reloaded as generation 2"));
  ASSERT_EQ(line_.front().process().wait(), 0);
  EXPECT_EQ(served_ttl(), 7U);
  EXPECT_THAT(drains(), SizeIs(0));
  EXPECT_EQ(drain(kForcedDrain).status, 201);
  EXPECT_EQ(successor->stop(), 0) << successor->err();
}

TEST_F(Replace, GoesOnIfTheOldProcessDiesHalfWay) {
  begin_with(config_with_api());
  const auto successor = frozen_successor();
  line_.front().crash();
  DnsClient client(kNameserver);
  client.send({.name = kApp, .subnet = kMumbai});

  successor->signal(SIGCONT);
  EXPECT_EQ(client.receive().value_or(DnsReply()).summary(), kApSouth);
  EXPECT_EQ(drain(kForcedDrain).status, 201);
  EXPECT_EQ(successor->stop(), 0) << successor->err();
}

TEST_F(Replace, MovesXdpOverWithoutLosingAQuery) {
  const VethLink link(2);
  const std::string text =
      with(config_with_api({.rest = "xdp: {interface: near}"}), "[::1]:53", "198.51.100.1:53");
  try {
    begin_with(text);
  } catch (const std::runtime_error& error) {
    CANNOT_RUN(error.what());
  }
  const auto from_afar = [&] {
    std::optional<DnsClient> client;
    link.on_far_side([&] { client.emplace("198.51.100.1"); });
    return *std::move(client);
  };
  const Asker udp(from_afar, 32, kApSouth);
  ASSERT_TRUE(udp.gets_more_answers());
  for (int left = rounds_from("GSLB_TEST_REPLACEMENTS", 1); left > 0; --left) {
    replace_with(text);
    ASSERT_TRUE(udp.gets_more_answers());
    EXPECT_GT(admin_.metric(R"(gslbd_queries_total{transport="xdp",rcode="NOERROR"})"), 0);
  }
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
