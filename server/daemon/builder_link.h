#pragma once

#include <functional>
#include <string>

#include "base/on_own_thread.h"
#include "probes/client/http_client.h"
#include "server/latency/settings.h"

namespace gslb::daemon {

// Names the process that sent a request or a reply, so that a node can tell when `from` leads to
// itself.
inline constexpr const char* kInstanceHeader = "Gslb-Instance";

// A follower's requests to the node that builds the latency map. They have a thread of their own,
// so that no TLS handshake holds up the control loop.
class BuilderLink : Pinned {
 public:
  using OnResponse = std::function<void(probes::HttpResponse)>;

  BuilderLink(Loop& loop, std::string instance) : instance_(std::move(instance)), inbox_(loop) {}

  // From any thread. `request.url` is a path, and `done` is called on the loop.
  void send(const latency::Settings& to, probes::HttpRequest request, OnResponse done);

 private:
  const std::string instance_;
  Inbox inbox_;
  OnOwnThread<probes::HttpClient> client_{"latency"};  // Last, since it posts to the inbox.
};

// Why a response is not the one that was wanted, as a clause.
std::string describe_builder_failure(const latency::Settings& to,
                                     const probes::HttpResponse& response);

}  // namespace gslb::daemon
