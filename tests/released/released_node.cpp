#include "tests/released/released_node.h"

#include <filesystem>
#include <regex>

#include "base/text.h"
#include "server/fleet/encoding.h"
#include "server/store/sqlite.h"
#include "tests/support/manual.h"
#include "tests/support/paths.h"

namespace gslb::test {
namespace {

constexpr const char* kReleaseFolder = "tests/released/0.1.0";

void fill_etcd(const EtcdCluster& etcd) {
  const std::vector<std::string> lines = released_lines("etcd.txt");
  for (size_t i = 0; i < lines.size(); i += 2) {
    // That one went with its lease.
    if (lines[i].starts_with("/gslbd/nodes/")) continue;
    const nlohmann::json pair{{"key", to_base64(lines[i])}, {"value", to_base64(lines.at(i + 1))}};
    ASSERT_TRUE(wait_until([&] { return !etcd.call("/v3/kv/put", pair).is_null(); }));
  }
}

}  // namespace

std::vector<std::string> released_lines(std::string_view name) {
  return matches_in(read_source(fmt::format("{}/{}", kReleaseFolder, name)), "(.+)");
}

void ReleasedNode::SetUp() {
  PrivateNetworkTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  CANNOT_RUN_UNLESS(have_etcd(), kNoEtcd);
  std::filesystem::copy(source_path(kReleaseFolder), folder_.path(),
                        std::filesystem::copy_options::recursive);
  // Git does not keep this.
  for (const auto& key : std::filesystem::directory_iterator(folder_.path("keys"))) {
    std::filesystem::permissions(key, std::filesystem::perms::owner_all);
  }
  store::SqlConnection sql(folder_.write("state/state.db", ""));
  sql.run_script(folder_.read("state.sql").c_str());
  must(sql.status());
  fill_etcd(etcd_.emplace("http://127.0.0.1", 1));
  for (const char* address : {"127.1.0.1", "127.2.0.1"}) {
    regions_.push_back(must(MockRegion::start(must(SocketAddress::parse(address, 8080)))));
  }

  // No feed may go stale, however slow the machine.
  std::string config = std::regex_replace(folder_.read("gslbd.yaml"), std::regex(": 2s"), ": 2m");
  config = std::regex_replace(config, std::regex("http://127.0.0.1:2379"), etcd_->url(0));
  clock_.set(std::chrono::floor<std::chrono::seconds>(must(parse_rfc3339("2026-12-27T11:22:00Z")) -
                                                      wall_now()));
  gslbd_.emplace(folder_, config + "shed_load: false\n", Command(), clock_.options());
}

}  // namespace gslb::test
