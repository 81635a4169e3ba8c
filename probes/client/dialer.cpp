#include "probes/client/dialer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include "base/text.h"

namespace gslb::probes {

FileDescriptor open_client_socket(int family, HttpProtocol protocol) {
  FileDescriptor opened(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (opened && protocol != HttpProtocol::kConnectOnly) {
    // The handshake's last ACK then travels with the request. Otherwise a server that answers
    // unasked could reset the connection first, and libcurl would never read its answer.
    const int off = 0;
    setsockopt(opened.get(), IPPROTO_TCP, TCP_QUICKACK, &off, sizeof off);
  }
  return opened;
}

bool was_accepted(int connect_error) {
  return connect_error == 0 || connect_error == ECONNRESET || connect_error == EPIPE;
}

HttpResponse connect_failure(int connect_error) {
  // Out of descriptors, memory, ports or addresses of the family.
  const bool local = connect_error == EMFILE || connect_error == ENFILE ||
                     connect_error == ENOMEM || connect_error == ENOBUFS ||
                     connect_error == EADDRNOTAVAIL || connect_error == EAFNOSUPPORT;
  return {.outcome = local ? TransferOutcome::kLocalFault : TransferOutcome::kFailed,
          .cause = to_lower(std::generic_category().message(connect_error))};
}

Dialer::Dialer(Loop& loop, const SocketAddress& to, HttpProtocol protocol, Task done) {
  sockaddr_storage address{};
  const socklen_t length = to.to_sockaddr(address);
  socket_ = open_client_socket(address.ss_family, protocol);
  if (!socket_ || (connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), length) != 0 &&
                   errno != EINPROGRESS)) {
    error_ = errno;
    return;
  }
  poll_.emplace(loop, socket_.get(), [this, on_done = std::move(done)](int, int) mutable {
    socklen_t size = sizeof error_;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error_, &size);
    // Moved out, since it outlives this callback.
    std::exchange(on_done, {})();
  });
  poll_->watch(UV_WRITABLE);
}

}  // namespace gslb::probes
