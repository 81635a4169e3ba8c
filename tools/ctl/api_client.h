#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/result.h"
#include "probes/client/http.h"
#include "tools/ctl/wording.h"

namespace gslb::ctl {

// How to reach one admin listener.
struct ServerAccess {
  std::string url;  // Without a final slash.
  std::optional<probes::Destination> connect_to;
  std::string ca_file;
  // Reads may need none, so the lack of one is an error only once the server has asked for it.
  Result<std::string> token = failure("give --token-file");
};

struct ApiCall {
  std::string method = "GET";
  std::string path;
  std::vector<std::pair<std::string, std::string>> query;  // Those without a value are not sent.
  Json body;
  std::optional<std::string> key;  // A write's idempotency key; random if absent.
  Duration timeout = 15s;          // Of one attempt.
  Duration retry_for = 2s;
};

struct Reply {
  int status = 0;  // Zero when none came.
  Json body;       // An object. For every kind of failure it has an `error`.

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
};

// Retries a busy or lost server. Every attempt at a write has the same idempotency key.
Reply call_api(const ServerAccess& server, const ApiCall& call);

// Doubles with each attempt, from 1. Jitter keeps clients that failed together from staying
// together.
Duration retry_pause(int attempt, std::optional<Duration> retry_after, Random& random);

}  // namespace gslb::ctl
