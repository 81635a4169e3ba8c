#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/ip.h"
#include "base/loop.h"

namespace gslb::probes {

struct Resolution {
  std::vector<IpAddress> addresses;
  // Without addresses: why, and whether the name is known to have none.
  std::string cause;
  bool nonexistent = false;
};

// May block, and may outlive its caller.
using NameLookup = std::function<Resolution(const std::string& name)>;

Resolution system_lookup(const std::string& name);

// Looks up each name on a thread of its own. A lookup cannot be cancelled and can take many
// seconds, so on libuv's small pool a few dead names would hold up reloads and disk writes.
class NameResolver : Pinned {
 public:
  using Callback = std::function<void(const Resolution&)>;

  static constexpr size_t kMaxThreads = 64;
  static constexpr Duration kCacheTime = 5s;

  NameResolver(Loop& loop, NameLookup lookup);
  // Does not wait for lookups.
  ~NameResolver();

  // Calls back at once for a name found recently. Callers that want the same name share a lookup.
  void resolve(const std::string& name, Callback done);

 private:
  struct Lifeline;

  void start_lookups();
  void finish(const std::string& name, const Resolution& resolution);

  NameLookup lookup_;
  Inbox inbox_;
  std::shared_ptr<Lifeline> lifeline_;
  std::unordered_map<std::string, std::vector<Callback>> waiting_;
  std::deque<std::string> queued_;  // The names of waiting_ that have no thread yet.
  std::unordered_map<std::string, Resolution> cache_;
  Time cache_expires_;
};

}  // namespace gslb::probes
