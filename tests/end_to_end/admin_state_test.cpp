#include <sched.h>
#include <sys/mount.h>

#include <filesystem>
#include <list>
#include <set>
#include <thread>

#include "base/random.h"
#include "tests/end_to_end/administered.h"
#include "tests/support/must.h"
#include "tests/support/rounds.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::SizeIs;
using StoredState = Administered;

class Crashes : public Administered {
 protected:
  static constexpr int kDrainsAtOnce = 3;

  static std::string order(const std::string& key) {
    return fmt::format(R"({{"region": "ap-south-1", "reason": "{}"}})", key);
  }

  // Each call comes with the key that it carries.
  std::map<std::string, RawHttp> send_drains(int round) {
    std::map<std::string, RawHttp> calls;
    for (int i = 0; i < kDrainsAtOnce; ++i) {
      const std::string key = fmt::format("{}.{}", round, i);
      calls.try_emplace(key, fmt::format("POST /v1/drains HTTP/1.0\r\nAuthorization: Bearer {}\r\n"
                                         "Idempotency-Key: {}\r\nContent-Length: {}\r\n\r\n{}",
                                         admin_.token(), key, order(key).size(), order(key)));
    }
    return calls;
  }

  std::multiset<std::string> stored_keys() const {
    std::multiset<std::string> keys;
    for (const nlohmann::json& stored : admin_.get("/v1/drains").at("drains").get<Drains>()) {
      keys.insert(stored["reason"].get<std::string>());
    }
    return keys;
  }

 private:
  using Drains = std::vector<nlohmann::json>;
};

TEST_F(Crashes, LoseNoAcknowledgedDrainAndDoubleNone) {
  const int rounds = rounds_from("GSLB_TEST_CRASHES", 12);
  start_with_api();
  const Time start = steady_now();
  for (auto& [key, call] : send_drains(0)) ASSERT_THAT(call.rest(), HasSubstr("201 Created"));
  // It follows the pace of the machine, so that the kills fall among the commits.
  double window = to_seconds(steady_now() - start);

  Random random(1);
  std::multiset<std::string> expected = stored_keys();
  std::map<std::string, int> fates;
  for (int round = 1; round <= rounds; ++round) {
    auto calls = send_drains(round);
    std::this_thread::sleep_for(from_seconds(random.between(0, window)));
    gslbd_->crash();
    if (std::filesystem::exists(folder_.path("state/state.db-journal")))
      ++fates["kills in a commit"];
    start_with_api();

    const std::multiset<std::string> survivors = stored_keys();
    for (auto& [key, call] : calls) {
      const std::string reply = call.rest();
      const bool acknowledged = reply.find("201 Created") != std::string::npos;
      ASSERT_TRUE(!acknowledged || survivors.contains(key)) << key << " was lost";
      const HttpOutcome retry = admin_.call("POST", "/v1/drains", order(key), key);
      ASSERT_EQ(retry.status, 201);
      EXPECT_TRUE(!acknowledged || reply.ends_with(retry.body));
      expected.insert(key);
      ++fates[acknowledged ? "acknowledged" : survivors.contains(key) ? "stored only" : "cut off"];
      window *= acknowledged ? 0.9 : 1.1;
    }
    ASSERT_EQ(stored_keys(), expected);
  }
  EXPECT_THAT(history_of("drain"), SizeIs(expected.size()));
  for (const auto& [fate, count] : fates) fmt::print("{}: {}\n", fate, count);
}

TEST_F(StoredState, ARestartUndoesNeitherSheddingNorFlapDamping) {
  const Variation variation{.service = "ttl: 1s",
                            .probe = "interval: 100ms, timeout: 5s, fall: 1, rise: 1000",
                            .load = "interval: 100ms, timeout: 100ms"};
  start_with_api(variation);
  region(kUsEast).set_health(MockHealth::kFailing);
  region(kApSouth).set_utilization(3);
  ASSERT_TRUE(comes_to_get(kBoston, kEuWest));
  // Until the fraction has stopped falling, the share that Europe has room for goes up and down.
  ASSERT_TRUE(wait_until([&] { return mumbai_region()["admit"] < 0.002; }));
  ASSERT_TRUE(wait_until([] { return share_at_home(kNameserver, 200) < 0.4; }));
  const nlohmann::json since = status()["services"][0]["endpoints"][0]["since"];
  gslbd_->stop();

  // With nothing remembered, one passing probe would do, and a silent feed would shed nothing.
  region(kUsEast).set_health(MockHealth::kOk);
  region(kApSouth).set_reply("/load", {.status = 503});
  start_with_api(variation);
  EXPECT_EQ(answer_for(kBoston), kEuWest);
  EXPECT_EQ(status()["services"][0]["endpoints"][0]["since"], since);
  EXPECT_LT(share_at_home(kNameserver, 200), 0.6);
}

TEST_F(StoredState, ADamagedStoreIsReportedAndLeftAlone) {
  start_with_api();
  drain(kDrainMumbai);
  gslbd_->stop();
  const std::string sound = folder_.read("state/state.db");
  const std::string damaged = sound.substr(0, 4096) + std::string(sound.size() - 4096, 'x');
  folder_.write("state/state.db", damaged);

  start_with_api();
  EXPECT_THAT(gslbd_->log(), HasSubstr("state.db is damaged"));
  EXPECT_EQ(answer_for(kBerlin), kEuWest);
  EXPECT_EQ(status()["store"]["ok"], false);
  EXPECT_THAT(drain(R"({"region": "us-east-1"})"), HasError("state.db is damaged"));
  EXPECT_EQ(folder_.read("state/state.db"), damaged);

  folder_.write("state/state.db", sound);
  api("POST", "/v1/reload");
  EXPECT_TRUE(comes_to_get(kMumbai, kEuWest));
  EXPECT_EQ(status()["store"]["ok"], true);
}

TEST_F(StoredState, AFolderThatCannotBeMadeStopsNoAnswer) {
  folder_.write("state", "a file");
  start_with_api();
  EXPECT_EQ(answer_for(kMumbai), kApSouth);
  EXPECT_THAT(http_get(admin_.url("/v1/status")).body, HasSubstr("cannot make state_dir"));
  EXPECT_EQ(http({.method = "POST", .url = admin_.url("/v1/reload")}).status, 503);
}

// The state folder is a small disk of its own, which only this test can see.
class SmallDisk : public Administered {
 protected:
  void SetUp() override {
    Administered::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    std::filesystem::create_directory(state_);
    CANNOT_RUN_UNLESS(unshare(CLONE_NEWNS) == 0 &&
                          mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                          mount("tmpfs", state_.c_str(), "tmpfs", 0, "size=1m") == 0,
                      "cannot mount a tmpfs");
    start_with_api();
    ASSERT_EQ(drain(kDrainMumbai).status, 201);
    gslbd_->stop();
  }
  void TearDown() override { umount2(state_.c_str(), MNT_DETACH); }

  void remount(unsigned long flags) const {
    must(mount(nullptr, state_.c_str(), nullptr, MS_REMOUNT | flags, nullptr) == 0, "remount");
  }

  void expect_only_writes_to_fail(std::string_view cause, const std::function<void()>& mend) {
    constexpr const char* kDrainBoston = R"({"region": "us-east-1"})";
    start_with_api();
    EXPECT_EQ(answer_for(kMumbai), kEuWest);
    const JsonOutcome refused = drain(kDrainBoston, "key");
    EXPECT_EQ(refused.status, 503);
    EXPECT_THAT(refused, HasError(cause));
    EXPECT_EQ(answer_for(kBoston), kUsEast);
    EXPECT_EQ(admin_.metric("gslbd_store_healthy"), 0);
    EXPECT_EQ(api("POST", "/v1/reload").status, 200);

    mend();
    EXPECT_EQ(drain(kDrainBoston, "key").status, 201);
    EXPECT_EQ(answer_for(kBoston), kEuWest);
    EXPECT_EQ(admin_.metric("gslbd_store_healthy"), 1);
    EXPECT_TRUE(wait_until([&] { return history_of("reload").size() == 1; }));
  }

  const std::string state_ = folder_.path("state");
};

TEST_F(SmallDisk, WhenFullFailsOnlyTheWrites) {
  EXPECT_ANY_THROW(folder_.write("state/filler", std::string(2 << 20, 'x')));
  expect_only_writes_to_fail("disk is full", [&] { std::filesystem::remove(state_ + "/filler"); });
}

TEST_F(SmallDisk, WhenReadOnlyFailsOnlyTheWrites) {
  remount(MS_RDONLY);
  expect_only_writes_to_fail("readonly", [&] { remount(0); });
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
