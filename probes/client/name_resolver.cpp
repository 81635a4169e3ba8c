#include "probes/client/name_resolver.h"

#include <netdb.h>

#include <cerrno>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/owner.h"

namespace gslb::probes {

Resolution system_lookup(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  errno = 0;
  const int error = getaddrinfo(name.c_str(), nullptr, &hints, &found);
  const Owner<addrinfo, freeaddrinfo> owner(found);
  // With no descriptor to ask with, glibc may report that the name does not exist.
  if (error != 0 && (errno == EMFILE || errno == ENFILE)) return {.cause = "too many open files"};
  if (error == EAI_NONAME || error == EAI_NODATA) {
    return {.cause = "no such name", .nonexistent = true};
  }
  if (error != 0) return {.cause = gai_strerror(error)};

  Resolution resolution;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    resolution.addresses.push_back(SocketAddress::from_sockaddr(entry->ai_addr).ip);
  }
  return resolution;
}

// How a lookup's thread reaches the resolver, for as long as there is one.
struct NameResolver::Lifeline {
  std::mutex mutex;
  NameResolver* resolver = nullptr;

  void deliver(const std::string& name, const Resolution& resolution) {
    const std::lock_guard lock(mutex);
    if (resolver == nullptr) return;
    resolver->inbox_.post([to = resolver, name, resolution] { to->finish(name, resolution); });
  }
};

NameResolver::NameResolver(Loop& loop, NameLookup lookup)
    : lookup_(std::move(lookup)), inbox_(loop), lifeline_(std::make_shared<Lifeline>()) {
  lifeline_->resolver = this;
}

NameResolver::~NameResolver() {
  const std::lock_guard lock(lifeline_->mutex);
  lifeline_->resolver = nullptr;
}

void NameResolver::resolve(const std::string& name, Callback done) {
  if (steady_now() >= cache_expires_) cache_.clear();
  if (const auto cached = cache_.find(name); cached != cache_.end()) {
    done(Resolution(cached->second));
    return;
  }
  std::vector<Callback>& waiters = waiting_[name];
  if (waiters.empty()) queued_.push_back(name);
  waiters.push_back(std::move(done));
  start_lookups();
}

void NameResolver::start_lookups() {
  while (!queued_.empty() && waiting_.size() - queued_.size() < kMaxThreads) {
    const std::string name = std::move(queued_.front());
    queued_.pop_front();
    try {
      std::thread([lifeline = lifeline_, lookup = lookup_, name] {
        lifeline->deliver(name, lookup(name));
      }).detach();
    } catch (const std::system_error&) {
      lifeline_->deliver(name, {.cause = "cannot start a thread"});
    }
  }
}

void NameResolver::finish(const std::string& name, const Resolution& resolution) {
  if (!resolution.addresses.empty()) {
    if (cache_.empty()) cache_expires_ = steady_now() + kCacheTime;
    cache_[name] = resolution;
  }
  const auto waiters = waiting_.extract(name);
  start_lookups();
  for (const Callback& done : waiters.mapped()) done(resolution);
}

}  // namespace gslb::probes
