#include "probes/client/http_client.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <thread>

#include "probes/client/curl_multi.h"
#include "probes/client/stall_meter.h"
#include "tests/probes/prober_fixture.h"
#include "tests/support/must.h"

namespace gslb::test::probes_tests {
namespace {

using enum probes::TransferOutcome;

// Stands in for the system's resolver. Lookups of names under "slow." last until the test ends.
struct FakeNames {
  probes::Resolution look_up(const std::string& name) {
    ++lookups;
    if (name.starts_with("slow.")) released.wait();
    if (name == "absent.test") return {.cause = "no such name", .nonexistent = true};
    if (name == "unsure.test") return {.cause = "try again"};
    if (name == "FINE.test") return {.addresses = {must(IpAddress::parse("127.0.0.2"))}};
    return {.addresses = {must(IpAddress::parse("::1")), must(IpAddress::parse("127.0.0.1"))}};
  }

  std::atomic<int> lookups = 0;
  std::shared_future<void> released;
};

class HttpClientTest : public PrivateNetworkTest {
 protected:
  HttpClientTest() { names_->released = release_.get_future(); }

  probes::HttpRequest request_to(const std::string& host, const std::string& path = "/") const {
    return {.url = fmt::format("http://{}:{}{}", host, region_->address().port, path),
            .timeout = kPatience};
  }

  probes::HttpResponse fetch(probes::HttpRequest request) {
    probes::HttpResponse response;
    client_.start(std::move(request), [&](probes::HttpResponse got) {
      response = std::move(got);
      loop_.stop();
    });
    loop_.run();
    return response;
  }

  std::unique_ptr<MockRegion> region_ = start_mock();
  std::promise<void> release_;
  std::shared_ptr<FakeNames> names_ = std::make_shared<FakeNames>();
  Loop loop_;
  probes::HttpClient client_{loop_,
                             [names = names_](const auto& name) { return names->look_up(name); }};
};

TEST_F(HttpClientTest, AMultiHandleIsDisusedOnlyLongAfterItsLastTransfer) {
  probes::CurlMulti multi(loop_, [](void* /*owner*/, CURLcode /*result*/) {});
  const std::unique_ptr<MockRegion> hanging = start_mock();
  hanging->set_health(MockHealth::kHanging);
  const std::string url = fmt::format("http://{}/", hanging->address().to_string());
  const Owner<CURL, curl_easy_cleanup> easy(curl_easy_init());
  curl_easy_setopt(easy.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(easy.get(), CURLOPT_PROXY, "");
  curl_multi_add_handle(multi.get(), easy.get());
  EXPECT_FALSE(multi.is_disused(steady_now()));

  EXPECT_TRUE(fetch(request_to("127.0.0.1")).answered());  // Meanwhile the other connects.
  EXPECT_FALSE(multi.is_disused(steady_now() + 24h));
  curl_multi_remove_handle(multi.get(), easy.get());
  EXPECT_FALSE(multi.is_disused(steady_now()));
  EXPECT_TRUE(multi.is_disused(steady_now() + 24h));
}

TEST_F(HttpClientTest, SendsABodyAndReturnsTheReply) {
  region_->set_reply("/put", {.status = 201, .body = "made", .headers = {{"X-Id", "7"}}});
  probes::HttpRequest request = request_to("127.0.0.1", "/put");
  request.method = "PUT";
  request.body = std::string(100000, '\0');
  const probes::HttpResponse response = fetch(request);
  EXPECT_EQ(response.outcome, kAnswered);
  EXPECT_EQ(response.status, 201);
  EXPECT_EQ(response.body, "made");
  EXPECT_EQ(probes::find_header(response.headers, "x-id"), "7");
  EXPECT_EQ(region_->requests().at(0).body, request.body);
  EXPECT_EQ(client_.active(), 0);
}

TEST_F(HttpClientTest, StreamsPastTheBodyLimit) {
  region_->set_reply("/", {.body = std::string(100000, 'x')});
  probes::HttpRequest request = request_to("127.0.0.1");
  request.max_body = 10;
  request.timeout = {};
  EXPECT_EQ(fetch(request).outcome, kFailed);
  size_t streamed = 0;
  request.on_data = [&](std::string_view piece) { return (streamed += piece.size()) > 0; };
  EXPECT_EQ(fetch(request).outcome, kAnswered);
  EXPECT_EQ(streamed, 100000);
}

TEST_F(HttpClientTest, OpensANewConnectionUnlessAllowedToReuseOne) {
  probes::HttpRequest request = request_to("127.0.0.1");
  for (const bool reuse : {false, false, true, true}) {
    request.reuse_connection = reuse;
    EXPECT_EQ(fetch(request).status, 200);
  }
  const std::vector<MockRequest> seen = region_->requests();
  EXPECT_NE(seen.at(0).client, seen.at(1).client);
  EXPECT_EQ(seen.at(2).client, seen.at(3).client);
}

TEST_F(HttpClientTest, NeverCallsBackForACancelledRequest) {
  for (const char* host : {"127.0.0.1", "fine.test", "bad host"}) {
    client_.cancel(client_.start(request_to(host), [](const auto&) { ADD_FAILURE(); }));
  }
  EXPECT_EQ(fetch(request_to("fine.test")).status, 200);
}

TEST_F(HttpClientTest, TriesEachAddressOfANameAndBlamesOnlyANameThatDoesNotExist) {
  EXPECT_EQ(fetch(request_to("fine.test")).status, 200);
  const probes::HttpResponse absent = fetch(request_to("absent.test"));
  EXPECT_EQ(absent.outcome, kFailed);
  EXPECT_EQ(absent.cause, "cannot resolve absent.test: no such name");
  EXPECT_EQ(fetch(request_to("unsure.test")).outcome, kLocalFault);
}

// The two spellings are one name to libcurl and two to our resolver, which spares a wait for
// expiry.
TEST_F(HttpClientTest, FollowsANameToItsNewAddress) {
  EXPECT_EQ(fetch(request_to("fine.test")).status, 200);
  EXPECT_EQ(fetch(request_to("FINE.test")).cause, "connection refused");
}

TEST_F(HttpClientTest, CarriesOnWhileLookupsHang) {
  for (int i = 0; i < 30; ++i) {
    client_.start(request_to(fmt::format("slow.{}.test", i % 10)), [](const auto&) {});
  }
  EXPECT_EQ(fetch(request_to("fine.test")).status, 200);
  probes::HttpRequest impatient = request_to("slow.0.test");
  impatient.timeout = 20ms;
  const probes::HttpResponse response = fetch(impatient);
  EXPECT_EQ(response.outcome, kLocalFault);
  EXPECT_EQ(response.cause, "cannot resolve slow.0.test: timed out");
  EXPECT_TRUE(wait_until([&] { return names_->lookups == 11; })) << names_->lookups;
}

TEST_F(HttpClientTest, DoesNotBlameTheServerForAStalledLoop) {
  region_->set_health(MockHealth::kHanging);
  Timer stall(loop_, [] { std::this_thread::sleep_for(300ms); });
  stall.start(0s);
  probes::HttpRequest request = request_to("127.0.0.1");
  request.timeout = 100ms;
  const probes::HttpResponse response = fetch(request);
  EXPECT_EQ(response.outcome, kLocalFault);
  EXPECT_THAT(response.cause, ::testing::StartsWith("this process stalled"));

  stall.start(0s);
  request.timeout = 400ms;
  const probes::HttpResponse extended = fetch(request);
  EXPECT_TRUE(extended.elapsed > 650ms || extended.outcome == kLocalFault)
      << "a shorter stall is added to the timeout";
}

TEST(StallMeter, RemembersAPauseThatOutlastedEveryWait) {
  Loop loop;
  probes::StallMeter meter(loop);
  const probes::StallMeter::Wait overdue = meter.begin(20ms);
  std::this_thread::sleep_for(100ms);
  Timer next_probe(loop, [&] {
    meter.begin(20ms);
    loop.stop();
  });
  next_probe.start(50ms);
  loop.run();
  EXPECT_GT(meter.longest(overdue), overdue.timeout);
}

TEST_F(HttpClientTest, ALoopThatIsAlwaysShortOfCpuStillTellsAHangingServerFromASoundOne) {
  Timer starve(loop_, [] { std::this_thread::sleep_for(60ms); });
  starve.repeat(1ms);
  probes::HttpRequest request = request_to("127.0.0.1");
  request.timeout = 400ms;
  EXPECT_NE(fetch(request).outcome, kFailed);

  // On a busy machine one stall may be longer than the timeout, which proves nothing.
  region_->set_health(MockHealth::kHanging);
  probes::HttpResponse response;
  ASSERT_TRUE(wait_until([&] {
    response = fetch(request);
    return response.outcome != kLocalFault;
  }));
  EXPECT_EQ(response.cause, "timed out after 400ms");
  EXPECT_GT(response.elapsed, 2 * request.timeout);
}

}  // namespace
}  // namespace gslb::test::probes_tests
