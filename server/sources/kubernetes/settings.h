#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/model/name_pattern.h"
#include "server/model/service.h"
#include "server/sources/kubernetes/kind.h"

namespace gslb::kubernetes {

// The owner of the services that are made of clusters' objects.
inline constexpr const char* kSource = "Kubernetes";
inline constexpr const char* kDefaultTemplate = "default";

enum class Interest : uint8_t {
  kNone,
  kIfOffered,  // It is no fault if the cluster lacks the kind, or does not let us read it.
  kRequired,
};

// How a cluster is watched. Any change to this starts its watches afresh.
struct Connection {
  std::string kubeconfig;  // Empty: the pod's own account.
  std::string context;     // Empty: its current one.
  std::string server;      // As the kubeconfig had it when the configuration was read.
  bool allows_exec = false;
  ByKind<Interest> kinds{
      {Interest::kRequired, Interest::kRequired, Interest::kIfOffered, Interest::kIfOffered}};

  bool operator==(const Connection&) const = default;
};

struct Cluster {
  using Patterns = std::vector<model::NamePattern>;

  std::string name;  // Also that of its endpoints.
  geo::RegionId region = 0;
  Connection connection;
  Patterns names;                              // For any namespace.
  std::map<std::string, Patterns> namespaces;  // What these match is kept for those alone.
};

struct Settings {
  std::vector<Cluster> clusters;                    // In the order of a failover.
  std::map<std::string, model::Service> templates;  // Without names and endpoints.
  Duration retain_for = 24h;
};

// What a template gives the service `name`, which has no endpoints yet.
inline model::Service instantiate(model::Service service, const std::string& name) {
  service.name = name;
  model::Pool& pool = service.pool.edit();
  pool.name = name;
  for (auto& [request, timing] : pool.probes) {
    using enum probes::ProbeType;
    const bool has_host = request.type == kHttp || request.type == kHttps || request.type == kGrpc;
    if (!has_host || !request.host.empty()) continue;
    // Neither a wildcard's rules nor its certificate cover the name above it.
    request.host = name.starts_with('*') ? "gslbd-probe" + name.substr(1) : name;
  }
  return service;
}

}  // namespace gslb::kubernetes
