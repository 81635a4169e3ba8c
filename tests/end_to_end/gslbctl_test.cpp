#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/end_to_end/operated.h"
#include "tests/support/certificates.h"
#include "tests/support/paths.h"
#include "tests/support/peers.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

using Gslbctl = Operated;

TEST_F(Gslbctl, DrainsExplainsAndUndrains) {
  start({.rest = kLoopbackAdmin});
  const std::string drained =
      ctl_text({"drain", "AP-South-1", "--for", "1h", "--reason", "new \33[2J switch"});
  EXPECT_THAT(drained, ContainsRegex("will have left by .* UTC \\(in 30s\\)"));
  EXPECT_THAT(drained, HasSubstr("headroom is unknown"));
  EXPECT_TRUE(comes_to_get(kMumbai, kEuWest));

  EXPECT_THAT(ctl_text({"status"}),
              ContainsRegex("ap-south-1 +100% +active .*new \\\\x1b\\[2J switch"));
  EXPECT_THAT(
      ctl_text({"explain", kApp, "--client", kMumbai}),
      ContainsRegex("1 +ap-south-1 +0 km +drained: new .*\n2 +eu-west-1 +[0-9]+ km +chosen"));
  EXPECT_THAT(ctl_text({"undrain", "ap-south-1"}), HasSubstr("Lifted"));
  EXPECT_TRUE(comes_to_get(kMumbai, kApSouth));
  EXPECT_EQ(ctl({"undrain", "ap-south-1"}).status, 1);
  EXPECT_THAT(ctl_text({"history", "--since", "1h"}),
              ContainsRegex(" drain +[^ ]+@.* undrain +[^ ]+@"));
}

TEST_F(Gslbctl, SaysHowToLiftADrainWithoutABookedOne) {
  start({.rest = kLoopbackAdmin});
  ASSERT_EQ(ctl({"drain", "ap-south-1", "--in", "2h", "--for", "30m"}).status, 0);
  const std::string said = ctl_text({"drain", "ap-south-1", "--percent", "30"});
  const std::string before = "To lift it: gslbctl ";
  Command hinted{program_path("gslbctl")};
  for (const std::string_view word :
       split(trim(std::string_view(said).substr(said.find(before) + before.size())), ' ')) {
    hinted.emplace_back(word);
  }
  EXPECT_EQ(run(hinted).status, 0) << said;
  EXPECT_EQ(ctl({"undrain"}).status, 2);
  EXPECT_EQ(ctl({"undrain", "ap-south-1", "--id", "ab"}).status, 2);
  EXPECT_THAT(ctl_text({"undrain", "ap-south-1"}), HasSubstr("which was booked for"));
}

TEST_F(Gslbctl, RefusesTheLastHealthyRegionUnlessForced) {
  close_region(kUsEast);
  close_region(kEuWest);
  start({.rest = kLoopbackAdmin});
  EXPECT_THAT(ctl_text({"status"}),
              ContainsRegex("eu-west-1 +down +[0-9: -]+ UTC .*connection refused"));

  const Finished refused = ctl({"drain", "ap-south-1"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("no healthy endpoint for app.gslb.example.com"));
  EXPECT_EQ(ctl_json({"status"})["drains"].size(), 0);
  EXPECT_THAT(ctl_text({"drain", "ap-south-1", "--force"}), HasSubstr("Forced, although"));
  EXPECT_TRUE(comes_to_get(kMumbai, kEuWest));
  EXPECT_THAT(ctl_text({"status"}), HasSubstr("Up, but drained: ap-south-1."));

  EXPECT_THAT(ctl({"drain", "eu-west-1"}).err, HasSubstr("none that it covers is healthy now"));
  for (const char* region : {"eu-west-1", "us-east-1"}) {
    ASSERT_EQ(ctl({"drain", region, "--force"}).status, 0);
  }
  EXPECT_THAT(ctl_text({"status"}), HasSubstr("its drains are ignored and no client leaves"));
}

TEST_F(Gslbctl, RefusesADrainThatTheOthersCannotAbsorb) {
  for (const char* address : {kUsEast, kEuWest, kApSouth}) region(address).set_utilization(0.7);
  start({.load = kFeeds, .rest = kLoopbackAdmin});
  ASSERT_TRUE(wait_until([&] {
    return ctl_json({"whatif", "--lose", "ap-south-1"})["headroom"] == "short";
  }));
  EXPECT_THAT(ctl_text({"whatif", "--lose", "ap-south-1"}),
              ContainsRegex("eu-west-1 +100% +70% +140% +105% +80%"));
  EXPECT_THAT(ctl({"drain", "ap-south-1"}).err, HasSubstr("lack the headroom"));
  EXPECT_THAT(ctl_text({"drain", "ap-south-1", "--percent", "10%", "--in", "1h", "--ramp", "5m"}),
              HasSubstr("Will drain 10% of ap-south-1 over 5m"));
  EXPECT_THAT(ctl_text({"status"}),
              ContainsRegex("ap-south-1 +up +1/1 +70% +utilization +80% +100%"));
}

TEST_F(Gslbctl, ReloadsAndStillDrainsWhileTheFileIsBroken) {
  start({.rest = kLoopbackAdmin});
  EXPECT_THAT(ctl_text({"reload"}), HasSubstr("generation 2"));
  folder_.write("gslbd.yaml", config({.service = "tll: 5s", .rest = kLoopbackAdmin}));
  const Finished rejected = ctl({"reload"});
  EXPECT_EQ(rejected.status, 1);
  EXPECT_THAT(rejected.err, HasSubstr("unknown key \"tll\""));
  EXPECT_THAT(ctl_text({"status"}), HasSubstr("The last reload was rejected"));
  EXPECT_EQ(ctl_json({"drain", "eu-west-1"})["region"], "eu-west-1");
}

TEST_F(Gslbctl, ADrainWaitsOutARestartAndExplainDoesWithoutTheServer) {
  start({.rest = kLoopbackAdmin});
  EXPECT_EQ(ctl_json({"explain", kApp, "--client", kMumbai})["live"], true);
  gslbd_->crash();
  EXPECT_EQ(ctl_json({"explain", kApp, "--client", kMumbai})["live"], false);

  const Process drain({program_path("gslbctl"), "-c",
                       folder_.write("copy.yaml", folder_.read("gslbd.yaml")), "drain",
                       "ap-south-1", "--retry-for", "1m"});
  start({.rest = kLoopbackAdmin});
  EXPECT_EQ(drain.wait(), 0) << drain.err();
  EXPECT_EQ(ctl_json({"status"})["drains"].size(), 1);
}

TEST_F(Gslbctl, ReachesAListenerWithTlsLocallyAndFromAfar) {
  const Certificate certificate(folder_, "ns1.example.com");
  start({.rest =
             fmt::format("admin: {{listen: '0.0.0.0:8053', tls: {{cert_file: {}, key_file: {}}}}}",
                         certificate.file, certificate.key_file)});
  EXPECT_EQ(ctl_json({"status"})["ready"], true);

  Command afar{program_path("gslbctl"), "status", "--server", "https://127.0.0.1:8053"};
  EXPECT_THAT(run(afar).err, HasSubstr("certificate"));
  afar.insert(afar.end(), {"--ca-file", certificate.file});
  EXPECT_THAT(run(afar).err, HasSubstr("--token-file"));
  afar.insert(afar.end(), {"--token-file", folder_.path("state/admin.token")});
  EXPECT_EQ(run(afar).status, 0);
}

TEST_F(Gslbctl, ChecksADelegationThroughAResolver) {
  CANNOT_RUN_UNLESS(have_peers(), kNoPeers);
  start();
  const Nsd parent("127.0.0.2",
                   {root_zone("127.0.0.2", ctl_text({"delegation", "gslb.example.com"}))});
  const Unbound resolver("127.0.0.3", "127.0.0.2");
  const Command check{"delegation", "gslb.example.com", "--resolver", "127.0.0.3", "--each-server"};
  EXPECT_THAT(ctl_text(check), ContainsRegex("answers with authority.*the delegation works"));

  std::string edited = config({});
  edited.insert(edited.find("{name: ns1"), "ns2.example.net, ");
  folder_.write("gslbd.yaml", edited);
  EXPECT_THAT(ctl(check).out, ContainsRegex("failed +gslb.example.com. NS +the resolver has"));

  folder_.write("gslbd.yaml", "zones: {other.example.com: {nameservers: [ns.example.net]}}");
  const Finished undelegated = ctl({"delegation", "other.example.com", "--resolver", "127.0.0.3"});
  EXPECT_EQ(undelegated.status, 1);
  EXPECT_THAT(undelegated.out, HasSubstr("NXDOMAIN"));
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
