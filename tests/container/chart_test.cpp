// No kubelet runs here. The test does its part: it takes the pod's arguments, environment and
// volumes from what the API server holds, and runs the image's files with them.

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/program.h"
#include "base/text.h"
#include "tests/container/sandbox.h"
#include "tests/support/dns_client.h"
#include "tests/support/kube_api_server.h"
#include "tests/support/paths.h"
#include "tests/support/projected_volume.h"

namespace gslb::test::container_tests {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

// With what Helm would spoil if it took the text for values: `on`, `NO`, a comment and CRLF.
constexpr const char* kChartConfig =
    "\xEF\xBB\xBF# Ours.\r\n"
    "zones: {example.com: {file: example.zone}}\r\n"
    "regions: {east: {location: [0, 90]}, west: {location: [0, -90]}}\r\n"
    "geo: {countries: {NO: west}}\r\n"
    "notify: [{url: 'http://127.0.0.1:9/', on: [all_down]}]\r\n"
    "services:\r\n"
    "  app.example.com:\r\n"
    "    endpoints: [{region: east, addresses: 127.1.0.1}, {region: west, addresses: 127.2.0.1}]";
constexpr const char* kChartZone = "$TTL 60\n@ SOA ns admin 1 60 60 60 60\n@ NS ns.example.net.\n";

constexpr const char* kMonitorDefinition = R"({
  "metadata": {"name": "servicemonitors.monitoring.coreos.com"},
  "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
    "names": {"plural": "servicemonitors", "kind": "ServiceMonitor"},
    "versions": [{"name": "v1", "served": true, "storage": true, "schema":
      {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}})";

class Chart : public ContainerTest {
 protected:
  void SetUp() override {
    ContainerTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(have_kubernetes() && have_program(kubernetes_program("helm")), kNoKubernetes);
  }

  [[nodiscard]] Finished helm(Command arguments, const json& values) const {
    arguments.insert(arguments.begin(), kubernetes_program("helm"));
    arguments.insert(arguments.end(), {source_path("packaging/helm/gslbd"), "--namespace=dns",
                                       "--values=" + folder_.write("values.json", values.dump())});
    return run(arguments, {.environment = {"HOME=" + folder_.path(),
                                           "KUBECONFIG=" + (api_ ? api_->kubeconfig() : "")}});
  }

  void install() const {
    const Finished finished = helm({"upgrade", "--install", "gslbd"}, values_);
    if (finished.status != 0) throw std::runtime_error(finished.err);
  }

  void start_cluster() {
    api_.emplace();
    post("/api/v1/namespaces", R"({"metadata": {"name": "dns",
        "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})"_json);
    post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
         json::parse(kMonitorDefinition));
    run_script("stage_root.sh");
    std::filesystem::create_directory(folder_.path("root"));
    must_run({"tar", "-xf", folder_.path("root.tar"), "-C", folder_.path("root")});
  }

  json post(const std::string& path, const json& object) const {
    const HttpOutcome outcome = api_->call("POST", path, object.dump());
    EXPECT_EQ(outcome.status, 201) << outcome.body;
    return json::parse(outcome.body);
  }

  // `group` is as in "api/v1".
  [[nodiscard]] json get(std::string_view group, const std::string& object) const {
    const HttpOutcome outcome =
        api_->call("GET", fmt::format("/{}/namespaces/dns/{}", group, object));
    if (outcome.status != 200) throw std::runtime_error(outcome.body);
    return json::parse(outcome.body);
  }

  [[nodiscard]] json pod_template() const {
    return get("apis/apps/v1", "statefulsets/gslbd").at("spec").at("template");
  }

  [[nodiscard]] std::map<std::string, std::string> secret(const std::string& name) const {
    std::map<std::string, std::string> files = get("api/v1", "secrets/" + name).at("data");
    for (auto& [key, text] : files) text = must_run({"base64", "--decode"}, {.input = text});
    return files;
  }

  void project_volumes(const json& pod) const {
    for (const json& volume : pod.at("volumes")) {
      if (volume.contains("secret")) {
        EXPECT_EQ(volume["secret"]["defaultMode"], 0440);
        project_volume(folder_, volume["name"], secret(volume["secret"]["secretName"]));
      } else {
        const std::string name = volume.at("configMap").at("name");
        project_volume(folder_, volume["name"], get("api/v1", "configmaps/" + name).at("data"));
      }
    }
  }

  [[nodiscard]] Sandbox sandbox_of(const json& pod) const {
    const std::map<std::string, std::string> fields{
        {"metadata.name", "gslbd-0"}, {"status.podIP", "127.0.0.7"}, {"spec.nodeName", "node"}};
    Sandbox sandbox{folder_.path("root"), pod.at("securityContext").at("runAsUser"),
                    pod.at("securityContext").at("runAsGroup")};
    const json& container = pod.at("containers").at(0);
    for (const json& variable : container.at("env")) {
      const json& field = variable.at("valueFrom").at("fieldRef").at("fieldPath");
      sandbox.set_variable(variable.at("name"), fields.at(field));
    }
    project_volumes(pod);
    for (const json& mount : container.at("volumeMounts")) {
      const std::string source = folder_.path(mount.at("name").get<std::string>());
      mount.value("readOnly", false) ? sandbox.mount(source, mount.at("mountPath"))
                                     : sandbox.mount_writable(source, mount.at("mountPath"));
    }
    return sandbox;
  }

  // With its configuration checked first.
  [[nodiscard]] Command command_of(const json& pod) const {
    Command gslbd = pod.at("containers").at(0).at("args");
    gslbd.insert(gslbd.begin(), "/usr/sbin/gslbd");
    const Command serve = sandbox_of(pod).command(gslbd);
    Command check = serve;
    check.emplace_back("--check");
    const Finished checked = run(check);
    EXPECT_EQ(checked.status, 0);
    EXPECT_EQ(checked.err, "");
    return serve;
  }

  static std::string address_of(const json& pod, const json& port_name) {
    for (const json& port : pod.at("containers").at(0).at("ports")) {
      if (port.at("name") != port_name) continue;
      return fmt::format("127.0.0.7:{}", port.at("containerPort").get<int>());
    }
    throw std::runtime_error("the pod has no port " + port_name.dump());
  }

  void expect_answers_through_the_service(const json& pod) const {
    const json service = get("api/v1", "services/gslbd").at("spec");
    EXPECT_EQ(service.at("externalTrafficPolicy"), "Local");
    std::vector<std::string> protocols;
    for (const json& port : service.at("ports")) {
      EXPECT_EQ(port.at("port"), 53);
      protocols.push_back(port.at("protocol"));
      EXPECT_EQ(ask(address_of(pod, port.at("targetPort")),
                    {.name = "app.example.com", .subnet = "49.36.100.0/24"},
                    protocols.back() == "TCP" ? Over::kTcp : Over::kUdp)
                    .summary(),
                "127.1.0.1");
    }
    EXPECT_THAT(protocols, ::testing::UnorderedElementsAre("UDP", "TCP"));
    EXPECT_THAT(dig(address_of(pod, "dns-udp"), {"+nsid", "example.com"}), HasSubstr("gslbd-0"));
  }

  void expect_probes_and_scrapes_to_pass(const json& pod) const {
    const auto url_of = [&](const json& target) {
      return "http://" + address_of(pod, target.at("port")) + target.at("path").get<std::string>();
    };
    for (const char* probe : {"startupProbe", "readinessProbe", "livenessProbe"}) {
      EXPECT_EQ(http_get(url_of(pod.at("containers").at(0).at(probe).at("httpGet"))).status, 200);
    }
    const json scrape = get("apis/monitoring.coreos.com/v1", "servicemonitors/gslbd")
                            .at("spec")
                            .at("endpoints")
                            .at(0);
    const json& token = scrape.at("authorization").at("credentials");
    EXPECT_EQ(http_get(url_of(scrape)).status, 401);
    EXPECT_EQ(
        http({.url = url_of(scrape), .token = secret(token.at("name")).at(token.at("key"))}).status,
        200);
  }

  void expect_the_restricted_standard_to_admit(json pod) const {
    pod["volumes"].push_back(
        {{"name", "state"}, {"persistentVolumeClaim", {{"claimName", "state"}}}});
    post("/api/v1/namespaces/dns/pods?dryRun=All",
         {{"metadata", {{"name", "gslbd-0"}}}, {"spec", pod}});
  }

  void expect_rights_only_to_watch_and_only_if_needed(const json& pod) {
    const std::string user =
        "system:serviceaccount:dns:" + pod.at("serviceAccountName").get<std::string>();
    const auto may = [&](const char* verb, const char* resource, const char* group = "") {
      const json attributes{{"verb", verb}, {"resource", resource}, {"group", group}};
      return post("/apis/authorization.k8s.io/v1/subjectaccessreviews",
                  {{"spec",
                    {{"user", user}, {"resourceAttributes", attributes}}}})["status"]["allowed"] ==
             true;
    };
    EXPECT_FALSE(may("list", "services"));
    EXPECT_EQ(pod.at("automountServiceAccountToken"), false);

    values_["config"] = std::string(kChartConfig) +
                        "\nkubernetes: {clusters: {here: {region: east, names: '*.example.com'}}}";
    install();
    EXPECT_EQ(pod_template().at("spec").at("automountServiceAccountToken"), true);
    EXPECT_TRUE(wait_until([&] { return may("list", "services"); }));
    EXPECT_TRUE(may("watch", "ingresses", "networking.k8s.io"));
    EXPECT_TRUE(may("watch", "httproutes", "gateway.networking.k8s.io"));
    EXPECT_FALSE(may("patch", "services"));
    EXPECT_FALSE(may("list", "secrets"));
  }

  void expect_an_upgrade_without_a_restart(const json& pod) {
    const json before = pod_template();
    const auto tokens = secret("gslbd-tokens");
    values_["files"]["example.zone"] = std::string(kChartZone) + "new A 127.3.0.1\n";
    values_["tokens"]["grants"]["team"]["can"] = {"read"};
    install();
    EXPECT_EQ(pod_template(), before);
    EXPECT_THAT(secret("gslbd-tokens"), ::testing::IsSupersetOf(tokens));
    project_volumes(pod);
    const HttpCall as_team{.url = "http://" + address_of(pod, "admin") + "/v1/token",
                           .token = secret("gslbd-tokens").at("team")};
    EXPECT_TRUE(wait_until([&] {
      return ask(address_of(pod, "dns-udp"), {.name = "new.example.com"}).summary() ==
                 "127.3.0.1" &&
             http(as_team).status == 200;
    }));
  }

  void expect_the_other_choices_to_install() {
    const json checksum = pod_template().at("metadata").at("annotations");
    values_["config"] = std::string(kChartConfig) +
                        "\nfleet: {node: 'east-${POD_NAME}', etcd: 'http://127.0.0.1:9'}";
    values_["service"] =
        R"({"perReplica": true, "replicaAnnotations": [{"address": "first"}]})"_json;
    install();
    EXPECT_NE(pod_template().at("metadata").at("annotations"), checksum)
        << "`fleet` takes a restart";
    EXPECT_EQ(get("api/v1", "services/gslbd-0").at("metadata").at("annotations").at("address"),
              "first");
    EXPECT_THAT(get("api/v1", "services/gslbd-1").at("spec").at("selector").dump(),
                HasSubstr("gslbd-1"));

    const Certificate certificate(folder_, "admin");
    post("/api/v1/namespaces/dns/secrets",
         {{"metadata", {{"name", "tls"}}},
          {"stringData", {{"tls.crt", certificate.pem}, {"tls.key", certificate.key_pem}}}});
    values_.update(
        R"({"hostNetwork": true, "admin": {"tlsSecret": "tls"}, "secrets": ["tls"]})"_json);
    install();
    const json pod = pod_template().at("spec");
    EXPECT_EQ(pod.at("containers").at(0).at("securityContext").at("capabilities").at("add"),
              json::array({"NET_BIND_SERVICE"}));
    // The image's own test has the capability, which bubblewrap cannot give.
    open_ports_from(0);
    const Process container(command_of(pod));
    ASSERT_TRUE(container.wait_for("on 127.0.0.7:53 ")) << container.output();
    EXPECT_THAT(http({.url = "https://127.0.0.1:8053/v1/status",
                      .token = secret("gslbd-tokens").at("operator"),
                      .curl_flags = {"--cacert", certificate.file}})
                    .body,
                HasSubstr("east-gslbd-0"));
    EXPECT_EQ(stop_sandbox(container), 0);
  }

  json values_{{"config", kChartConfig},
               {"files", {{"example.zone", kChartZone}}},
               {"serviceMonitor", {{"enabled", true}}}};
  std::optional<KubeApiServer> api_;
};

TEST_F(Chart, PassesLintAndNamesTheMistakesInItsValues) {
  const Finished linted = helm({"lint", "--strict"}, json::object());
  EXPECT_EQ(linted.status, 0) << linted.out << linted.err;
  EXPECT_THAT(helm({"template", "gslbd"}, {{"podSecurityContext", nullptr}}).out,
              HasSubstr(fmt::format("defaultMode: {}", 0444)));
  EXPECT_THAT(helm({"template", "gslbd"}, json::object()).out,
              HasSubstr(fmt::format("localhost/gslbd:{}", version())));

  const std::pair<const char*, const char*> mistakes[] = {
      {R"({"replica": 3})", "replica"},
      {R"({"files": {"gslbd.yaml": ""}})", "gslbd.yaml"},
      {R"({"config": "zones: ["})", "config is not a YAML map"},
      {R"({"config": "admin: {}"})", "must not have `admin`"},
      {R"({"config": "  zones: {}"})", "left margin"},
      {R"({"serviceMonitor": {"enabled": true, "token": "nobody"}})", "that can read"},
  };
  for (const auto& [values, message] : mistakes) {
    const Finished finished = helm({"template", "gslbd"}, json::parse(values));
    EXPECT_NE(finished.status, 0) << values;
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
}

// One test, since to start the API server takes seconds.
TEST_F(Chart, InstallsAndUpgradesAPodThatWouldServe) {
  start_cluster();
  install();
  const json pod = pod_template().at("spec");
  expect_the_restricted_standard_to_admit(pod);
  EXPECT_EQ(get("apis/policy/v1", "poddisruptionbudgets/gslbd").at("spec").at("maxUnavailable"), 1);

  const Process container(command_of(pod));
  ASSERT_TRUE(container.wait_for("serving")) << container.output();
  expect_answers_through_the_service(pod);
  expect_probes_and_scrapes_to_pass(pod);
  expect_an_upgrade_without_a_restart(pod);
  EXPECT_EQ(stop_sandbox(container), 0) << container.output();

  expect_rights_only_to_watch_and_only_if_needed(pod);
  expect_the_other_choices_to_install();
}

}  // namespace
}  // namespace gslb::test::container_tests
