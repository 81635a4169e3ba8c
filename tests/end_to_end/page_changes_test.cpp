#include <gmock/gmock.h>

#include "tests/end_to_end/status_page.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class StatusPageSignedIn : public StatusPage {
 protected:
  static constexpr const char* kResult = "#change-result";
  static constexpr const char* kMarkup = "<img src=x onerror=alert(1)>";
  static constexpr const char* kPay = "api.pay.gslb.example.com";
  static constexpr const char* kTokens = R"(
admin:
  listen: 127.0.0.1:8053
  tokens:
    viewer: {file: viewer.token, can: read}
    pay: {file: pay.token, can: [read, drain, services], names: ['*.pay.gslb.example.com', pay-*]}
)";
  // The weights that matter are those of a pool which no service uses as its own.
  static constexpr const char* kObjects = R"(
pools:
  pay-east:
    policy: weighted
    endpoints:
      - {region: us-east-1, name: Stable, addresses: 127.1.0.1}
      - {region: us-east-1, name: canary, addresses: 127.1.0.2, weight: 0}
services:
  api.pay.gslb.example.com:
    policy: failover
    endpoints: [{pool: pay-east}, {region: eu-west-1, addresses: 127.2.0.1}]
  repay.gslb.example.com:
    policy: weighted
    endpoints: [{region: us-east-1, addresses: 127.1.0.1}, {region: eu-west-1, addresses: 127.2.0.1}]
)";

  void open_the_page(const std::string& load) {
    for (const std::string name : {"viewer", "pay"})
      folder_.write(name + ".token", name + "-secret-0123456789");
    start({.load = load, .rest = kTokens});
    folder_.write("objects.yaml", kObjects);
    order({"apply", folder_.path("objects.yaml")});
    browser_->open("http://127.0.0.1:8053/");
    expect_shown("#regions", load.empty() ? "No load feed" : "Reported");
  }

  void become(const std::string& name, const std::string& secret) {
    if (browser_->evaluate("sessionStorage.length") != 0)
      browser_->click("header button", "Sign out");
    expect_shown("#open-sign-in", "Sign in");
    browser_->click("header button", "Sign in");
    sign_in(secret);
    if (!name.empty()) expect_shown("#who", name);
  }

  std::vector<std::string> controls() {
    return browser_->evaluate(
        "[...document.querySelectorAll('[name=drain], [name=undrain], [name=weigh]')]"
        ".map((button) => `${button.name} ${button.value}`)");
  }

  bool can_confirm() {
    return browser_->evaluate(
        "document.querySelector('#change-confirm:enabled:not([hidden])') != null");
  }

  void confirm(const std::string& verb, const std::string& outcome) {
    expect_shown("#change-confirm", verb);
    browser_->click("#change-confirm", verb);
    expect_shown(kResult, outcome);
    browser_->click("#change-close", text_of("#change-close"));
  }

  static std::string pay() { return ask(kNameserver, {.name = kPay}).summary(); }

  void show_controls_by_rights() {
    EXPECT_THAT(controls(), IsEmpty());
    become("", "wrong");
    expect_shown("#sign-in", "Refused: the token is wrong");
    become("viewer", "viewer-secret-0123456789");
    EXPECT_THAT(controls(), IsEmpty());
    become("pay", "pay-secret-0123456789");
    EXPECT_THAT(controls(), ElementsAre(std::string("drain ") + kPay, "weigh v1/pools/pay-east"));
  }

  void drain_an_endpoint_of_the_team() {
    browser_->click("#services button", "Drain");
    browser_->click("#change option", "us-east-1, only endpoint pay-east/stable");
    browser_->click("#change button", "Preview");
    confirm("Drain", "Added drain");
    EXPECT_EQ(pay(), "127.1.0.2");
    expect_shown("#drains", "By status page (127.0.0.1) with token pay");
    browser_->click("#drains button", "Undrain");
    confirm("Undrain", "Lifted drain");
    EXPECT_EQ(pay(), kUsEast);
  }

  void open_the_weights_and_type(const std::string& stable, const std::string& canary) {
    browser_->click("#weights button", "Change");
    expect_shown("#change-form", "us-east-1/canary");
    browser_->type("[name=weight-0]", stable);
    browser_->type("[name=weight-1]", canary);
  }

  void shift_the_canary() {
    open_the_weights_and_type("0", "100");
    browser_->click("#change button", "Preview");
    expect_shown("#change-confirm", "Set weights");
    order({"weight", "pay-east", "stable=2"});
    expect_shown("#weights", "stable 2");
    confirm("Set weights", "last changed by revision 2");

    open_the_weights_and_type("0", "100");
    browser_->submit("[name=ramp]", "soon");
    expect_shown(kResult, "ramp must be a time");
    EXPECT_FALSE(can_confirm());
    browser_->submit("[name=ramp]", "1s");
    expect_shown(kResult, "All, IPv4\t100%\tus-east-1/pay-east/stable\tus-east-1/pay-east/canary");
    EXPECT_EQ(pay(), kUsEast);
    confirm("Set weights", "Revision 3");
    EXPECT_TRUE(wait_until([] { return pay() == "127.1.0.2"; }));
    expect_shown("#weights", "canary 100");
  }

  void read_the_revisions() {
    expect_shown("#revisions", "endpoints[1].weight: 0 → 100");
    browser_->click("#revisions button", "Differences");
    expect_shown(kResult, "ramp\t(none)\t1s");
    browser_->click("#change-close", "Close");
    for (const char* weight : {"canary=7", "canary=8"}) order({"weight", "pay-east", weight});
    folder_.write("gslbd.yaml", config({.probe = fmt::format("expect_body: '{}'", kMarkup),
                                        .rest = kLoopbackAdmin}));
    order({"reload"});
    expect_shown("#revisions", kMarkup);
    browser_->click("#revisions button", "Older");
    expect_shown("#revisions", "Revision 1");
    browser_->click("#revisions button", "Differences");
    expect_shown(kResult, "pool pay-east: added");
    EXPECT_EQ(browser_->evaluate("document.images.length"), 0);
    // That reload also withdrew the token.
    expect_shown("#sign-in", "Refused");
    EXPECT_THAT(controls(), IsEmpty());
  }

  void see_the_countries() {
    for (const char* client : {kMumbai, kMumbai, kMumbai, kBerlin})
      EXPECT_NE(answer_for(client), "");
    become("admin", token("admin.token"));
    expect_shown("#countries", "From a sample: 4 of the 4 steered answers");
    EXPECT_THAT(text_of("#countries"),
                ContainsRegex("India .IN. 75%\nap-south-1 100%\nGermany .DE. 25%\neu-west-1 100%"));
  }

  void drain_a_region_while_the_page_updates() {
    browser_->click(std::string(kMumbaiCard) + " button", "Drain");
    browser_->submit("[name=percent]", "lots");
    expect_shown(kResult, "percent: must be a number");
    browser_->submit("[name=percent]", "100");
    browser_->submit("[name=reason]", kMarkup);
    expect_shown(kResult, "eu-west-1\t100%");
    expect_shown(kResult, "eu-west-1\t30%\t60%");
    region(kUsEast).set_utilization(0.31);
    expect_shown("#regions", "31%");
    EXPECT_EQ(browser_->evaluate("document.activeElement.value"), kMarkup);
    EXPECT_EQ(answer_for(kMumbai), kApSouth);
    expect_to_fit_a_phone();
    confirm("Drain", "Added drain");
    EXPECT_EQ(answer_for(kMumbai), kEuWest);
    expect_shown("#drains", kMarkup);
  }

  // The objection arises only after the preview.
  void force_a_drain() {
    browser_->click("#regions > :nth-child(2) button", "Drain");
    browser_->click("#change button", "Preview");
    expect_shown("#change-confirm", "Drain");
    order({"drain", "us-east-1", "--force"});
    browser_->click("#change-confirm", "Drain");
    expect_shown(kResult, "it would leave no healthy endpoint for");
    EXPECT_FALSE(can_confirm());
    browser_->click("#change-override", "");
    EXPECT_TRUE(can_confirm());

    browser_->submit("[name=reason]", "another");
    expect_shown(kResult, "This would drain eu-west-1");
    EXPECT_THAT(text_of(kResult), HasSubstr("Refused unless forced"));
    EXPECT_FALSE(can_confirm()) << "the tick was for the preview before";
    browser_->click("#change-override", "");
    confirm("Drain by force", "Forced, although it would leave no healthy endpoint");
    expect_shown("#events", "forced drain");
    for (const char* name : {"us-east-1", "eu-west-1"}) order({"undrain", name});
  }

  void undrain_the_region() {
    browser_->click("#drains button", "Undrain");
    expect_shown(kResult, "Comes back from\tOf the traffic of ap-south-1\neu-west-1\t100%");
    EXPECT_THAT(text_of(kResult), HasSubstr(kMarkup));
    EXPECT_EQ(browser_->evaluate("document.images.length"), 0);
    confirm("Undrain", "Lifted drain");
    expect_shown("#drains", "None");
  }

  // The same server under another name is another origin, and this document has no policy.
  void write_from_another_origin() {
    browser_->open("http://localhost:8053/healthz");
    const auto outcome = [&](const std::string& options) {
      return browser_->evaluate(
          fmt::format("fetch('http://127.0.0.1:8053/v1/drains', {{method: 'POST', body: '{}', {}}})"
                      ".then((reply) => reply.type, () => 'blocked')",
                      R"({"region": "ap-south-1", "force": true})", options));
    };
    EXPECT_EQ(outcome("mode: 'no-cors', credentials: 'include'"), "opaque");
    EXPECT_EQ(outcome(fmt::format("headers: {{Authorization: 'Bearer {}'}}", token("admin.token"))),
              "blocked");
    EXPECT_THAT(browser_->script_errors(), HasSubstr("CORS"));
    EXPECT_THAT(ctl_json({"status"})["drains"], IsEmpty());
  }
};

TEST_F(StatusPageSignedIn, LetsATeamChangeWhatIsItsOwn) {
  open_the_page("");
  show_controls_by_rights();
  drain_an_endpoint_of_the_team();
  shift_the_canary();
  read_the_revisions();
}

TEST_F(StatusPageSignedIn, DrainsARegionOnlyAfterItsPreview) {
  open_the_page("interval: 2s");
  see_the_countries();
  drain_a_region_while_the_page_updates();
  force_a_drain();
  undrain_the_region();
  write_from_another_origin();
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
