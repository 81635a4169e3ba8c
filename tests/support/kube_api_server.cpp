#include "tests/support/kube_api_server.h"

#include <csignal>
#include <stdexcept>
#include <thread>

#include "tests/support/paths.h"

namespace gslb::test {
namespace {

constexpr const char* kKubeEtcdProgram = "usr/bin/etcd";
constexpr Duration kKubeStartPatience = 3 * kPatience;

constexpr std::string_view kAdminKubeconfig = R"(apiVersion: v1
kind: Config
current-context: test
clusters:
- name: test
  cluster: {{server: "{url}", certificate-authority: kubernetes.crt}}
users:
- name: admin
  user: {{token: {token}}}
contexts:
- name: test
  context: {{cluster: test, user: admin}}
)";

// No test needs these, and each group adds to the time that a start takes.
constexpr const char* kUnusedApiGroups =
    "--runtime-config=admissionregistration.k8s.io/v1=false,autoscaling/v1=false,"
    "autoscaling/v2=false,batch/v1=false,certificates.k8s.io/v1=false,events.k8s.io/v1=false,"
    "flowcontrol.apiserver.k8s.io/v1=false,node.k8s.io/v1=false,resource.k8s.io/v1=false,"
    "storage.k8s.io/v1=false";
// These wait for those groups, or for a controller.
constexpr const char* kUnusedAdmissionPlugins =
    "--disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,"
    "ValidatingAdmissionWebhook,ValidatingAdmissionPolicy,MutatingAdmissionPolicy,RuntimeClass,"
    "DefaultStorageClass,PersistentVolumeClaimResize,ResourceQuota";

std::string loopback_url(int port) { return fmt::format("http://127.0.0.1:{}", port); }

}  // namespace

std::string kubernetes_program(std::string_view name) {
  return peer_path("kubernetes/bin/").append(name);
}

bool have_kubernetes() {
  return have_program(kubernetes_program("kube-apiserver")) &&
         have_program(kubernetes_program("kubectl")) && have_program(peer_path(kKubeEtcdProgram));
}

KubeApiServer::KubeApiServer(uint16_t port, Command flags) : port_(port), flags_(std::move(flags)) {
  folder_.write("tokens.csv", fmt::format("{},admin,admin,system:masters\n", kAdminToken));
  kubeconfig_ = folder_.write("kubeconfig", fmt::format(kAdminKubeconfig, fmt::arg("url", url()),
                                                        fmt::arg("token", kAdminToken)));
  start();
}

std::string KubeApiServer::url() const { return fmt::format("https://127.0.0.1:{}", port_); }

Command KubeApiServer::etcd_command() const {
  const std::string client = loopback_url(port_ + 1);
  const std::string peer = loopback_url(port_ + 2);
  return {peer_path(kKubeEtcdProgram),
          "--data-dir=" + folder_.path(fmt::format("etcd-{}", rebuilds_)),
          "--unsafe-no-fsync",
          "--listen-client-urls=" + client,
          "--advertise-client-urls=" + client,
          "--listen-peer-urls=" + peer,
          "--initial-advertise-peer-urls=" + peer,
          "--initial-cluster=default=" + peer};
}

Command KubeApiServer::server_command() const {
  Command command{kubernetes_program("kube-apiserver"),
                  "--etcd-servers=" + loopback_url(port_ + 1),
                  "--bind-address=127.0.0.1",
                  fmt::format("--secure-port={}", port_),
                  "--advertise-address=127.0.0.1",
                  "--endpoint-reconciler-type=none",  // It refuses a loopback address.
                  "--tls-cert-file=" + certificate_.file,
                  "--tls-private-key-file=" + certificate_.key_file,
                  "--client-ca-file=" + certificate_.file,
                  "--token-auth-file=" + folder_.path("tokens.csv"),
                  "--authorization-mode=RBAC",
                  "--service-account-issuer=https://kubernetes",
                  "--service-account-key-file=" + certificate_.file,
                  "--service-account-signing-key-file=" + certificate_.key_file,
                  "--service-cluster-ip-range=10.96.0.0/16",
                  "--enable-priority-and-fairness=false",
                  "--profiling=false",
                  kUnusedApiGroups,
                  kUnusedAdmissionPlugins};
  command.insert(command.end(), flags_.begin(), flags_.end());
  return command;
}

void KubeApiServer::start() {
  if (!etcd_) etcd_.emplace(etcd_command());
  if (!etcd_->wait_for("serving")) throw std::runtime_error("no start:\n" + etcd_->output());
  // Most of a start's work would be the collection of its garbage.
  if (!server_) server_.emplace(server_command(), ProcessOptions{.environment = {"GOGC=400"}});
  const auto is_ready = [this] {
    std::this_thread::sleep_for(200ms);  // Each look runs curl, which takes CPU from the server.
    return call("GET", "/readyz").status == 200 &&
           call("GET", "/api/v1/namespaces/default").status == 200;
  };
  if (!wait_until([&] { return !server_->running() || is_ready(); }, kKubeStartPatience) ||
      !server_->running()) {
    throw std::runtime_error("no start:\n" + server_->output());
  }
}

std::string KubeApiServer::kubectl(const Command& arguments, const std::string& input) const {
  Command command{kubernetes_program("kubectl"), "--kubeconfig=" + kubeconfig_,
                  "--cache-dir=" + folder_.path("cache")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return must_run(command, {.input = input});
}

HttpOutcome KubeApiServer::call(const std::string& method, const std::string& path,
                                const std::string& body) const {
  HttpCall request{.method = method,
                   .url = url() + path,
                   .token = kAdminToken,
                   .body = body,
                   .curl_flags = {"--cacert", certificate_.file}};
  if (method == "PATCH") request.headers = {"Content-Type: application/merge-patch+json"};
  return http(request);
}

void KubeApiServer::freeze() const { server_->signal(SIGSTOP); }

void KubeApiServer::thaw() const { server_->signal(SIGCONT); }

void KubeApiServer::lose_data() {
  kill();
  etcd_.reset();
  ++rebuilds_;
}

}  // namespace gslb::test
