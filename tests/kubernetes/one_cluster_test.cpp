#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <atomic>

#include <thread>

#include "base/base64.h"
#include "base/text.h"
#include "tests/kubernetes/real_site.h"
#include "tests/support/manual.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::test::kubernetes_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// An HTTP proxy on port 3128 that tunnels one connection at a time to port 6443, whatever it asks.
class Tunnel {
 public:
  Tunnel() : listener_(attached(bind, 3128)) {
    must(listen(listener_.get(), SOMAXCONN) == 0, "listen");
    thread_ = std::thread([this] {
      while (
          const FileDescriptor client{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        carry(client);
      }
    });
  }
  ~Tunnel() {
    is_closing_ = true;
    shutdown(listener_.get(), SHUT_RDWR);
    thread_.join();
  }

 private:
  static FileDescriptor attached(int (*attach)(int, const sockaddr*, socklen_t), uint16_t port) {
    FileDescriptor end(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    must(attach(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
         "port");
    return end;
  }

  void carry(const FileDescriptor& client) const {
    std::array<char, 4096> bytes{};
    recv(client.get(), bytes.data(), bytes.size() - 1, 0);
    if (!std::string_view(bytes.data()).starts_with("CONNECT behind.invalid:443 ")) return;
    const FileDescriptor server = attached(connect, 6443);
    constexpr std::string_view kAgreed = "HTTP/1.1 200 OK\r\n\r\n";
    send(client.get(), kAgreed.data(), kAgreed.size(), MSG_NOSIGNAL);
    std::array<pollfd, 2> ends{{{client.get(), POLLIN}, {server.get(), POLLIN}}};
    while (!is_closing_) {
      if (poll(ends.data(), ends.size(), 100) <= 0) continue;
      const size_t from = ends[0].revents != 0 ? 0 : 1;
      const ssize_t count = recv(ends[from].fd, bytes.data(), bytes.size(), 0);
      if (count <= 0) return;
      send(ends[1 - from].fd, bytes.data(), count, MSG_NOSIGNAL);
    }
  }

  FileDescriptor listener_;
  std::atomic<bool> is_closing_ = false;
  std::thread thread_;
};

std::string custom_kind(const std::string& kind, const std::string& plural) {
  return fmt::format(
      R"({{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
  "metadata": {{"name": "{1}.gateway.networking.k8s.io",
                "annotations": {{"api-approved.kubernetes.io": "unapproved, for a test"}}}},
  "spec": {{"group": "gateway.networking.k8s.io", "scope": "Namespaced",
    "names": {{"kind": "{0}", "plural": "{1}"}},
    "versions": [{{"name": "v1", "served": true, "storage": true, "subresources": {{"status": {{}}}},
      "schema": {{"openAPIV3Schema": {{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}}}}]}}}})",
      kind, plural);
}

class OneCluster : public RealSite {
 protected:
  static constexpr const char* kDefinitions =
      "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  static constexpr const char* kListen = "listen: 127.0.0.53\nworkers: 1\n";

  // As its controller would, the test fills the Secret.
  void follow_the_manual() {
    const std::string page = read_source("docs/kubernetes.md");
    const std::vector<std::string> yaml = fenced_blocks(page, "yaml");
    const std::vector<std::string> shell = fenced_blocks(page, "sh");
    cluster_->kubectl({"apply", "--validate=false", "-f", "-"}, yaml.at(0));
    token_ = trim(cluster_->kubectl({"-n", "kube-system", "create", "token", "gslbd"}));
    const Json data{{"token", to_base64(token_)},
                    {"ca.crt", to_base64(cluster_->certificate().pem)}};
    cluster_->call("PATCH", "/api/v1/namespaces/kube-system/secrets/gslbd",
                   Json{{"data", data}}.dump());
    const ProcessOptions options{
        .environment = {"KUBECONFIG=" + cluster_->kubeconfig(), "HOME=" + folder_.path(),
                        "PATH=" + kubernetes_program("") + ":/usr/bin:/bin"},
        .folder = folder_.path()};
    must_run({"bash", "-ec", shell.at(0) + "\ncp east.yaml west.yaml"}, options);

    gslbd_.emplace(folder_, kListen + yaml.at(1));
    create(*cluster_,
           patched(service("shop", "", "127.1.0.1"), R"({"metadata": {"labels": null}})"));
    must_run({"bash", "-ec", shell.at(1)}, options);
    expect_answer("shop", "127.1.0.1");
    expect_status(1, "/endpoints", 1);
    expect_status(0, "/kinds/3/state", "absent");
    expect_status(0, "/stale", false);
  }

  void install_gateway_api_and_remove_it() {
    for (const auto& [kind, plural] :
         {std::pair{"Gateway", "gateways"}, {"HTTPRoute", "httproutes"}}) {
      ASSERT_EQ(cluster_->call("POST", kDefinitions, custom_kind(kind, plural)).status, 201);
    }
    expect_status(0, "/kinds/2/state", "watching");
    expect_status(0, "/kinds/3/state", "watching");
    create(*cluster_, route("web", "web.gslb.example.com", {{"name", "edge"}}));
    create(*cluster_, gateway("edge", "*.gslb.example.com", "127.1.0.2"));
    expect_answer("web", "127.1.0.2");
    cluster_->call("DELETE", std::string(kDefinitions) + "/httproutes.gateway.networking.k8s.io");
    expect_answer("web", "NXDOMAIN");
    expect_status(0, "/kinds/3/state", "absent");
  }

  // Each way has a cluster of its own, and all but the last two should work at once.
  void sign_in_every_way() {
    const Certificate& authority = cluster_->certificate();
    must_run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
              "-nodes", "-subj", "/CN=me/O=system:masters", "-CA", authority.file, "-CAkey",
              authority.key_file, "-out", folder_.path("me.crt"), "-keyout",
              folder_.path("me.key")});
    folder_.write("token", "expired");
    folder_.write("plugin", R"(echo "{\"status\": {\"token\": \"$(cat "$1")\"}}")");
    const std::string direct =
        fmt::format("server: '{}', certificate-authority: ca.crt", cluster_->url());
    const std::string token = "token: " + token_;
    const std::pair<std::string, std::string> ways[] = {
        {direct,
         "client-certificate: me.crt, client-key-data: " + to_base64(folder_.read("me.key"))},
        {"server: 'https://localhost:6443', insecure-skip-tls-verify: true", token},
        {"server: 'https://localhost:6443', tls-server-name: kubernetes, certificate-authority: "
         "ca.crt",
         token},
        {"server: 'https://behind.invalid', proxy-url: 'http://127.0.0.1:3128', tls-server-name: "
         "kubernetes, certificate-authority: ca.crt",
         token},
        {direct, "tokenFile: token"},
        {direct,
         fmt::format("exec: {{command: sh, args: ['{0}/plugin', '{0}/token']}}", folder_.path())},
        {"server: 'https://localhost:6443', certificate-authority: ca.crt", token},
        {direct, ""}};
    std::string config = std::string(kListen) +
                         "admin: {}\nzones: {gslb.example.com: {nameservers: ns.example.net}}\n"
                         "regions: {e: {location: [0, 0]}}\nkubernetes:\n  clusters:\n";
    for (size_t way = 0; way < std::size(ways); ++way) {
      const std::string path = folder_.write(
          fmt::format("way{}", way),
          fmt::format(
              "contexts: [{{name: c, context: {{cluster: k, user: u}}}}]\n"
              "clusters: [{{name: k, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n",
              ways[way].first, ways[way].second));
      config += fmt::format(
          "    way{}: {{kubeconfig: {}, region: e, names: '*.example.com', "
          "kinds: services, exec: true}}\n",
          way, path);
    }
    const Tunnel tunnel;
    folder_.write("gslbd.yaml", config);
    gslbctl({"reload"});
    for (const size_t way : {0, 1, 2, 3}) expect_status(way, "/endpoints", 1);
    for (const size_t way : {4, 5}) {
      expect_status(way, "/error", "cannot list services: the server answers 401: Unauthorized");
    }
    folder_.write("token", token_);
    for (const size_t way : {4, 5}) expect_status(way, "/endpoints", 1);
    for (const size_t way : {6, 7}) expect_status(way, "/stale", true);
    const std::string status = gslbctl({"status"});
    EXPECT_THAT(status, HasSubstr("certificate subject name"));
    EXPECT_THAT(status, HasSubstr("answers 403: services is forbidden"));
    EXPECT_THAT(status + gslbd_->log(), Not(HasSubstr(token_)));
  }

  std::optional<KubeApiServer> cluster_;
  std::string token_;
};

TEST_F(OneCluster, IsReadAsTheManualSaysAndWithEveryKindOfCredential) {
  cluster_.emplace();
  follow_the_manual();
  install_gateway_api_and_remove_it();
  sign_in_every_way();
}

}  // namespace
}  // namespace gslb::test::kubernetes_tests
