#include "server/sources/aliases/lookup.h"

// The functions that replace those used here are newer than Debian 12's c-ares.
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <arpa/nameser.h>

#include "base/text.h"

namespace gslb::aliases {
namespace {

// c-ares doubles the wait for the second try of each resolver.
constexpr int kFirstWaitMs = 1000;
constexpr int kTries = 2;
constexpr int kUdpSize = 1232;

Error describe_failure(int status) {
  if (status == ARES_ETIMEOUT) return failure("no resolver answered in time");
  // c-ares moves on from a resolver that says either, and does not tell them from a closed port.
  if (status == ARES_ECONNREFUSED) {
    return failure("every resolver is unreachable, or answered SERVFAIL or REFUSED");
  }
  return failure("{}", ares_strerror(status));
}

}  // namespace

Lookup::Lookup(Loop& loop, Question question, std::span<const SocketAddress> resolvers, Done done)
    : loop_(loop), question_(std::move(question)), done_(std::move(done)), timer_(loop, [this] {
        if (!outcome_) return advance(ARES_SOCKET_BAD, ARES_SOCKET_BAD);
        std::exchange(done_, {})(*std::move(outcome_));
      }) {
  if (const Status opened = open(resolvers); opened) {
    // Unlike ares_search(), this adds no search domain.
    ares_query(channel_, question_.host.c_str(), ns_c_in,
               question_.family == Family::kIpv4 ? ns_t_a : ns_t_aaaa, &on_reply, this);
  } else {
    outcome_ = opened.error();
  }
  await_next();
}

// c-ares calls back for each socket that it closes, so this comes before the members go.
Lookup::~Lookup() { ares_destroy(channel_); }

Status Lookup::open(std::span<const SocketAddress> resolvers) {
  ares_options options{};
  options.flags = ARES_FLAG_EDNS;
  options.ednspsz = kUdpSize;
  options.timeout = kFirstWaitMs;
  options.tries = kTries;
  options.sock_state_cb = &on_socket;
  options.sock_state_cb_data = this;
  int status = ares_init_options(&channel_, &options,
                                 ARES_OPT_FLAGS | ARES_OPT_EDNSPSZ | ARES_OPT_TIMEOUTMS |
                                     ARES_OPT_TRIES | ARES_OPT_NOROTATE | ARES_OPT_SOCK_STATE_CB);
  if (status == ARES_SUCCESS && !resolvers.empty()) {
    std::vector<std::string> texts;
    for (const SocketAddress& resolver : resolvers) texts.push_back(resolver.to_string());
    status = ares_set_servers_ports_csv(channel_, join(texts, ",").c_str());
  }
  return status == ARES_SUCCESS ? Status() : describe_failure(status);
}

void Lookup::on_socket(void* self, int socket, int readable, int writable) {
  Lookup& lookup = *static_cast<Lookup*>(self);
  if (readable == 0 && writable == 0) {
    lookup.watches_.erase(socket);
    return;
  }
  const auto on_ready = [&lookup, socket](int status, int events) {
    // By reading, c-ares meets the socket's error for itself, and closes it.
    if (status < 0) events = UV_READABLE;
    lookup.advance((events & UV_READABLE) != 0 ? socket : ARES_SOCKET_BAD,
                   (events & UV_WRITABLE) != 0 ? socket : ARES_SOCKET_BAD);
  };
  lookup.watches_.try_emplace(socket, lookup.loop_, socket, on_ready)
      .first->second.watch((readable != 0 ? UV_READABLE : 0) | (writable != 0 ? UV_WRITABLE : 0));
}

void Lookup::on_reply(void* self, int status, int /*timeouts*/, unsigned char* reply, int size) {
  Lookup& lookup = *static_cast<Lookup*>(self);
  lookup.outcome_ = reply != nullptr
                        ? read_answer(lookup.question_, {reply, static_cast<size_t>(size)})
                        : describe_failure(status);
}

void Lookup::advance(int readable, int writable) {
  ares_process_fd(channel_, readable, writable);
  await_next();
}

void Lookup::await_next() {
  timeval wait{};
  if (!outcome_) ares_timeout(channel_, nullptr, &wait);
  timer_.start(std::chrono::seconds(wait.tv_sec) + std::chrono::microseconds(wait.tv_usec));
}

}  // namespace gslb::aliases
