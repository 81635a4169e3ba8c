#include <filesystem>
#include <regex>
#include <thread>

#include "tests/end_to_end/browser.h"
#include "tests/latency_end_to_end/latency_node.h"
#include "tests/latency_end_to_end/slow_link.h"
#include "tests/support/manual.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tests/support/private_network.h"

namespace gslb::test::latency_end_to_end_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

constexpr std::string_view kNginxSite = R"(
daemon off; master_process off; user root; pid pid; error_log stderr;
events {{}}
http {{
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  access_log access.log;
  include nginx-http.conf;
  server {{ listen {}:80; root .; default_type text/html; include nginx-server.conf; }}
}})";

// As Debian's has it, this logs every request. The last line is from the recipe.
constexpr std::string_view kHaproxySite = R"(
global
  maxconn 100
  nbthread 1
  log stderr format raw local0
defaults
  mode http
  log global
  option httplog
  option dontlognull
  option dontlog-normal
  default-server ssl verify none send-proxy
  timeout connect 30s
  timeout client 30s
  timeout server 30s
frontend site
  bind {}:80{}
  {}
)";

// Each runs its recipe as it is shipped, but for the folder of the logs.
class WebServer {
 public:
  void start_nginx(const std::string& address) {
    for (const char* name : {"nginx-http.conf", "nginx-server.conf", "beacon.js"}) {
      folder.write(name, std::regex_replace(read_source(std::string("packaging/latency/") + name),
                                            std::regex("/var/log/nginx"), folder.path()));
    }
    process.emplace(Command{peer_path("usr/sbin/nginx"), "-e", "stderr", "-p", folder.path(), "-c",
                            folder.write("nginx.conf", fmt::format(kNginxSite, address))});
    await(address);
  }

  void start_haproxy(const std::string& address, const std::string& more_binds = "") {
    const char* recipe = "packaging/latency/haproxy.cfg";
    const std::string rule = matches_in(read_source(recipe), "(use_backend .*)").at(0);
    process.emplace(
        Command{peer_path("usr/sbin/haproxy"), "-f",
                folder.write("site.cfg", fmt::format(kHaproxySite, address, more_binds, rule)),
                "-f", source_path(recipe)},
        ProcessOptions{.environment = {peer_library_setting()}});
    await(address);
  }

  TempFolder folder;
  std::optional<Process> process;

 private:
  void await(const std::string& address) const {
    const auto is_up = [&] { return http_get("http://" + address + "/").status != 0; };
    if (!wait_until([&] { return is_up() || !process->running(); }) || !process->running()) {
      throw std::runtime_error(process->output());
    }
  }
};

class Beacon : public PrivateNetworkTest {
 protected:
  void SetUp() override {
    PrivateNetworkTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(
        have_program(peer_path("usr/sbin/nginx")) && have_program(peer_path("usr/sbin/haproxy")),
        "nginx and HAProxy are not under build/peers; use ./run test");
  }

  // With the tag that the manual gives, on every view and without TLS.
  void write_page(const std::string& name, const std::string& attributes) const {
    std::string tag = fenced_blocks(read_source("docs/latency.md"), "html").at(0);
    tag = std::regex_replace(tag, std::regex("https:"), "http:");
    dublin_.folder.write(name, tag.insert(tag.find('>'), " data-share=1 " + attributes));
  }

  // HAProxy's standard output is no file, so what is new in it is piped.
  void ship_from_haproxy() {
    const std::string lines = virginia_.process->out().substr(shipped_bytes_);
    shipped_bytes_ += lines.size();
    if (lines.empty()) return;
    must_run(node_.gslbctl({"latency", "ship", "-", "--region", "us-east-1"}), {.input = lines});
  }

  bool views_until(const Browser& browser, const std::string& page, const char* endpoint) {
    return wait_until([&] {
      const size_t views = virginia_.process->out().size();
      browser.open("http://203.0.113.2/" + page);
      // A browser may drop a request, as when it sees the network change, and the beacon lets it
      // go.
      if (!wait_until([&] { return virginia_.process->out().size() > views; }, 10s)) return false;
      // Only one a second is kept.
      std::this_thread::sleep_for(1s);
      ship_from_haproxy();
      return node_.answer_for(kVisitor) == endpoint;
    });
  }

  WebServer virginia_;
  WebServer dublin_;
  WebServer mumbai_;
  LatencyNode node_;
  size_t shipped_bytes_ = 0;
};

TEST_F(Beacon, TheRecipesLogOnlyTheSubnetAndKeepVisitorsTextToItsOwnField) {
  for (const char* address : {"49.36.100.77", "2001:db8:5:6::7", "2001:db8::8"}) {
    must_run({"ip", "address", "add", address, "dev", "lo"});
  }
  dublin_.start_nginx("[2001:db8::8]");
  mumbai_.start_nginx("127.0.0.3");
  virginia_.start_haproxy("127.0.0.4", ",[2001:db8:5:6::7]:80");
  const auto visit = [](const char* from, const std::string& url) {
    const HttpOutcome outcome = http({.url = url, .curl_flags = {"--interface", from}});
    EXPECT_EQ(outcome.status, 204) << url << outcome.body;
  };
  for (const std::string site : {"http://[2001:db8::8]", "http://[2001:db8:5:6::7]"}) {
    visit("2001:db8:5:6::7", site + "/gslbd-beacon?again");
    visit("2001:db8::8", site + "/gslbd-timings?123");
  }
  for (const std::string site : {"http://127.0.0.3", "http://127.0.0.4"}) {
    visit(kVisitor, site + "/gslbd-timings?eu-west-1=1.5&x=%0A");
  }

  const auto logs = [&] {
    return dublin_.folder.read("gslbd-server-timed.log") +
           dublin_.folder.read("gslbd-browser-timed.log") +
           mumbai_.folder.read("gslbd-browser-timed.log") + virginia_.process->out();
  };
  EXPECT_TRUE(wait_until([&] { return std::ranges::count(logs(), '\n') >= 6; }));
  EXPECT_THAT(logs(), MatchesRegex("(2001:db8:5:: [0-9]+\n2001:db8:: \\?123\n"
                                   "49.36.100.0 \\?eu-west-1=1.5&x=%0A\n){2}"));
  EXPECT_THAT(mumbai_.folder.read("access.log") + virginia_.process->err(),
              Not(HasSubstr(kVisitor)));
}

TEST_F(Beacon, ABrowsersNetworkMovesToTheQuickerRegionWhoeverDoesTheTiming) {
  CANNOT_RUN_UNLESS(have_browser(), kNoBrowser);
  CANNOT_RUN_UNLESS(have_tun(), "/dev/net/tun cannot be opened");
  SlowLink link(kVisitor, {120ms, 10ms, 200ms});
  link.on_far_side([&] {
    virginia_.start_haproxy("203.0.113.1");
    dublin_.start_nginx("203.0.113.2");
    mumbai_.start_nginx("203.0.113.3");
  });
  write_page("server-timed", "");
  write_page("browser-timed", "data-report=http://203.0.113.1/gslbd-timings");
  node_.start(kBuildEverySecond);
  EXPECT_EQ(node_.answer_for(kVisitor), kMumbai);
  const Browser browser(
      {"--host-resolver-rules=MAP us-east-1.rtt.example.com 203.0.113.1,"
       "MAP eu-west-1.rtt.example.com 203.0.113.2,"
       "MAP ap-south-1.rtt.example.com 203.0.113.3"});
  {
    const auto shipping = [&](const WebServer& server, const char* region) {
      const std::string log = server.folder.path("gslbd-server-timed.log");
      return node_.gslbctl({"latency", "ship", log, "--region", region});
    };
    const Process from_dublin(shipping(dublin_, "eu-west-1"));
    const Process from_mumbai(shipping(mumbai_, "ap-south-1"));
    ASSERT_TRUE(views_until(browser, "server-timed", kDublin))
        << from_dublin.output() << virginia_.process->output();
    EXPECT_EQ(node_.answer_for(kOtherVisitor), kMumbai);
  }
  browser.open(node_.admin.url("/"));
  EXPECT_TRUE(browser.comes_to_show("#latency-networks", "From ap-south-1 to eu-west-1"));
  EXPECT_TRUE(browser.comes_to_show("#latency-countries", "India"));
  EXPECT_TRUE(browser.comes_to_show("#latency-map", node_.digest()));

  // From here on only the browser can tell that Dublin has become slow.
  link.set_round_trips({10ms, 200ms, 150ms});
  node_.gslbd.reset();
  std::filesystem::remove_all(node_.folder.path("state"));
  node_.start(kBuildEverySecond);
  EXPECT_TRUE(views_until(browser, "browser-timed", kVirginia)) << virginia_.process->out();
  EXPECT_EQ(browser.script_errors(), "");
}

}  // namespace
}  // namespace gslb::test::latency_end_to_end_tests
