#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/copy_on_write.h"
#include "server/sources/kubernetes/kind.h"

// The little that is kept of a cluster's objects. Texts are as the cluster gave them, and unjudged.
namespace gslb::kubernetes {

// Each of these is stated in docs/kubernetes.md.
inline constexpr size_t kMostObjects = 50'000;  // Of one kind in one cluster.
inline constexpr size_t kMostNames = 50'000;    // That the objects of one cluster ask for.
inline constexpr size_t kLongestField = 4096;
inline constexpr size_t kMostObjectBytes = size_t{4} << 20;
inline constexpr size_t kMostPageBytes = size_t{64} << 20;

// Those under "gslbd/". One that is absent is empty.
struct Annotations {
  std::string hostname;
  std::string template_name;
  std::string weight;
  std::string families;

  bool operator==(const Annotations&) const = default;
};

// One of a Gateway's that speaks HTTP.
struct Listener {
  std::string name;
  std::string host;  // Empty: any.
  int64_t port = 0;
  bool is_shared = false;  // It takes routes from other namespaces.

  bool operator==(const Listener&) const = default;
};

// A Gateway that has accepted a route.
struct Parent {
  std::string gateway;  // Its id.
  std::string section;  // The name of a listener; empty for all of them.
  int64_t port = 0;     // Likewise 0.

  bool operator==(const Parent&) const = default;
};

struct Object {
  std::string id;       // "namespace/name"
  std::string created;  // In RFC 3339 and UTC, so the older sorts first.
  std::string flaw;     // Why it can give no endpoint, if its own shape tells.
  Annotations annotations;
  std::optional<Annotations> earlier;  // The last that could be read, while those cannot.
  std::vector<std::string> hosts;
  std::vector<std::string> addresses;  // Of its load balancer: IP addresses and host names.
  std::vector<Listener> listeners;
  std::vector<Parent> parents;
  bool awaits_verdict = false;  // Some Gateway has neither accepted nor refused the route.

  bool operator==(const Object&) const = default;
};

// By id.
using Objects = std::map<std::string, std::shared_ptr<const Object>>;
using Lists = ByKind<CopyOnWrite<Objects>>;

inline std::string namespace_of(const std::string& id) { return id.substr(0, id.find('/')); }

// As in "Service shop/web".
inline std::string label_of(Kind kind, const std::string& id) {
  return std::string(kNames[kind].kind) + ' ' + id;
}

}  // namespace gslb::kubernetes
