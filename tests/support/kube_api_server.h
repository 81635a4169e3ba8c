#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tests/support/certificates.h"
#include "tests/support/http_call.h"
#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace gslb::test {

// Whether `./run test` has installed the programs; see kNoKubernetes.
bool have_kubernetes();
inline constexpr const char* kNoKubernetes =
    "kube-apiserver, kubectl and etcd are not under build/peers; use ./run test, with micromamba";

// As in kubernetes_program("helm").
std::string kubernetes_program(std::string_view name);

// A real API server on 127.0.0.1 with an etcd of its own, for use inside a private network. It has
// no nodes, pods or controllers, so a test writes each object's status itself. It is ready once
// constructed. A start costs seconds of CPU: make one serve many checks.
class KubeApiServer {
 public:
  static constexpr const char* kAdminToken = "the-administrator-s-token";

  // etcd takes the next two ports. `flags` are more for kube-apiserver.
  explicit KubeApiServer(uint16_t port = 6443, Command flags = {});

  [[nodiscard]] std::string url() const;
  // The administrator's.
  [[nodiscard]] const std::string& kubeconfig() const { return kubeconfig_; }
  // The server's own, which is also the authority for clients' certificates.
  [[nodiscard]] const Certificate& certificate() const { return certificate_; }

  // What it prints, as in kubectl({"apply", "-f", "-"}, manifest). Throws if it fails.
  std::string kubectl(const Command& arguments, const std::string& input = {}) const;
  // As the administrator, and much cheaper than kubectl. A PATCH is a merge patch.
  HttpOutcome call(const std::string& method, const std::string& path,
                   const std::string& body = {}) const;

  // A frozen server's connections stay open, and say nothing.
  void freeze() const;
  void thaw() const;
  // The objects outlast this.
  void kill() { server_.reset(); }
  // Kills it and forgets every object, so that it starts again as a new cluster.
  void lose_data();
  void start();

 private:
  [[nodiscard]] Command etcd_command() const;
  [[nodiscard]] Command server_command() const;

  uint16_t port_;
  Command flags_;
  TempFolder folder_;
  Certificate certificate_{folder_, "kubernetes"};
  std::string kubeconfig_;
  int rebuilds_ = 0;
  std::optional<Process> etcd_;
  std::optional<Process> server_;
};

}  // namespace gslb::test
