#include <gmock/gmock.h>

#include "server/sources/kubernetes/document.h"
#include "tests/kubernetes/virtual_site.h"

namespace gslb::test::kubernetes_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

// Each has a letter for its name and its host, and an address of its own.
Json lettered(char letter, bool has_address = true) {
  const std::string name(1, letter);
  const std::string address = has_address ? fmt::format("127.1.0.{}", letter - 'a' + 1) : "";
  return letter < 'd' ? service(name, name + ".example.com", address)
                      : ingress(name, name + ".example.com", address);
}

// The cluster east has the Services a, b and c, and the Ingresses d, e and f.
class Retention : public VirtualSite {
 protected:
  void SetUp() override {
    load();
    list_letters("abcdef");
    pass(5s);
  }

  void list_letters(std::string_view letters) {
    std::vector<Json> objects;
    for (const char letter : letters) objects.push_back(lettered(letter));
    list_all("east", objects);
  }

  [[nodiscard]] std::string letters() const {
    std::string all;
    for (const auto& [name, its] : everything()) all += name.front();
    return all;
  }
};

TEST_F(Retention, NoErrorRemovesAnythingEvenAcrossARestart) {
  disconnect("east");
  failing_ = {"127.1.0.1"};
  pass(1min);
  EXPECT_TRUE(discovery_.view().front().stale_since);
  ASSERT_EQ(restart(), "");
  EXPECT_EQ(letters(), "abcdef");
  EXPECT_EQ(endpoints("e"), "east=127.1.0.5");
}

TEST_F(Retention, DeletionsAreNeverRetained) {
  for (const char letter : {'a', 'b', 'c', 'd', 'e', 'f'}) remove("east", lettered(letter));
  EXPECT_EQ(letters(), "");
}

TEST_F(Retention, AListMayRemoveUpToHalf) {
  list_letters("def");
  EXPECT_EQ(letters(), "def");
  EXPECT_EQ(retained(), 0);
}

TEST_F(Retention, TheKindsOfARebuiltClusterCountTogether) {
  list_letters("");
  EXPECT_EQ(letters(), "abcdef");
  EXPECT_EQ(retained(), 6);
  EXPECT_THAT(discovery_.explain("a.example.com"), ElementsAre(HasSubstr("kept while its probes")));
}

TEST_F(Retention, AVerdictDoesNotWaitLongForAKindThatStaysForbidden) {
  disconnect("east");
  list("east", Kind::kService, {lettered('a')});
  EXPECT_EQ(letters(), "abcdef");
  pass(kubernetes::Inventory::kVerdictPatience);
  EXPECT_EQ(letters(), "adef");
}

TEST_F(Retention, ObjectsThatAreBackWithoutAddressesDoNotEndIt) {
  list_all("east", {lettered('a', false), lettered('b', false), lettered('d', false)});
  put("east", lettered('c', false));
  EXPECT_EQ(retained(), 6);
  for (const char letter : {'a', 'b', 'c', 'd', 'e'}) put("east", lettered(letter));
  list_letters("abcde");
  EXPECT_EQ(retained(), 1);
  put("east", service("renamed", "f.example.com", "127.1.0.99"));
  EXPECT_EQ(retained(), 0);
  EXPECT_EQ(endpoints("f"), "east=127.1.0.99");
}

TEST_F(Retention, CoversAStatusThatIsEmptiedButNotAChangeOfMind) {
  put("east", lettered('a', false));
  put("east", lettered('d', false));
  put("east", patched(lettered('b', false), R"({"spec": {"type": "ClusterIP"}})"));
  put("east", service("c", "z.example.com", ""));
  EXPECT_EQ(letters(), "adef");
  failing_ = {"127.1.0.1"};
  pass(10s);
  put("east", lettered('d'));
  EXPECT_EQ(letters(), "def");
  EXPECT_EQ(retained(), 0);
}

TEST_F(Retention, EndsForEachWhenItsProbesFailOrItIsDeleted) {
  list_letters("");
  failing_ = {"127.1.0.1", "127.1.0.4"};
  pass(10s);
  remove("east", lettered('b'));
  EXPECT_EQ(letters(), "cef");
  discovery_.release_retained();
  settle();
  EXPECT_EQ(letters(), "");
}

TEST_F(Retention, OutlastsRestartsAndReloadsButNotItsTime) {
  rest_ = "  retain_for: 1m\n";
  load();
  list_letters("a");
  pass(30s);
  ASSERT_EQ(restart(), "");
  regions_ = "w: {location: [0, -90]}, e: {location: [0, 90]}";
  load();
  list_letters("a");
  pass(29s);
  EXPECT_EQ(letters(), "abcdef");
  pass(1s);
  EXPECT_EQ(letters(), "a");
}

TEST_F(Retention, AppliesToTheFirstListAfterARestart) {
  ASSERT_EQ(restart(), "");
  list_letters("");
  EXPECT_EQ(retained(), 6);
}

TEST_F(Retention, NeedsProbesThatPass) {
  failing_ = {"127.1.0.1", "127.1.0.2", "127.1.0.3", "127.1.0.4"};
  pass(10s);
  list_letters("f");
  EXPECT_EQ(letters(), "f");

  templates_ = "default: {policy: weighted}";
  load();
  list_letters("");
  EXPECT_EQ(letters(), "");
}

TEST_F(Retention, CoversRoutesWhoseGatewaysAreGone) {
  const Json app = route("app", "app.example.com", {{"name", "edge"}});
  list_all("west", {gateway("edge", "any", "127.2.0.1"), app});
  list("west", Kind::kGateway, {});
  ASSERT_EQ(restart(), "");
  EXPECT_EQ(endpoints("app"), "west=127.2.0.1");
}

TEST_F(Retention, CoversARouteThatIsInDoubtButNotOneThatIsRefused) {
  const Json edge{{"name", "edge"}};
  list_all("west", {gateway("edge", "any", "127.2.0.1"), route("app", "app.example.com", edge)});
  put("west", route("app", "app.example.com", edge, "Unknown"));
  EXPECT_EQ(endpoints("app"), "west=127.2.0.1");
  put("west", route("app", "app.example.com", edge));
  put("west", route("app", "app.example.com", edge, "False"));
  EXPECT_EQ(endpoints("app"), "");
}

TEST_F(Retention, DoesNotDependOnWhichKindIsListedFirst) {
  put("east", service("g", "g.example.com", "127.1.0.7"));
  list_letters("de");
  EXPECT_EQ(letters(), "abcdefg");
}

TEST(StoredLists, OfTheFirstVersionStayReadable) {
  const auto stored = kubernetes::read_document(
      R"({"clusters":{"east":"a:443"},"version":1})"
      "\n"
      R"({"cluster":"east","kind":"Ingress","object":{"id":"a/b","hosts":["h"],"later":1}})"
      "\n"
      R"({"cluster":"east","missing":{"claims":[{"name":"n","weight":2}],"is_retained":true,"since":5}})");
  ASSERT_TRUE(stored) << stored.error().message;
  const kubernetes::Inventory& east = stored->at("east");
  EXPECT_THAT(east.lists()[Kind::kIngress]->at("a/b")->hosts, ElementsAre("h"));
  EXPECT_THAT(east.missing(), ElementsAre(Key("n")));

  EXPECT_FALSE(kubernetes::read_document(R"({"clusters":{},"version":2})"));
  EXPECT_FALSE(kubernetes::read_document("{\"clusters\":{},\"version\":1}\n{\"object\":"));
}

}  // namespace
}  // namespace gslb::test::kubernetes_tests
