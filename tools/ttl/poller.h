#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "tools/ttl/model/drill.h"

namespace gslb::ttl {

struct PollPlan {
  std::string name;
  std::string service;  // The steered name to which it leads, if that is known.
  Family family = Family::kIpv4;
  std::vector<SocketAddress> resolvers;
  std::optional<SocketAddress> nameserver;
  std::vector<Prefix> subnets;
  Duration gap = 5ms;  // Between one query and the next, at the least.
  Duration limit = 5min;
  std::optional<std::string> target;
  std::optional<std::string> start_command;  // Run by the shell once the caches are ready.
};

// The plan's name, and those to which its aliases lead at the resolvers.
Result<std::vector<std::string>> follow_aliases(PollPlan plan);

// Polls until every subnet has left the target and a TTL has passed, or until the limit, SIGINT or
// SIGTERM.
//
// Caches that we filled all at once would expire all at once, as real ones do not. So the subnets
// join one by one over the first TTL, and the drill should start after that.
Result<DrillLog> watch_drill(const PollPlan& plan,
                             const std::function<void(const std::string&)>& progress);

}  // namespace gslb::ttl
