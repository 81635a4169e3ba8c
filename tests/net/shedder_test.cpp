#include "server/net/shedder.h"

#include <thread>

#include "server/net/flood_filter.h"
#include "server/net/udp.h"
#include "tests/net/lone_worker.h"
#include "tests/support/socket_filter.h"

namespace gslb::test::net_tests {
namespace {

constexpr Time kShedderEpoch(1'800'000'000s);

// Offers `queries` (junk, unproven, proven) in a batch every 10 ms, one batch for each fill. The
// result is the last batch, with '-' for each query shed.
std::string survivors(const std::vector<double>& fills, std::string_view queries) {
  net::Shedder shedder;
  Time now = kShedderEpoch;
  std::string kept;
  for (const double fill : fills) {
    shedder.observe({.fill = fill}, now += 10ms);
    kept = queries;
    for (char& query : kept) {
      const auto worth = static_cast<net::Worth>(std::string_view("jup").find(query));
      if (shedder.overloaded() && shedder.judge(worth)) query = '-';
    }
  }
  return kept;
}

std::vector<double> steady_then(double fill, const std::vector<double>& after = {}) {
  std::vector<double> fills(10, fill);
  fills.insert(fills.end(), after.begin(), after.end());
  return fills;
}

TEST(Shedder, DropsTheLeastValuableAndOnlyWhenBehind) {
  std::vector<double> long_calm(101, 0);
  long_calm.push_back(1);
  const struct {
    std::string_view why;
    std::vector<double> fills;
    std::string_view queries, want;
  } cases[] = {
      {"a queue that keeps up", steady_then(0.3), "jup", "jup"},
      {"bursts that clear", {1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 1}, "jup", "jup"},
      {"a standing backlog", steady_then(0.5), "jup", "-up"},
      {"a queue close to overflowing", steady_then(0.9), "jup", "--p"},
      {"spare capacity still serves junk", steady_then(0.9, {0.3}), "jup", "jup"},
      {"a relapse is met at once", steady_then(0.9, {0.3, 0.5}), "jup", "-up"},
      {"a burst long afterwards", steady_then(0.9, long_calm), "jup", "jup"},
      {"no proven query to make room for", steady_then(0.9), "ju", "-u"},
      {"no real query to make room for", steady_then(0.9), "jj", "jj"},
  };
  for (const auto& [why, fills, queries, want] : cases) {
    EXPECT_EQ(survivors(fills, queries), want) << why;
  }
}

TEST(Shedder, LeavesRoomAboveEachKindAndIsOverloadedWhileItsGateDrops) {
  net::Shedder shedder;
  shedder.rely_on_gate();
  Time now = kShedderEpoch;
  shedder.observe({.fill = 0.75}, now);
  shedder.observe({.fill = 0.75}, now += 50ms);
  EXPECT_EQ(shedder.room().junk + shedder.room().unproven, 0);
  shedder.judge(net::Worth::kProven);
  EXPECT_FALSE(shedder.judge(net::Worth::kUnproven)) << "what the gate let in is answered";

  const auto is_overloaded_after = [&](int drops_in_every) {
    for (int review = 0; review < 40; ++review) {
      shedder.observe({.fill = 0.2}, now += 50ms);
      shedder.observe_gate(review % drops_in_every == 0);
    }
    return shedder.overloaded();
  };
  EXPECT_TRUE(is_overloaded_after(1));
  EXPECT_GT(shedder.room().junk, 0);
  EXPECT_GT(shedder.room().unproven, shedder.room().junk);
  EXPECT_FALSE(is_overloaded_after(3)) << "bursts";
}

class Shedding : public LoneWorker {
 protected:
  std::optional<DnsReply> offer(const Question& question) {
    return offer_bytes(encode_query(question));
  }

  std::optional<DnsReply> offer_bytes(const std::string& query) {
    std::array<uint8_t, query::kMaxUdpReplySize> reply{};
    net::Datagram datagram{.message = zones::to_bytes(query), .reply = reply};
    answerer_.begin_batch();
    answerer_.answer_datagrams(net::Carrier::kUdp, shedder_, {&datagram, 1});
    if (datagram.reply.empty()) return std::nullopt;
    return decode_reply(std::string(zones::to_chars(datagram.reply)));
  }

  // A socket with room for about 500 queries, offered more than that while nobody reads.
  void overfill(DnsClient& client) {
    const std::string real = encode_query(kApp);
    const std::string junk = encode_query(kAbsent);
    for (int i = 0; i < 1000; ++i) client.send_bytes(i % 8 == 0 ? real : junk);
  }

  void serve_small_socket() {
    sockets_ = must(net::open_sockets({.workers = 1}));
    net::prepare_udp_socket(sockets_.udp[0].get());
    net::set_socket_option(sockets_.udp[0].get(), SOL_SOCKET, SO_RCVBUF, 212992);
    transport_.emplace(loop_, sockets_.udp[0].get(), answerer_, *batch_);
  }

  net::Shedder shedder_;
  std::unique_ptr<net::DatagramBatch> batch_ = std::make_unique<net::DatagramBatch>();
  std::shared_ptr<net::FloodFilter> filter_;
  std::optional<net::UdpTransport> transport_;
};

TEST_F(Shedding, RanksRealQueriesAndCountsEachKindShed) {
  Question proven{.name = kApp.name, .cookie = "8 bytes!"};
  proven.cookie = offer(proven).value().cookie;
  shedder_.observe({.fill = 1}, kShedderEpoch);
  shedder_.observe({.fill = 1}, kShedderEpoch + 100ms);

  EXPECT_TRUE(offer(proven));
  EXPECT_FALSE(offer(kApp));
  EXPECT_FALSE(offer(kAbsent));
  EXPECT_FALSE(offer({.name = "example.org"}));
  shedder_.observe({.age = 3s}, kShedderEpoch + 200ms);
  EXPECT_FALSE(offer(proven));

  EXPECT_EQ(traffic().drops(net::Drop::kShedUnproven), 1);
  EXPECT_EQ(traffic().drops(net::Drop::kShedJunk), 2);
  EXPECT_EQ(traffic().drops(net::Drop::kShedStale), 1);

  answerer_.post(app_orders(/*shed_load=*/false));
  shedder_.observe({.fill = 1, .age = 3s}, kShedderEpoch + 300ms);
  EXPECT_TRUE(offer(kAbsent));
}

TEST_F(Shedding, SparesAFewUpdatesInEachBatch) {
  shedder_.observe({.fill = 1}, kShedderEpoch);
  shedder_.observe({.fill = 1}, kShedderEpoch + 100ms);
  offer(kApp);
  const std::string update = encode_update("example.com", {}, {"www 0 ANY A \\# 0"});
  for (uint32_t i = 0; i < net::Shedder::kSpareErrands; ++i) EXPECT_TRUE(offer_bytes(update));
  EXPECT_FALSE(offer_bytes(update));
  shedder_.observe({.fill = 1}, kShedderEpoch + 101ms);
  EXPECT_TRUE(offer_bytes(update));
}

TEST_F(Shedding, KeepsRoomForCookiesWithAFilterThatIsPutBackIfRemoved) {
  serve_small_socket();
  const int socket = sockets_.udp[0].get();
  const auto loaded = net::load_socket_filter(loop_, {&socket, 1});
  CANNOT_RUN_UNLESS(loaded, loaded.error().message);
  filter_ = *loaded;
  filter_->follow(serve_app()->catalog);
  transport_->shed_at(*filter_->gate_of(socket), loop_);

  DnsClient first_contact("127.0.0.1");
  Question proven{.name = kApp.name, .cookie = "8 bytes!"};
  first_contact.send(proven);
  run_once();
  proven.cookie = first_contact.receive().value().cookie;

  DnsClient flooder("127.0.0.1");
  const std::string real = encode_query(kApp);
  const auto flood = [&] {
    for (int i = 0; i < 600; ++i) flooder.send_bytes(real);
  };
  const auto flood_until_filtered = [&] {
    return run_until([&] {
      const bool is_filtered = has_bpf_filter(socket);
      flood();
      return is_filtered;
    });
  };
  ASSERT_TRUE(flood_until_filtered());
  const net::Gate& gate = *filter_->gate_of(socket);
  const auto overflows = [&] { return net::udp_overflows(socket) - gate.dropped(); };
  // A pause of this thread is a stall of the worker, which opens the gate and spoils the attempt.
  const auto answers_every_cookie = [&] {
    EXPECT_TRUE(flood_until_filtered());
    run_once();
    const uint64_t earlier_overflows = overflows();
    DnsClient resolver("127.0.0.1");
    for (int round = 0; round < 20; ++round) {
      run_once();
      flood();
      resolver.send(proven);
    }
    int answers = 0;
    return overflows() == earlier_overflows && run_until([&] {
             while (resolver.receive(0s)) ++answers;
             return answers == 20;
           });
  };
  EXPECT_TRUE(wait_until(answers_every_cookie));
  EXPECT_GT(gate.dropped(net::bpf::kDropUnproven), 0);

  // As a successor does when it is handed the socket.
  net::prepare_udp_socket(socket);
  EXPECT_FALSE(has_bpf_filter(socket));
  net::set_socket_option(socket, SOL_SOCKET, SO_RCVBUF, 212992);
  EXPECT_TRUE(flood_until_filtered());
}

TEST_F(Shedding, BeginsWhenASocketStaysFull) {
  serve_small_socket();
  DnsClient client("127.0.0.1");
  EXPECT_TRUE(run_until([&] {
    overfill(client);
    return traffic().drops(net::Drop::kShedJunk) > 0;
  }));
  EXPECT_EQ(traffic().drops(net::Drop::kShedUnproven), 0);
  EXPECT_GT(net::udp_overflows(sockets_.udp[0].get()), 0);
}

TEST_F(Shedding, DiscardsABacklogThatNobodyWaitsFor) {
  serve_small_socket();
  DnsClient client("127.0.0.1");
  // The kernel may begin to stamp packets only some time after it is asked to.
  EXPECT_TRUE(run_until([&] {
    overfill(client);
    std::this_thread::sleep_for(2100ms);
    run_once();
    return traffic().drops(net::Drop::kShedStale) > 0;
  }));
}

}  // namespace
}  // namespace gslb::test::net_tests
