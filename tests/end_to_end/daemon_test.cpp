#include <gmock/gmock.h>

#include <csignal>

#include "tests/end_to_end/three_regions.h"
#include "tests/support/paths.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Daemon = ThreeRegions;

Finished run_gslbd(const Command& arguments) {
  Command command{program_path("gslbd")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run(command);
}

TEST_F(Daemon, ExitsWithTheDocumentedStatuses) {
  const std::string good = folder_.write("good.yaml", config({}));
  EXPECT_EQ(run_gslbd({"--help"}).status, 0);
  EXPECT_THAT(run_gslbd({"--version"}).out, ::testing::StartsWith("gslbd 0."));
  EXPECT_EQ(run_gslbd({"-c", good, "--check"}).status, 0);
  EXPECT_EQ(run_gslbd({"-c", folder_.path("absent.yaml")}).status, 1);
  EXPECT_EQ(run_gslbd({}).status, 2);
  EXPECT_EQ(run_gslbd({"-c", good, "--chekc"}).status, 2);
  EXPECT_EQ(run_gslbd({"-c", good, "--check", "--replace"}).status, 2);
}

TEST_F(Daemon, CheckingAndStartingReportTheSameErrors) {
  const std::string bad =
      folder_.write("bad.yaml", config({.service = "tttl: 5s", .probe = "intervall: 1s"}));
  const Finished checked = run_gslbd({"-c", bad, "--check"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.err, AllOf(HasSubstr("bad.yaml:14:5: "), HasSubstr(R"(did you mean "ttl")"),
                                 HasSubstr(R"(did you mean "interval")")));
  EXPECT_EQ(run_gslbd({"-c", bad}).err, checked.err);
}

TEST_F(Daemon, ASecondOneOnTheSamePortFails) {
  start();
  const TempFolder elsewhere;
  const Finished second =
      run_gslbd({"-c", elsewhere.write("gslbd.yaml",
                                       "listen: 127.0.0.53:53\n"
                                       "zones: {example.org: {nameservers: ns.example.net}}")});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("127.0.0.53:53"));
}

TEST_F(Daemon, NeedsNoGeoSettings) {
  std::string text = config({});
  text.insert(text.find("geo:"), "# ");
  gslbd_.emplace(folder_, text);
  EXPECT_EQ(answer_for(kMumbai), kApSouth);
  EXPECT_EQ(answer_for(kBerlin), kEuWest);
  EXPECT_EQ(answer_for("2405:201::/48"), kApSouth);
}

TEST_F(Daemon, ReloadsOnHangUpKeepingHealthAndIgnoringABrokenFile) {
  close_region(kApSouth);
  start();
  folder_.write("gslbd.yaml", config({.service = "ttl: 7s"}));
  gslbd_->process().signal(SIGHUP);
  ASSERT_TRUE(gslbd_->wait_for_log("reloaded as generation 2"));

  folder_.write("gslbd.yaml", config({.service = "ttl: soon"}));
  gslbd_->process().signal(SIGHUP);
  ASSERT_TRUE(gslbd_->wait_for_log("reload rejected (1 error); still serving generation 2"));
  const DnsReply reply = ask(kNameserver, {.name = kApp, .subnet = kMumbai});
  EXPECT_EQ(reply.summary(), kEuWest);
  EXPECT_EQ(reply.answer.at(0).ttl, 7U);
}

using Demo = PrivateNetworkTest;

TEST_F(Demo, ShowsAFailoverASpillADrainAndACanary) {
  const Finished demo = run({source_path("scripts/demo.sh"), program_path(""), "--once"}, {}, 200s);
  EXPECT_EQ(demo.status, 0) << demo.err;
  EXPECT_THAT(demo.out,
              AllOf(HasSubstr("http://127.0.0.1:5380/"), HasSubstr("drained: maintenance")));
  EXPECT_THAT(demo.out, AllOf(HasSubstr("IN\tA\t203.0.113.10\nThat is ap-south-1."),
                              HasSubstr("That is us-east-1."), HasSubstr("The answer moved after"),
                              HasSubstr("is up"), HasSubstr("shedding load")));
  EXPECT_THAT(demo.out, AllOf(HasSubstr("200  stable"), HasSubstr("end:\n  200  canary")));
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
