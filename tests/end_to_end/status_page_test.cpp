#include <gtest/gtest.h>

#include "base/text.h"
#include "tests/end_to_end/browser.h"
#include "tests/end_to_end/operated.h"

namespace gslb::test {
namespace {

// One test, since a browser takes long to start.
class StatusPage : public Operated {
 protected:
  void SetUp() override {
    Operated::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(have_browser(), kNoBrowser);
    browser_.emplace();
  }

  void expect_shown(const std::string& selector, const std::string& text) {
    ASSERT_TRUE(browser_->comes_to_show(selector, text))
        << text << " is not in " << selector << ":\n"
        << browser_->evaluate("document.body.innerText") << browser_->script_errors();
  }

  void follow_an_incident() {
    const std::string reason = "<img src=x onerror=alert(1)>" + std::string(120, 'w');
    close_region(kUsEast);
    EXPECT_EQ(ctl({"drain", "ap-south-1", "--reason", reason, "--force"}).status, 0);
    expect_shown("#alarms", "us-east-1 is down, ap-south-1 is drained");
    expect_shown("#services", "connection refused");
    browser_->submit("#explain [name=client]", kMumbai);
    expect_shown("#explanation", "Sent to eu-west-1");
    for (const char* panel : {"#drains", "#events", "#explanation"}) expect_shown(panel, reason);
    EXPECT_EQ(browser_->evaluate("document.images.length"), 0);

    browser_->resize(360, 740);
    EXPECT_EQ(browser_->evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
    browser_->submit("#explain [name=client]", "<b>x");
    expect_shown("#explanation", "\"<b>x\" is not an address");
  }

  void lose_and_regain_the_server() {
    gslbd_->stop();
    expect_shown("#lost", "Lost the server");
    start({.rest = "admin: {listen: '0.0.0.0:8053'}"});
    expect_shown("#sign-in", "admin.token");
    browser_->submit("#sign-in input", "wrong");
    expect_shown("#sign-in", "Refused");
    browser_->submit("#sign-in input", std::string(trim(folder_.read("state/admin.token"))));
    expect_shown("#regions", "No load feed");
    EXPECT_EQ(browser_->evaluate("document.getElementById('lost').hidden"), true);
  }

  std::optional<Browser> browser_;
};

TEST_F(StatusPage, FollowsAnIncidentAndARestart) {
  start({.load = kFeeds, .rest = kLoopbackAdmin});
  browser_->open("http://127.0.0.1:8053/");
  expect_shown("#alarms", "Every region is up");
  EXPECT_EQ(answer_for(kBerlin), kEuWest);
  follow_an_incident();
  expect_shown("#utilization-chart", "eu-west-1 30%");
  expect_shown("#share-chart", "eu-west-1");
  EXPECT_EQ(browser_->evaluate(
                "document.querySelector('#share-chart path').getAttribute('d').includes('NaN')"),
            false);
  lose_and_regain_the_server();

  EXPECT_EQ(browser_->evaluate("performance.getEntriesByType('resource')"
                               ".every(({name}) => name.startsWith(location.origin))"),
            true);
  EXPECT_EQ(browser_->script_errors(), "");
}

}  // namespace
}  // namespace gslb::test
