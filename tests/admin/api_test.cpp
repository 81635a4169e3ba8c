#include "server/admin/api.h"

#include <gmock/gmock.h>

#include <future>
#include <set>

#include "tests/admin/watched.h"
#include "tests/query_fixtures/sample_snapshot.h"
#include "tests/support/wait.h"

namespace gslb::test::admin_tests {
namespace {

using ::testing::SizeIs;

// A daemon without sockets or a disk, whose drain store can lose races.
class ApiTest : public ::testing::Test, public admin::Backend, public store::DrainStore {
 public:
  [[nodiscard]] const steering::Engine& engine() const override { return engine_; }
  [[nodiscard]] admin::ServerView view() const override {
    admin::ServerView view(engine_.state(steady_now()));
    view.answers = answers_;
    return view;
  }
  [[nodiscard]] insight::ServerState state() const override {
    return {catalog_, engine_.state(steady_now())};
  }
  [[nodiscard]] std::shared_ptr<const net::ClientSample> clients() const override { return {}; }
  void history(store::HistoryQuery /*query*/, OnHistory done) override { done(Error{"none"}); }
  Status push_load(const model::Region& /*region*/, std::string_view /*body*/) override {
    return {};
  }
  Pushed push_check(const std::string& /*name*/, probes::PushedReport /*report*/) override {
    return Pushed::kUnknown;
  }
  void reload(const std::string& /*actor*/, bool /*force*/, OnReload done) override { done({}); }
  void serve_objects(const admin::RouteMatch& /*match*/, const admin::Request& /*request*/,
                     admin::Respond respond) override {
    respond({});
  }
  void serve_latency(admin::Operation /*operation*/, admin::Request /*request*/,
                     admin::Respond respond) override {
    respond({});
  }

  void read(store::Reach /*reach*/, const std::string& /*key*/, OnRead done) override {
    inbox_.post([this, done] { done(store::StoredDrains{stored_}); });
  }
  void commit(store::DrainChange change, OnCommit done) override {
    const bool lost = !rivals_.empty();
    if (lost) {
      change.added = {rivals_.back()};
      rivals_.pop_back();
    }
    stored_.insert(stored_.end(), change.added.begin(), change.added.end());
    inbox_.post([lost, done] { done(lost ? store::Commit::kOutdated : store::Commit::kDone); });
  }
  void impose(store::DrainChange /*change*/) override { ADD_FAILURE() << "the API never imposes"; }

 protected:
  static model::Service probed_service() {
    model::Service service = service_everywhere("app.example.com");
    service.pool.edit().probes.emplace_back();
    return service;
  }

  // Passes the checks of all addresses but these.
  void probe_all(const std::set<std::string>& failing) {
    steering::ProbesFinished finished;
    for (const probes::ProbeOrder& order : engine_.handle(steering::Tick{}, steady_now()).probes) {
      const bool fails = failing.contains(order.check->destination.host);
      finished.results.push_back(
          {order.id, fails ? probes::Verdict::kFailed : probes::Verdict::kPassed, "refused"});
    }
    engine_.handle(finished, steady_now());
  }

  std::future<admin::Reply> send(admin::Request request) {
    const auto promise = std::make_shared<std::promise<admin::Reply>>();
    api_.keyring().set_built_in(std::string("secret"), Error{"none"});
    request.headers["authorization"] = "Bearer secret";
    api_.callbacks().handle(std::move(request), [promise](admin::Reply reply) {
      promise->set_value(std::move(reply));
    });
    return promise->get_future();
  }

  admin::Reply await(std::future<admin::Reply> reply) {
    const bool came = wait_until([&] {
      uv_run(loop_.get(), UV_RUN_NOWAIT);
      return reply.wait_for(0s) == std::future_status::ready;
    });
    return came ? reply.get() : admin::Reply{0};
  }

  const admin::Request drain_india_{
      .method = "POST", .path = "/v1/drains", .body = R"({"region": "in"})"};
  Loop loop_;
  Inbox inbox_{loop_};
  std::shared_ptr<const query::Catalog> catalog_ =
      snapshot_of({.zones = {{"example.com", ""}}, .services = {probed_service()}}).catalog;
  steering::Engine engine_{catalog_->model, 1, steady_now()};
  std::shared_ptr<net::AnswerCounts> answers_ =
      std::make_shared<net::AnswerCounts>(catalog_->model, 1);
  std::vector<steering::Drain> stored_;
  std::vector<steering::Drain> rivals_;  // Each comes just ahead of a commit.
  admin::DrainHandler drain_handler_{loop_, *this, *this};
  admin::Api api_{loop_, *this, drain_handler_, true};
};

TEST_F(ApiTest, WhenSaturatedTurnsReadsAwayAndStillTakesDrains) {
  probe_all({});
  api_.set_ready(true);
  // Nothing is finished until the loop runs.
  std::vector<std::future<admin::Reply>> admitted;
  std::set<std::string> waits;
  for (int i = 0; i < 300; ++i) {
    std::future<admin::Reply> reply = send({"GET", "/v1/status"});
    if (reply.wait_for(0s) != std::future_status::ready) {
      admitted.push_back(std::move(reply));
      continue;
    }
    const admin::Reply refusal = reply.get();
    EXPECT_EQ(refusal.status, 503);
    waits.insert(refusal.headers.at(0).first + ": " + refusal.headers.at(0).second);
  }
  EXPECT_THAT(admitted, SizeIs(208));
  EXPECT_THAT(waits, ::testing::ElementsAre("Retry-After: 1", "Retry-After: 2", "Retry-After: 3"));
  EXPECT_EQ(send({"GET", "/healthz"}).get().status, 200);

  EXPECT_EQ(await(send(drain_india_)).status, 201);
  std::set<std::shared_ptr<const admin::PackedText>> renderings;
  for (auto& reply : admitted) renderings.insert(await(std::move(reply)).long_body);
  EXPECT_THAT(renderings, SizeIs(2)) << "one for the first, and one for all that came meanwhile";
  EXPECT_FALSE(renderings.contains(nullptr));
  EXPECT_EQ(await(send({"GET", "/v1/status"})).status, 200);
}

TEST_F(ApiTest, IsAliveBeforeItIsReady) {
  EXPECT_EQ(send({"GET", "/healthz"}).get().status, 200);
  EXPECT_EQ(send({"GET", "/readyz"}).get().status, 503);
  EXPECT_EQ(await(send(drain_india_)).status, 503);
  api_.set_ready(true);
  EXPECT_EQ(send({"GET", "/readyz"}).get().status, 200);
}

TEST_F(ApiTest, ADrainThatLosesARaceIsJudgedAgain) {
  probe_all({});
  api_.set_ready(true);
  rivals_ = {{.id = "a", .region = "us"}};
  EXPECT_EQ(await(send(drain_india_)).status, 201);
  stored_.clear();
  rivals_ = {{.id = "a", .region = "us"}, {.id = "b", .region = "eu"}};
  EXPECT_EQ(await(send(drain_india_)).status, 409);
  EXPECT_THAT(stored_, SizeIs(2));
}

TEST_F(ApiTest, StatusTellsAnEndpointThatIsPartlyDownFromOneThatIsDown) {
  const auto endpoints = [&] { return status_json(view())["services"][0]["endpoints"]; };
  EXPECT_EQ(endpoints()[kUs]["state"], "unprobed");
  probe_all({"2001:db8::2", "192.0.2.3", "2001:db8::3"});
  EXPECT_EQ(endpoints()[kUs]["state"], "up");
  EXPECT_EQ(endpoints()[kIndia]["state"], "degraded");
  EXPECT_EQ(endpoints()[kIndia]["reason"], "2001:db8::2: refused");
  EXPECT_EQ(endpoints()[kEurope]["state"], "down");
}

TEST_F(ApiTest, TrendsKeepTenMinutesOfEachStepsAnswers) {
  admin::ServerView seen = view();
  for (size_t step = 0; step < 2 * admin::Trends::kSteps; ++step) {
    for (int i = 0; i < 40; ++i) answers_->count(0, {.endpoint = i < 30 ? kUs : kIndia});
    seen.trends.sample(engine_, *answers_, Time(step * admin::Trends::kStep));
  }
  const nlohmann::json recent = status_json(seen)["recent"];
  EXPECT_THAT(recent["at"], SizeIs(120));
  EXPECT_EQ(recent["regions"][kUs]["answers"].back(), 30);
  EXPECT_EQ(recent["regions"][kIndia]["share"].back(), 0.25);
}

}  // namespace
}  // namespace gslb::test::admin_tests
