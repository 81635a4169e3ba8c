#include "server/sources/kubernetes/reflector.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/kubernetes/manifests.h"

namespace gslb::test::kubernetes_tests {
namespace {

using kubernetes::Interest;
using kubernetes::Kind;
using kubernetes::Reflector;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kFirstPage = "/api/v1/services?labelSelector=gslbd%2Fsteer%3Dtrue&limit=500";

Json named(const std::string& name) { return service(name, name + ".example.com", "127.1.0.1"); }

// Plays the API server to one Reflector, on a virtual clock.
class Reflecting : public ::testing::Test {
 protected:
  Reflecting() { await_request(); }

  void start_afresh(Kind kind, Interest interest) {
    reflector_ = Reflector("east", kind, interest, 1, now_);
    await_request();
  }

  // Returns how long that took.
  Duration await_deadline() {
    const Time before = std::exchange(now_, std::max(now_, reflector_.deadline()));
    reflector_.tick(now_);
    return now_ - before;
  }
  Duration await_request() {
    EXPECT_FALSE(reflector_.request());
    const Duration waited = await_deadline();
    EXPECT_TRUE(reflector_.request());
    return waited;
  }

  [[nodiscard]] std::string target() const { return reflector_.request().value().target; }
  void reply(int status, const std::string& body = "") {
    reflector_.finish({.status = status, .body = body}, now_);
  }
  void list(const std::vector<Json>& items = {}) {
    reply(200, list_of(items));
    news();
  }

  // What has come of it, but for the link.
  std::string news() {
    std::vector<std::string> words;
    for (const kubernetes::Update& update : reflector_.take_updates()) {
      if (const auto* link = std::get_if<kubernetes::Link>(&update.news)) link_ = *link;
      if (const auto* put = std::get_if<kubernetes::Put>(&update.news)) {
        words.push_back("+" + put->object->id);
      }
      if (const auto* gone = std::get_if<kubernetes::Removed>(&update.news)) {
        words.push_back("-" + gone->id);
      }
      if (const auto* listed = std::get_if<kubernetes::Listed>(&update.news)) {
        words.push_back(fmt::format("list of {}", listed->objects->size()));
      }
    }
    return join(words, " ");
  }
  // Expects that no object has come or gone.
  std::string error() {
    EXPECT_EQ(news(), "");
    return link_.error;
  }

  Time now_{24h};
  Reflector reflector_{"east", Kind::kService, Interest::kRequired, 1, now_};
  kubernetes::Link link_;
};

TEST_F(Reflecting, ListsToTheLastPageAndWatchesFromTheListsVersion) {
  EXPECT_EQ(target(), kFirstPage);
  reply(200, list_of({named("a")}, "7", "x+y/z="));
  EXPECT_EQ(target(), std::string(kFirstPage) + "&continue=x%2By%2Fz%3D");
  reply(200, list_of({}, "7", "more"));
  EXPECT_EQ(news(), "");
  reply(200, R"({"items":[)" +
                 patched(named("b"), R"({"metadata":{"resourceVersion":"3"}})").dump() +
                 R"(],"metadata":{"resourceVersion":"7"}})");
  EXPECT_EQ(news(), "list of 2");
  EXPECT_TRUE(link_.is_current);
  EXPECT_THAT(target(), HasSubstr("watch=true&allowWatchBookmarks=true&resourceVersion=7&"));
}

TEST_F(Reflecting, StartsAgainWhenAPageHasExpired) {
  reply(200, list_of({named("a")}, "7", "next"));
  reply(410);
  EXPECT_EQ(error(), "");
  await_request();
  EXPECT_EQ(target(), kFirstPage);
  reply(200, list_of({named("b")}));
  EXPECT_EQ(news(), "list of 1");
}

TEST_F(Reflecting, TakesNothingElseForAnEmptyList) {
  const std::string whole = list_of({named("a"), named("b")});
  for (const std::string& body :
       {std::string(), std::string("{}"), std::string("<html>Sign in</html>"), std::string("[]"),
        std::string(R"({"items":[]})"), std::string(R"({"metadata":{"resourceVersion":"1"}})"),
        std::string(R"({"metadata":{"resourceVersion":"1"},"items":[1]})"),
        std::string(R"({"metadata":{"resourceVersion":"1"},"items":[{}]})"),
        whole.substr(0, whole.size() / 2), std::string(100'000, '[')}) {
    reply(200, body);
    EXPECT_THAT(error(), EndsWith("is not a Kubernetes list")) << body.substr(0, 100);
    await_request();
  }
  reply(200, R"({"metadata":{"resourceVersion":"1"},"items":null})");
  EXPECT_EQ(news(), "list of 0");
  EXPECT_EQ(link_.error, "");
}

TEST_F(Reflecting, FindsItemsPastBracketsAndQuotesInTheirText) {
  Json odd = named("a");
  odd["metadata"]["annotations"]["note"] = R"(]}"{[\)";
  reply(200, Json::parse(list_of({odd, named("b")})).dump(2));
  EXPECT_EQ(news(), "list of 2");
}

TEST_F(Reflecting, ReadsEventsHoweverTheyAreSplit) {
  list();
  const std::string stream =
      event_of("ADDED", named("a")) + "\r\n" +
      event_of("MODIFIED", patched(named("b"), R"({"metadata":{"deletionTimestamp":"now"}})")) +
      event_of("MODIFIED", patched(named("c"), R"({"metadata":{"labels":null}})")) +
      event_of("DELETED", named("d"));
  for (const size_t size : {size_t{1}, size_t{7}, size_t{300}, stream.size()}) {
    for (size_t at = 0; at < stream.size(); at += size) {
      ASSERT_TRUE(reflector_.receive(stream.substr(at, size)));
    }
    EXPECT_EQ(news(), "+default/a -default/b -default/c -default/d");
  }
}

TEST_F(Reflecting, ResumesFromTheLastEventOrBookmark) {
  list();
  reflector_.receive(event_of("ADDED", named("a"), "900"));
  reply(200);
  EXPECT_THAT(target(), HasSubstr("resourceVersion=900&"));
  reflector_.receive(event_of("BOOKMARK", {}, "opaque"));
  reply(200);
  EXPECT_THAT(target(), HasSubstr("resourceVersion=opaque&"));
  EXPECT_EQ(news(), "+default/a");
}

TEST_F(Reflecting, ListsAgainAfterEitherFormOfGone) {
  list({named("a")});
  EXPECT_FALSE(reflector_.receive(R"({"type":"ERROR","object":{"kind":"Status","code":410}})"
                                  "\n"));
  reply(200);
  EXPECT_EQ(error(), "");
  EXPECT_LE(await_request(), 1s);
  EXPECT_EQ(target(), kFirstPage);
  list({named("a")});
  reply(410);
  EXPECT_EQ(error(), "");
  await_request();
  EXPECT_EQ(target(), kFirstPage);
}

TEST_F(Reflecting, ListsEveryFewMinutesThoughEachWatchEndsWell) {
  list();
  for (int round = 0; round < 3; ++round) {
    const Time began = now_;
    while (reflector_.request()->is_watch && now_ < began + 1h) {
      now_ += 20s;
      reflector_.tick(now_);
      if (reflector_.request()->is_watch) reply(200);
    }
    EXPECT_GE(now_ - began, Reflector::kRelistPeriod / 2);
    EXPECT_LE(now_ - began, Reflector::kRelistPeriod + 20s);
    EXPECT_EQ(error(), "");
    list();
  }
}

TEST_F(Reflecting, GivesUpOnAFrozenServerByItsOwnClock) {
  list({named("a")});
  const std::string asked = target();
  const std::chrono::seconds timeout(std::stoi(asked.substr(asked.rfind('=') + 1)));
  const Duration waited = await_deadline();
  EXPECT_GT(waited, timeout);
  EXPECT_LE(waited, 1min);
  EXPECT_EQ(error(), "cannot watch services: the server has stopped answering");
  await_request();
  EXPECT_EQ(await_deadline(), Reflector::kPagePatience);
  EXPECT_EQ(error(), "cannot list services: the server has stopped answering");
}

TEST_F(Reflecting, ListsAgainWithoutAlarmWhenAProxyCutsAQuietWatch) {
  const probes::HttpResponse cut{
      .outcome = probes::TransferOutcome::kFailed, .cause = "cut", .status = 200};
  for (int round = 0; round < 10; ++round) {
    list();
    reflector_.finish(cut, now_ += 20s);
    EXPECT_EQ(error(), "");
    EXPECT_LE(await_request(), 1s);
    EXPECT_EQ(target(), kFirstPage);
  }
  list();
  reflector_.finish(cut, now_);
  EXPECT_EQ(error(), "cannot watch services: cut");
}

TEST_F(Reflecting, RetriesEveryRefusalWithBackoff) {
  std::vector<Duration> pauses;
  for (const int status : {403, 401, 404, 500, 503, 302, 400, 403, 403, 403}) {
    reply(status, R"({"kind":"Status","message":"not now"})");
    EXPECT_EQ(error(), fmt::format("cannot list services: the server answers {}: not now", status));
    EXPECT_FALSE(link_.is_absent);
    pauses.push_back(await_request());
  }
  EXPECT_LE(pauses.front(), Reflector::kFirstPause);
  EXPECT_GE(pauses.back(), Reflector::kLongestPause / 2);
  EXPECT_LE(std::ranges::max(pauses), Reflector::kLongestPause);

  reflector_.finish({.status = 429, .body = "a proxy's page", .retry_after = 42s}, now_);
  EXPECT_THAT(error(), Not(HasSubstr("proxy")));
  EXPECT_EQ(await_request(), 42s);
  list();
  EXPECT_EQ(link_.error, "");
}

TEST_F(Reflecting, StaysStaleWhileOnlyTheWatchIsForbidden) {
  list();
  reflector_.receive(R"({"kind":"Status","message":"no watch"})"
                     "\n");
  reply(403);
  await_request();
  list();
  EXPECT_EQ(link_.error, "cannot watch services: the server answers 403: no watch");
  now_ += 20s;
  reply(200);
  EXPECT_EQ(error(), "");
}

TEST_F(Reflecting, DoesNotSpinOnAServerThatEndsEachWatchAtOnce) {
  const Time began = now_;
  for (int round = 0; round < 20; ++round) {
    list();
    reply(200);
    await_request();
  }
  EXPECT_GT(now_ - began, 1min);
}

TEST_F(Reflecting, TakesAMissingCustomKindAsAbsentUnlessItIsRequired) {
  for (const Interest interest : {Interest::kIfOffered, Interest::kRequired}) {
    for (const int status : {404, 403}) {
      start_afresh(Kind::kGateway, interest);
      EXPECT_EQ(target(), "/apis/gateway.networking.k8s.io/v1/gateways?limit=500");
      reply(status, "404 page not found");
      EXPECT_NE(error(), "");
      EXPECT_EQ(link_.is_absent, interest == Interest::kIfOffered);
      await_request();
      EXPECT_EQ(reflector_.request()->may_share_connection, link_.is_absent);
      list();
      EXPECT_FALSE(link_.is_absent);
      EXPECT_FALSE(reflector_.request()->may_share_connection);
    }
  }
}

TEST_F(Reflecting, RefusesAnEndlessLineOrList) {
  list();
  const std::string piece(size_t{1} << 20, ' ');
  size_t taken = 0;
  while (taken < 100 && reflector_.receive(piece)) ++taken;
  EXPECT_EQ(taken, kubernetes::kMostObjectBytes / piece.size());
  reply(200);
  EXPECT_THAT(error(), HasSubstr("over the limit"));

  await_request();
  const std::string page = list_of({}, "1", "again");
  for (int pages = 0; pages < 20'000 && reflector_.request(); ++pages) reply(200, page);
  EXPECT_THAT(error(), HasSubstr("the list is over the limit"));
}

}  // namespace
}  // namespace gslb::test::kubernetes_tests
