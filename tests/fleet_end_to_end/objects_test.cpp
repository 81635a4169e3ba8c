#include <gmock/gmock.h>

#include <filesystem>
#include <future>

#include "base/random.h"
#include "base/text.h"
#include "server/daemon/handover_channel.h"
#include "server/fleet/encoding.h"
#include "tests/fleet_end_to_end/three_nodes.h"
#include "tests/support/must.h"

namespace gslb::test::fleet_end_to_end_tests {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SharedObjects : public ThreeNodes {
 protected:
  static std::string name_of(const std::string& label) { return label + ".gslb.example.com"; }
  static std::string path_of(const std::string& label) { return "/v1/services/" + name_of(label); }
  static std::string service_at(const std::string& address) {
    return json{{"policy", "failover"}, {"endpoints", {{{"region", "a"}, {"addresses", address}}}}}
        .dump();
  }

  // Returns its revision.
  int put(size_t node, const std::string& label, const std::string& address,
          const std::string& key = {}) {
    const HttpOutcome outcome = persist(node, "PUT", path_of(label), service_at(address), key);
    EXPECT_EQ(outcome.status / 100, 2) << outcome.body;
    return json::parse(outcome.body).value("revision", 0);
  }

  static std::string answer_for(size_t node, const std::string& label) {
    return ask(kAddresses[node], {.name = name_of(label)}).summary();
  }
  static bool all_come_to_give(const std::string& label, const std::string& answer) {
    return wait_until([&] {
      return std::ranges::all_of(kNodes,
                                 [&](size_t node) { return answer_for(node, label) == answer; });
    });
  }

  [[nodiscard]] json all_pages(size_t node, const char* list, const char* cursor) const {
    json all = json::array();
    for (std::string query;;) {
      const json page = get(node, fmt::format("/v1/{}?limit=1000{}", list, query));
      all.insert(all.end(), page.at(list).begin(), page.at(list).end());
      const json& next = page.at("next");
      if (next.is_null()) return all;
      query =
          fmt::format("&{}={}", cursor, next.is_string() ? next.get<std::string>() : next.dump());
    }
  }
  [[nodiscard]] bool all_come_to_be_alike() const {
    const auto state_of = [&](size_t node) {
      return std::pair(get(node, "/v1/services?limit=1").at("revision"),
                       all_pages(node, "services", "after"));
    };
    return wait_until([&] { return state_of(0) == state_of(1) && state_of(1) == state_of(2); });
  }

  void start_afresh(size_t node) {
    nodes_[node].reset();
    std::filesystem::remove_all(folders_[node].path("state"));
    start(node);
  }

  static json keys_under(const std::string& folder) {
    return {{"key", to_base64("/gslbd/" + folder + "/")},
            {"range_end", to_base64("/gslbd/" + folder + "0")},
            {"keys_only", true}};
  }
  [[nodiscard]] size_t count_keys(const std::string& folder) const {
    return etcd_->call("/v3/kv/range", keys_under(folder)).value("kvs", json::array()).size();
  }

  // Goes round the nodes with one key, as a client behind a balancer would.
  HttpOutcome insist(size_t node, const std::string& path, const std::string& body,
                     const std::string& key) const {
    HttpOutcome outcome;
    EXPECT_TRUE(wait_until([&] {
      outcome = call(node++ % kNodes.size(), "PUT", path, body, key);
      return outcome.status != 0 && outcome.status != 503;
    })) << outcome.body;
    return outcome;
  }
};

TEST_F(SharedObjects, ReachEveryNodeUnderOneNumberAndANewNodeBeforeItAnswers) {
  start_all();
  double slowest = 0;
  for (const size_t node : kNodes) {
    const std::string address = fmt::format("127.9.0.{}", node);
    const Time began = steady_now();
    EXPECT_EQ(put(node, "shop", address, fmt::format("key-{}", node)), node + 1);
    EXPECT_EQ(answer_for(node, "shop"), address);
    EXPECT_TRUE(all_come_to_give("shop", address));
    slowest = std::max(slowest, to_seconds(steady_now() - began));
  }
  record_figure("seconds_until_a_write_is_everywhere", slowest);
  EXPECT_EQ(put(2, "shop", "127.9.0.0", "key-0"), 1) << "a retry at another node";
  EXPECT_EQ(answer_for(2, "shop"), "127.9.0.2");

  const std::string records = "/v1/zones/gslb.example.com/records/mail/A";
  EXPECT_EQ(persist(0, "PUT", records, R"({"data": "127.9.1.1"})").status, 201);
  EXPECT_TRUE(all_come_to_give("mail", "127.9.1.1"));
  start_afresh(1);
  EXPECT_EQ(answer_for(1, "shop") + " " + answer_for(1, "mail"), "127.9.0.2 127.9.1.1");
  EXPECT_EQ(get(1, "/v1/revisions"), get(0, "/v1/revisions"));

  // Its fingerprint is now taken with the objects, and the others' were without.
  nodes_[2]->stop();
  start(2);
  ASSERT_TRUE(all_come_to_vote());
  EXPECT_TRUE(wait_until([&] { return fleet_of(0)["nodes"][2]["revision"] == 4; }));
  EXPECT_THAT(fleet_of(2)["warnings"], IsEmpty());
  EXPECT_THAT(call(2, "GET", "/metrics").body, HasSubstr("gslbd_fleet_revision 4\n"));

  EXPECT_EQ(persist(1, "POST", "/v1/rollback?force=true", R"({"revision": 1})").status, 200);
  EXPECT_TRUE(all_come_to_give("shop", "127.9.0.0"));
  EXPECT_TRUE(all_come_to_give("mail", "NXDOMAIN"));
}

TEST_F(SharedObjects, AreSafeFromANodeWhoseFilesLagAndItKeepsTheirEarlierVersions) {
  setup_.rest = "pools: {fresh: {policy: failover, endpoints: {region: a, addresses: 127.9.0.9}}}";
  start(0);
  setup_.rest = "";
  start(1);
  ASSERT_EQ(persist(0, "PUT", "/v1/pools/old", service_at("127.9.0.1")).status, 201);
  ASSERT_EQ(persist(0, "PUT", path_of("shop"), R"({"pool": "old"})").status, 201);
  ASSERT_TRUE(wait_until([&] { return answer_for(1, "shop") == "127.9.0.1"; }));
  const json nested{{"policy", "failover"}, {"endpoints", {{"pool", "fresh"}}}};
  json changes{{"pools", {{"base", json::parse(service_at("127.9.0.2"))}, {"old", nullptr}}}};
  for (const char* label : {"shop", "one", "two"}) changes["services"][name_of(label)] = nested;
  changes["services"][name_of("one")]["endpoints"] =
      json::parse(R"([{"pool": "fresh"}, {"pool": "base"}])");
  ASSERT_EQ(persist(0, "POST", "/v1/changes", changes.dump()).status, 200);
  ASSERT_TRUE(nodes_[1]->wait_for_log("two.gslb.example.com of the API is held back"));

  EXPECT_THAT(persist(1, "DELETE", "/v1/pools/base").body, HasSubstr("is used by service one"));
  const json only_shop{{"services", {{name_of("shop"), json::parse(service_at("127.9.0.1"))}}},
                       {"prune", json::array({"services"})}};
  EXPECT_THAT(persist(1, "POST", "/v1/changes", only_shop.dump()).body,
              HasSubstr("removes 2 objects that are held back"));

  nodes_[1]->stop();
  start(1);
  EXPECT_EQ(answer_for(1, "shop"), "127.9.0.1");
  const Gslbd successor(folders_[1], configure(1), {"--replace"});
  EXPECT_EQ(nodes_[1]->process().wait(), 0);
  EXPECT_EQ(answer_for(1, "shop"), "127.9.0.1");
  EXPECT_EQ(answer_for(0, "shop") + " " + answer_for(0, "two"), "127.9.0.9 127.9.0.9");
}

TEST_F(SharedObjects, OutlastAnEtcdThatIsDownOrEmptyAndAStaleNodeThatIsWrittenTo) {
  start_all();
  put(0, "kept", "127.9.0.1");
  put(0, "removed", "127.9.0.2");
  ASSERT_TRUE(all_come_to_give("removed", "127.9.0.2"));
  nodes_[2]->stop();
  put(0, "missed", "127.9.0.3");
  EXPECT_EQ(persist(0, "DELETE", path_of("removed") + "?force=true").status, 200);

  etcd_->lose_data();
  nodes_[0]->crash();
  nodes_[1]->stop();
  start(0);
  EXPECT_EQ(answer_for(0, "missed"), "127.9.0.3");
  const HttpOutcome refused = call(0, "PUT", path_of("refused"), service_at("127.9.0.4"));
  EXPECT_EQ(refused.status, 503);
  EXPECT_THAT(refused.body, HasSubstr("Nothing was changed"));
  nodes_[0]->stop();

  etcd_->start();
  start(2);
  EXPECT_EQ(put(2, "later", "127.9.0.5"), 3);
  start(0);
  start(1);
  EXPECT_TRUE(all_come_to_give("missed", "127.9.0.3"));
  EXPECT_TRUE(all_come_to_give("later", "127.9.0.5"));
  EXPECT_TRUE(all_come_to_give("removed", "NXDOMAIN"));
  EXPECT_TRUE(all_come_to_be_alike());

  // What cannot be read changes nothing, and deleting it is the cure.
  const json head{{"key", to_base64("/gslbd/objects/head")}, {"value", to_base64("?")}};
  ASSERT_FALSE(etcd_->call("/v3/kv/put", head).is_null());
  EXPECT_THAT(call(1, "PUT", path_of("refused"), service_at("127.9.0.4")).body,
              HasSubstr("objects/head cannot be read"));
  EXPECT_THAT(call(1, "GET", "/metrics").body, HasSubstr("gslbd_fleet_objects_healthy 0\n"));
  ASSERT_FALSE(etcd_->call("/v3/kv/deleterange", keys_under("objects")).is_null());
  put(1, "cured", "127.9.0.6");
  start_afresh(2);
  EXPECT_EQ(answer_for(2, "kept"), "127.9.0.1");
  EXPECT_TRUE(all_come_to_be_alike());
}

TEST_F(SharedObjects, TakeAWriteBeyondEtcdsLimitsAmidOthersAndKeepTheLogShort) {
  start_all();
  // Over 1.5 MiB even when compressed, in more objects than a transaction has operations.
  Random random(1);
  json records;
  for (int name = 0; name < 200; ++name) {
    json& texts = records[name_of(fmt::format("r{}", name))]["TXT"]["data"];
    for (int line = 0; line < 50; ++line) {
      std::string text(250, ' ');
      for (char& letter : text) letter = static_cast<char>('a' + random.below(26));
      texts.push_back('"' + text + '"');
    }
  }
  std::atomic<bool> is_over = false;
  std::future<void> stream = std::async(std::launch::async, [&] {
    for (int count = 0; !is_over; ++count) put(1, "busy", fmt::format("127.9.0.{}", count % 2));
  });
  const std::string change = json{{"records", records}}.dump();
  const HttpOutcome large = persist(0, "POST", "/v1/changes", change, "large");
  is_over = true;
  stream.get();
  ASSERT_EQ(large.status, 200) << large.body;
  EXPECT_TRUE(wait_until([&] { return count_keys("objects/snapshot") > 3; }));
  const auto has_left_the_log = [&] {
    json first =
        keys_under(fmt::format("objects/log/{:019}", json::parse(large.body).value("revision", 0)));
    return !etcd_->call("/v3/kv/range", first).contains("kvs");
  };
  EXPECT_TRUE(wait_until(has_left_the_log));

  start_afresh(2);
  EXPECT_EQ(persist(2, "POST", "/v1/changes", change, "large").body, large.body);
  EXPECT_EQ(get(2, "/v1/records?limit=1000")["records"].size(), 200U);
  EXPECT_TRUE(all_come_to_be_alike());
}

TEST_F(SharedObjects, WaitAtANodeThatIsBeingReplacedAndAtNoOther) {
  start_all();
  put(0, "shop", kInA);
  ASSERT_TRUE(all_come_to_give("shop", kInA));
  {
    const std::string state_dir = folders_[1].path("state");
    daemon::HandoverChannel successor = must(daemon::HandoverChannel::connect(state_dir));
    ASSERT_EQ(must(successor.request(state_dir, "")).word, daemon::HandoverMessage::Word::kSockets);
    put(0, "shop", kInB);
    put(kFarNode, "shop", kInC);
    EXPECT_EQ(answer_for(1, "shop"), kInA) << "its successor might begin without those";
  }
  EXPECT_TRUE(all_come_to_give("shop", kInC));
}

TEST_F(SharedObjects, AreRefusedBeyondWhatANodeCanVoteOn) {
  start(0);
  json pools;
  for (int address = 0; address < 100'001; ++address) {
    json& pool = pools[fmt::format("p{}", address / 1024)];
    json& endpoint = pool["endpoints"][address % 1024 / 16];
    if (endpoint.is_null()) {
      pool.update({{"policy", "weighted"}, {"probe", {{"type", "tcp"}, {"port", 9}}}});
      endpoint = {{"region", "a"}, {"name", fmt::format("e{}", address)}};
    }
    endpoint["addresses"].push_back(
        fmt::format("127.{}.{}.{}", 8 + (address >> 16), address >> 8 & 255, address & 255));
  }
  const HttpOutcome outcome =
      persist(0, "POST", "/v1/changes?dry_run=true", json{{"pools", pools}}.dump());
  EXPECT_THAT(outcome.body.substr(0, 1000),
              HasSubstr("at most 100000 probed addresses, and this one has 100004"));
}

// GSLB_KILLS sets how many.
TEST_F(SharedObjects, LoseAndDoubleNothingThroughKillsOfNodesAndOfEtcdsLeader) {
  const char* const chosen = std::getenv("GSLB_KILLS");
  const uint64_t kills = parse_unsigned(chosen != nullptr ? chosen : "12").value();
  start_all();

  // Every write changes its service, so one that was made twice would leave a revision too many.
  std::atomic<bool> is_over = false;
  std::atomic<int> acknowledged = 0;
  const auto address_of = [](int count) {
    return fmt::format("127.9.{}.{}", count / 250, count % 250);
  };
  const auto write = [&](size_t writer) {
    std::vector<int> revisions;
    for (int count = 0; !is_over && !HasFailure(); ++count, ++acknowledged) {
      const HttpOutcome outcome =
          insist(writer, path_of(fmt::format("w{}", writer)), service_at(address_of(count)),
                 fmt::format("{}-{}", writer, count));
      EXPECT_EQ(outcome.status / 100, 2) << outcome.body;
      if (outcome.status / 100 == 2) revisions.push_back(json::parse(outcome.body).at("revision"));
    }
    return revisions;
  };
  std::vector<std::future<std::vector<int>>> writers;
  writers.reserve(std::size(kNodes));
  for (const size_t writer : kNodes)
    writers.push_back(std::async(std::launch::async, write, writer));

  Random random(2);
  for (uint64_t kill = 0; kill < kills && !HasFailure(); ++kill) {
    const auto some_get_through = [&] {
      return wait_until([&, enough = acknowledged + 1 + static_cast<int>(random.below(6))] {
        return acknowledged >= enough;
      });
    };
    EXPECT_TRUE(some_get_through());
    if (kill % 3 == 2) {
      etcd_->kill(etcd_->leader());
      EXPECT_TRUE(some_get_through());
      etcd_->start();
    } else {
      const size_t node = random.below(kNodes.size());
      nodes_[node]->crash();
      start(node);
    }
  }
  is_over = true;

  std::map<int, std::string> written;
  for (const size_t writer : kNodes) {
    const std::vector<int> revisions = writers[writer].get();
    for (int count = 0; count < std::ssize(revisions); ++count) {
      EXPECT_TRUE(written.emplace(revisions[count], address_of(count)).second) << revisions[count];
    }
    EXPECT_TRUE(std::ranges::is_sorted(revisions));
    ASSERT_THAT(revisions, ::testing::Not(IsEmpty()));
    EXPECT_TRUE(all_come_to_give(fmt::format("w{}", writer), written[revisions.back()]));
  }
  EXPECT_TRUE(all_come_to_be_alike());
  const json log = all_pages(0, "revisions", "before");
  ASSERT_EQ(log.size(), written.size());
  for (const json& revision : log) {
    EXPECT_THAT(
        revision.at("changes").dump(),
        ::testing::AnyOf(HasSubstr(written[revision.at("revision")] + '"'), HasSubstr("added")));
  }
  for (const size_t node : {1, 2})
    EXPECT_TRUE(all_pages(node, "revisions", "before") == log) << node;
  record_figure("acknowledged_writes", acknowledged);
}

}  // namespace
}  // namespace gslb::test::fleet_end_to_end_tests
