#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/process_end_to_end/lone_server.h"
#include "tests/support/must.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::test::process_end_to_end_tests {
namespace {

class Polling : public LoneServer {
 protected:
  static std::string with(std::string_view regions, std::string_view services) {
    return fmt::format(
        "listen: 127.0.0.53\nworkers: 1\nadmin: {{}}\n"
        "zones: {{example.com: {{file: example.zone}}}}\nregions:\n{}services:\n{}",
        regions, services);
  }

  void start(std::string_view regions, std::string_view services) {
    gslbd_.emplace(folder_, with(regions, services));
  }

  static FileDescriptor listen_on(uint16_t port) {
    FileDescriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const sockaddr_in local{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    must(bind(listener.get(), reinterpret_cast<const sockaddr*>(&local), sizeof local) == 0,
         "bind");
    must(listen(listener.get(), SOMAXCONN) == 0, "listen");
    return listener;
  }
};

TEST_F(Polling, AHundredServicesOnOneAddressShareATcpProbe) {
  const FileDescriptor listener = listen_on(5432);
  std::string services;
  for (int id = 0; id < 100; ++id) {
    services += fmt::format(
        "  s{}.example.com: {{probe: {{type: tcp, port: 5432, interval: 1h}}, "
        "endpoints: [{{region: east, addresses: [127.0.0.1]}}]}}\n",
        id);
  }
  // It serves only once every probe has been made.
  start("  east: {location: [0, 90]}\n", services);

  int connections = 0;
  ASSERT_TRUE(wait_until([&] {
    while (FileDescriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC))) ++connections;
    return connections > 0;
  }));
  EXPECT_LE(connections, 2) << "the first, and perhaps that of its place in the hour";
}

TEST_F(Polling, GoesOnThroughAReloadThatIsLargeEnoughToBeStaged) {
  FileDescriptor listener = listen_on(5432);
  const auto services = [](int number) {
    std::string text;
    for (int id = 0; id < 100; ++id) text += fmt::format("  s{}.example.com: {{pool: p}}\n", id);
    text +=
        "pools:\n  p:\n    policy: failover\n"
        "    probe: {type: tcp, port: 5432, interval: 200ms, timeout: 5s}\n    endpoints:\n";
    for (int id = 0; id < 60; ++id) {
      text += fmt::format(
          "      - {{region: east, name: e{0}, addresses: 127.{1}.0.{0}, probe_address: {2}}}\n",
          id, number, id == 0 ? "127.0.0.1" : "127.0.0.2");
    }
    return text;
  };
  const auto other = must(MockRegion::start(must(SocketAddress::parse("127.0.0.2:5432"))));
  const std::string regions = "  east: {location: [0, 90]}\n";
  start(regions, services(1));
  EXPECT_EQ(answer("s0.example.com"), "127.1.0.0");

  folder_.write("gslbd.yaml", with(regions, services(2)));
  ASSERT_EQ(reload().status, 200);
  for (const char* name : {"s0.example.com", "s99.example.com"}) {
    EXPECT_EQ(answer(name), "127.2.0.0");
  }
  EXPECT_THAT(admin_.call("GET", "/metrics").body, ::testing::HasSubstr(R"(endpoint="e0"} 3)"));
  listener = {};
  EXPECT_TRUE(wait_until([] { return answer("s0.example.com") == "127.2.0.1"; }));
}

TEST_F(Polling, ASmallFeedStaysFreshBesideSixLargeOnes) {
  constexpr int kLargeFeeds = 6;
  constexpr Duration kInterval = 200ms;
  const auto small = must(MockRegion::start(must(SocketAddress::parse("127.0.0.1:8080"))));
  const auto large = must(MockRegion::start(must(SocketAddress::parse("127.0.0.1:8081"))));
  std::string page = "utilization 0.25\n";
  while (page.size() < 15'000'000) page += fmt::format("other{{pod=\"{}\"}} 1\n", page.size());
  large->set_reply("/metrics", {.body = page});

  std::string regions =
      fmt::format("  east: {{location: [0, 90], load: {{url: '{}', interval: {}}}}}\n",
                  small->url("/load"), format_duration(kInterval));
  for (int id = 0; id < kLargeFeeds; ++id) {
    regions += fmt::format(
        "  large{0}: {{location: [{0}, 0], load: {{url: '{1}', format: prometheus, "
        "interval: 5m, timeout: 5m}}}}\n",
        id, large->url("/metrics"));
  }
  start(regions, "  app.example.com: {endpoints: [{region: east, addresses: [127.1.0.1]}]}\n");

  const Time began = steady_now();
  Time polled_at = began;
  size_t polls = 0;
  Duration longest_gap{};
  const auto all_have_been_read = [&] {
    longest_gap = std::max(longest_gap, steady_now() - polled_at);
    if (const size_t count = small->request_count("/load"); std::exchange(polls, count) != count) {
      polled_at = steady_now();
    }
    const nlohmann::json status = nlohmann::json::parse(admin_.call("GET", "/v1/status").body);
    return std::ranges::count_if(status["regions"], [](const nlohmann::json& region) {
             return region["utilization"] == 0.25;
           }) == kLargeFeeds;
  };
  ASSERT_TRUE(wait_until(all_have_been_read, 3min)) << gslbd_->log();
  // A feed is stale after three intervals. A slow machine is allowed more, but not the whole wait
  // that reading the large ones first would mean.
  EXPECT_LT(to_seconds(longest_gap),
            to_seconds(std::max<Duration>(3 * kInterval, (steady_now() - began) / 2)));
}

}  // namespace
}  // namespace gslb::test::process_end_to_end_tests
