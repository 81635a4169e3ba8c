#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "base/file.h"
#include "base/result.h"
#include "server/admin/message.h"
#include "server/admin/settings.h"

namespace gslb::admin {

// What is decided from a request's head, before any of its body is kept.
struct Screening {
  std::optional<Reply> refusal;
  size_t max_body = 0;
};

// libmicrohttpd, on a thread of its own.
class HttpServer {
 public:
  // Beyond this many, a new connection displaces the one that has been idle longest.
  static constexpr size_t kMaxConnections = 256;
  // With more than the first of these held for long replies, a new one displaces those that are not
  // being read. Beyond the second it displaces those that are read slowly too.
  static constexpr size_t kBytesHeldFreely = size_t{8} << 20;
  static constexpr size_t kMostBytesHeld = size_t{128} << 20;

  // Both run on the server's thread, and must not block.
  struct Callbacks {
    std::function<Screening(const Request&)> screen;
    std::function<void(Request, Respond)> handle;
  };

  // It accepts from a copy of `listener`.
  static Result<std::unique_ptr<HttpServer>> start(const FileDescriptor& listener,
                                                   const std::optional<ServerCertificate>& tls,
                                                   Callbacks callbacks);
  // Requests that are still being handled are turned away, and their Respond then does nothing.
  ~HttpServer();

  // Leaves new connections to whoever else has the listener, and goes on serving those it has.
  void stop_accepting();

 private:
  class State;
  explicit HttpServer(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

Result<FileDescriptor> open_admin_listener(const SocketAddress& address);

}  // namespace gslb::admin
