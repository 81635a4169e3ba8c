#include "tests/kubernetes/real_site.h"

#include "base/text.h"
#include "tests/support/dns_client.h"
#include "tests/support/paths.h"

namespace gslb::test::kubernetes_tests {
namespace {

void require_success(const HttpOutcome& outcome) {
  if (outcome.status / 100 != 2) throw std::runtime_error("the API server says " + outcome.body);
}

// So that a test ends at the first step that fails, and does not wait out all the rest.
void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

}  // namespace

void RealSite::SetUp() {
  PrivateNetworkTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  CANNOT_RUN_UNLESS(have_kubernetes(), kNoKubernetes);
}

std::string RealSite::path_of(const Json& object) {
  const std::string version = object.at("apiVersion");
  const std::string kind = to_lower(object.at("kind").get<std::string>());
  const Json& metadata = object.at("metadata");
  return fmt::format("/{}/{}/namespaces/{}/{}/{}", version == "v1" ? "api" : "apis", version,
                     metadata.value("namespace", ""), kind + (kind.ends_with('s') ? "es" : "s"),
                     metadata.value("name", ""));
}

void RealSite::create(const KubeApiServer& cluster, const Json& object) {
  const std::string path = path_of(object);
  require_success(cluster.call("POST", path.substr(0, path.rfind('/')), object.dump()));
  require_success(
      cluster.call("PATCH", path + "/status", Json{{"status", object.at("status")}}.dump()));
}

void RealSite::patch(const KubeApiServer& cluster, const Json& object, const std::string& change) {
  require_success(cluster.call("PATCH", path_of(object), change));
}

void RealSite::remove(const KubeApiServer& cluster, const Json& object) {
  require_success(cluster.call("DELETE", path_of(object)));
}

std::string RealSite::answer(const std::string& label, const char* type, const char* server) {
  return ask(server, {.name = label + ".gslb.example.com", .type = type}).summary();
}

void RealSite::expect_answer(const std::string& label, const std::string& want,
                             const char* type) const {
  const bool has_come = wait_until([&] { return answer(label, type) == want; });
  require(has_come,
          fmt::format("{} is {}, and not {}\n{}", label, answer(label, type), want, gslbd_->log()));
}

void RealSite::expect_status(size_t cluster, const std::string& pointer, const Json& want) const {
  Json shown;
  const bool has_come = wait_until([&] {
    shown = admin_.get("/v1/status").at("kubernetes").at(cluster);
    return shown.value(Json::json_pointer(pointer), Json()) == want;
  });
  require(has_come,
          fmt::format("{} is not {} in {}\n{}", pointer, want.dump(), shown.dump(), gslbd_->log()));
}

std::string RealSite::gslbctl(Command arguments) const {
  arguments.insert(arguments.begin(), {program_path("gslbctl"), "-c", folder_.path("gslbd.yaml")});
  return must_run(arguments);
}

}  // namespace gslb::test::kubernetes_tests
