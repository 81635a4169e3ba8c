#include <gmock/gmock.h>

#include "tests/end_to_end/openapi.h"
#include "tests/end_to_end/status_page.h"
#include "tests/support/certificates.h"
#include "tests/support/must.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::ContainsRegex;

class StatusPageInAnIncident : public StatusPage {
 protected:
  void drain_a_part() {
    order({"drain", "ap-south-1", "--percent", "90", "--force"});
    expect_shown("#alarms", "ap-south-1 is 90% drained");
    EXPECT_THAT(text_of(kMumbaiCard), ContainsRegex("90% drained.*Takes\n10%"));
    EXPECT_THAT(ctl_text({"status"}), ContainsRegex("90% drained, takes 10% of its clients"));
    order({"undrain", "ap-south-1"});
    expect_shown("#services", "ap-south-1 warming up");
    const std::string status = ctl_text({"status"});
    EXPECT_THAT(status, ContainsRegex("warming up, at [0-9]+%"));
    EXPECT_THAT(status, ::testing::Not(ContainsRegex("drained")));
  }

  void lose_a_region_and_drain_another() {
    const std::string reason = "<img src=x onerror=alert(1)>" + std::string(120, 'w');
    browser_->submit("#explain [name=client]", kBoston);
    expect_shown("#explanation", "Sent to us-east-1");
    close_region(kUsEast);
    expect_shown("#explanation", "connection refused");
    order({"drain", "ap-south-1", "--reason", reason, "--force"});
    expect_shown("#alarms", "us-east-1 is down, ap-south-1 is drained");
    expect_shown("#services", "connection refused");
    browser_->submit("#explain [name=client]", kMumbai);
    for (const char* panel : {"#drains", "#events", "#explanation"}) expect_shown(panel, reason);
    EXPECT_EQ(browser_->evaluate("document.images.length"), 0);
    browser_->submit("#explain [name=client]", "<b>x");
    expect_shown("#explanation", "\"<b>x\" is not an address");
  }

  // The text before it, in the same line, counts the seconds.
  void lose_the_drained_region_with_text_selected() {
    EXPECT_EQ(browser_->evaluate("getSelection().collapse(document.getElementById('services')), "
                                 "find('connection refused')"),
              true);
    close_region(kApSouth);
    expect_shown("#alarms", "ap-south-1 is drained and down");
    expect_shown("#services", "ap-south-1 drained, down");
    EXPECT_EQ(browser_->evaluate("String(getSelection())"), "connection refused");
    EXPECT_THAT(text_of(kMumbaiCard), ContainsRegex("drained\ndown"));
    EXPECT_THAT(ctl_text({"status"}), ContainsRegex("ap-south-1 +drained, down +0/1"));
  }

  void expect_charts_and_zones() {
    expect_shown("#utilization-chart", "eu-west-1 30%");
    expect_shown("#share-chart", "eu-west-1 100%");
    expect_shown("#share-window", "Of 1 answer in the last");
    EXPECT_EQ(browser_->evaluate(
                  "document.querySelector('#share-chart path').getAttribute('d').includes('NaN')"),
              false);
    EXPECT_EQ(
        browser_->evaluate(R"(document.body.innerText.match(/\b\d\d:\d\d:\d\d(?! UTC|\.\d+Z)/))"),
        nullptr);
  }

  void lose_and_regain_the_server() {
    gslbd_->stop();
    expect_shown("#lost", "Lost the server");
    start({.rest = "admin: {listen: '0.0.0.0:8053'}"});
    expect_shown("#sign-in", "admin.token");
    sign_in("wrong");
    expect_shown("#sign-in", "Refused");
    sign_in(token("admin.token"));
    expect_shown("#regions", "No load feed");
    EXPECT_EQ(browser_->evaluate("document.getElementById('lost').hidden"), true);
  }

  void sign_in_over_tls() {
    const Certificate certificate(folder_, "ns1.example.com");
    gslbd_->stop();
    start({.load = "interval: 2s, ejection: {errors: errors, requests: requests}",
           .rest = fmt::format(
               "admin: {{listen: '0.0.0.0:8053', tls: {{cert_file: {}, key_file: {}}}}}",
               certificate.file, certificate.key_file)});
    browser_->open("https://127.0.0.1:8053/");
    expect_shown("#sign-in", "admin.token");
    EXPECT_EQ(browser_->evaluate("document.title"), "Sign in · gslbd");
    sign_in(token("load.token"));
    expect_shown("#sign-in", "Refused");
    sign_in(" " + token("admin.token"));
    expect_shown("#events", "serving 1 zone");
    expect_shown("#drains", "ap-south-1");
    browser_->open("https://127.0.0.1:8053/");
    expect_shown("#regions", "Errors");
  }

  void report(const char* address, double utilization, int errors, int requests) {
    const nlohmann::json load{
        {"utilization", utilization}, {"errors", errors}, {"requests", requests}};
    region(address).set_reply("/load", {.body = load.dump()});
  }

  void brown_out_and_run_out_of_capacity() {
    open_region(kUsEast);
    report(kEuWest, 0.3, 0, 0);
    expect_shown("#regions", "Errors\n0%");
    report(kEuWest, 1.4, 30, 100);
    expect_shown("#alarms .bad", "Failing requests, and still served: eu-west-1 fails 30%");
    expect_shown("#alarms .bad", "Over capacity: eu-west-1 at 140%");
    report(kUsEast, 1.4, 0, 0);
    expect_shown("#alarms .bad", "Every region that serves is over capacity");
    expect_shown("#regions", "brown-out");
    EXPECT_THAT(
        ctl_text({"status"}),
        ContainsRegex("Every region that serves is over capacity.*eu-west-1 fails 30%.*ERRORS"));
  }
};

TEST_F(StatusPage, ShowsHeldFailoversAndForceUps) {
  close_region(kUsEast);
  start({.service = "policy: failover, failback: 1h, exclusive: true", .rest = kLoopbackAdmin});
  browser_->open("http://127.0.0.1:8053/");
  order({"force-up", "us-east-1", "--for", "1h", "--reason", "<b>bad probe"});
  order({"drain", "eu-west-1", "--percent", "10"});
  expect_shown("#drains", "leaves the exclusive app.gslb.example.com alone");
  expect_shown("#alarms", "Failover held for app.gslb.example.com");
  expect_shown("#overrides", "<b>bad probe");
  expect_shown("#overrides", "and fails back at");
  expect_shown("#services", "us-east-1 held, forced up");
}

// The mock answers a watch with the list too, so the cluster is stale.
TEST_F(StatusPage, ShowsClustersAndTheirSkippedObjects) {
  const auto cluster = must(MockRegion::start(must(SocketAddress::parse("127.0.0.1:6443"))));
  cluster->set_reply("/api/v1/services",
                     {.body = R"({"metadata": {"resourceVersion": "1"}, "items": [
    {"metadata": {"name": "<b>web", "namespace": "shop", "labels": {"gslbd/steer": "true"},
                  "annotations": {"gslbd/hostname": "shop.gslb.example.com"}}}]})"});
  folder_.write("east.yaml",
                "contexts: [{name: c, context: {cluster: k}}]\n"
                "clusters: [{name: k, cluster: {server: 'http://127.0.0.1:6443'}}]\n");
  start({.rest = std::string(kLoopbackAdmin) +
                 "\nkubernetes: {clusters: {east: {kubeconfig: east.yaml, region: us-east-1, "
                 "names: '*.example.com'}}}\n"});
  browser_->open("http://127.0.0.1:8053/");
  expect_shown("#alarms", "Stale cluster: east");
  expect_shown("#clusters", "Service shop/<b>web skipped");
  expect_shown("#clusters", "its type is not LoadBalancer");
  browser_->submit("#explain [name=name]", "shop.gslb.example.com");
  expect_shown("#explanation", "in cluster east is skipped");
  EXPECT_EQ(
      departures_from_openapi("GET", "/v1/status", http_get("http://127.0.0.1:8053/v1/status")),
      std::vector<std::string>());
}

TEST_F(StatusPageInAnIncident, FollowsItThroughARestart) {
  start({.load = "interval: 2s", .rest = kLoopbackAdmin});
  browser_->open("http://127.0.0.1:8053/");
  expect_shown("#alarms", "Every region is up");
  EXPECT_EQ(answer_for(kBerlin), kEuWest);
  drain_a_part();
  lose_a_region_and_drain_another();
  lose_the_drained_region_with_text_selected();
  expect_charts_and_zones();
  expect_to_fit_a_phone();
  lose_and_regain_the_server();
  sign_in_over_tls();
  brown_out_and_run_out_of_capacity();
  EXPECT_EQ(browser_->evaluate("performance.getEntriesByType('resource')"
                               ".every(({name}) => name.startsWith(location.origin))"),
            true);
}

// Beside kApp there are s1 to s499. In us-east-1 the last 3 are probed at /few, and the 45 before
// them at /many.
class StatusPageOf500Services : public StatusPage {
 protected:
  static std::string more_services() {
    std::string yaml;
    for (int number = 1; number < 500; ++number) {
      const char* path = number > 496 ? "/few" : "/many";
      yaml += fmt::format(R"(  s{}.gslb.example.com: {{
    probe: {{type: http, port: 8080, host: shared, path: {}, interval: 200ms, timeout: 5s}},
    endpoints: [{{region: us-east-1, addresses: [{}]}}, {{region: eu-west-1, addresses: [{}]}},
                {{region: ap-south-1, addresses: [{}]}}]}}
)",
                          number, number > 451 ? path : "/healthz", kUsEast, kEuWest, kApSouth);
    }
    return yaml;
  }

  std::vector<std::string> listed() {
    return browser_->evaluate(
        "[...document.querySelectorAll('#services b')].map((b) => b.innerText.split('.')[0])");
  }

  void fail_three_and_drain_another_region() {
    region(kUsEast).set_reply("/few", {.status = 503});
    order({"drain", "ap-south-1", "--force"});
    expect_shown("#alarms",
                 "us-east-1 is degraded (3 of 500 endpoints down), ap-south-1 is drained");
    EXPECT_EQ(text_of("#states"), "500 in all\n3 down\n500 drained");
    const std::vector<std::string> names = listed();
    ASSERT_EQ(names.size(), 30U);
    EXPECT_THAT(std::span(names).first(4), ::testing::ElementsAre("s497", "s498", "s499", "app"));
    EXPECT_THAT(ctl_text({"status"}), ContainsRegex("WHY\ns497[^ ]* +us-east-1 +down"));
  }

  void reach_all_of_48_failing() {
    region(kUsEast).set_reply("/many", {.status = 503});
    expect_shown("#states", "48 down");
    browser_->click("#states button", "48 down");
    expect_shown("#services", "1–30 of 48");
    browser_->click("#services button", "Next");
    expect_shown("#services", "31–48 of 48");
    EXPECT_EQ(listed().size(), 18U);
    EXPECT_EQ(listed().back(), "s499");

    browser_->click("#service-region option", "eu-west-1");
    expect_shown("#services", "None matches");
    EXPECT_EQ(text_of("#states"), "500 in all\n0 down\n500 up");
    browser_->click("#states button", "500 in all");
    browser_->submit("#filter", " S49.gslb.example.com.");
    EXPECT_THAT(listed(), ::testing::ElementsAre("s49"));
  }

  void give_way_to_a_shared_pool() {
    std::string yaml;
    for (int number = 1; number < 500; ++number)
      yaml += fmt::format("  s{}.gslb.example.com: {{pool: edge}}\n", number);
    yaml += fmt::format(R"(pools: {{edge: {{
  probe: {{type: http, port: 8080, path: /few, interval: 200ms, timeout: 5s}},
  endpoints: [{{region: us-east-1, addresses: [{}]}}, {{region: eu-west-1, addresses: [{}]}},
              {{region: ap-south-1, addresses: [{}]}}]}}}}
)",
                        kUsEast, kEuWest, kApSouth);
    folder_.write("gslbd.yaml", config({.rest = yaml + kLoopbackAdmin}));
    order({"reload"});
    browser_->open("http://127.0.0.1:8053/");
    expect_shown("#alarms", "us-east-1 is degraded (1 of 2 endpoints down)");
    order({"drain", "eu-west-1", "--service", "s7.gslb.example.com", "--force"});
    expect_shown("#services", "eu-west-1 drained");
    EXPECT_THAT(listed(), ::testing::ElementsAre("pool edge", "s7", "app"));
    EXPECT_EQ(text_of("#states"), "500 in all\n499 down\n1 drained\n1 up");
    EXPECT_THAT(
        ctl_text({"status"}),
        ContainsRegex("pool edge .499 services. +us-east-1 +down.*\ns7[^ ]* +eu-west-1 +drained"));
    browser_->submit("#filter", "s49.gslb");
    EXPECT_THAT(listed(), ::testing::ElementsAre("pool edge"));
    expect_shown("#services", "s49.gslb.example.com");
  }

  void page_through_the_events() {
    browser_->click("#events button", "Last");
    expect_shown("#events", "serving 1 zone");
    const std::string last_page = text_of("#events");
    order({"undrain", "ap-south-1"});
    expect_shown("#drains", "None");
    EXPECT_EQ(text_of("#events"), last_page) << "a new event must not move an old page";
    browser_->click("#events button", "First");
    expect_shown("#events", "lifted");
    browser_->click("#event-region option", "eu-west-1");
    expect_shown("#events", "None");
  }
};

TEST_F(StatusPageOf500Services, PutsTroubleFirstAndReachesAllOfIt) {
  for (const auto& [address, mock] : regions_) {
    for (const char* path : {"/few", "/many"}) mock->set_reply(path, {});
  }
  start({.rest = more_services() + kLoopbackAdmin});
  browser_->open("http://127.0.0.1:8053/");
  fail_three_and_drain_another_region();
  expect_to_fit_a_phone();
  reach_all_of_48_failing();
  page_through_the_events();
  give_way_to_a_shared_pool();
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
