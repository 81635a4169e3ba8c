#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "probes/client/http.h"

// How to reach an API server, and who to be there. No error here repeats a secret.
namespace gslb::kubernetes {

inline constexpr size_t kMostCredentialBytes = size_t{4} << 20;

// A kubeconfig's `exec`.
struct Plugin {
  std::vector<std::string> command;
  std::vector<std::string> environment;  // "NAME=value"
  std::string api_version;
  bool wants_cluster = false;

  bool operator==(const Plugin&) const = default;
};

struct Access {
  // The three parts of the server's URL. The path has no final slash.
  std::string scheme = "https";
  probes::Destination server;
  std::string path;
  std::string tls_server_name;
  std::string proxy;
  bool verifies = true;
  probes::PemTexts pem;
  std::string token;
  std::string token_file;  // In place of that.
  std::optional<Plugin> plugin;

  [[nodiscard]] std::string url() const {
    return scheme + "://" + probes::to_authority(server) + path;
  }
};

inline constexpr const char* kPodAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

// That of the pod which this process is in, by its environment.
Result<Access> read_pod_access(const std::string& folder = kPodAccountFolder);

// It reads the token's file, which may have been replaced since the last request.
Result<probes::HttpRequest> request_for(const Access& access, std::string_view target);

// What a plugin gives.
struct Credential {
  std::string token;
  std::string certificate;
  std::string key;
  Time expires_at = kNever;  // By the wall clock.
};

// The value of KUBERNETES_EXEC_INFO.
std::string write_exec_info(const Access& access);
Result<Credential> read_credential(std::string_view printed);

}  // namespace gslb::kubernetes
