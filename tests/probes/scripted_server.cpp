#include "tests/probes/scripted_server.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

#include "tests/support/must.h"

namespace gslb::test {

ScriptedServer::ScriptedServer(std::string reply, ServerManners manners)
    : reply_(std::move(reply)),
      manners_(manners),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in local{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&local);
  socklen_t size = sizeof local;
  must(bind(listener_.get(), generic, size) == 0, "bind");
  must(listen(listener_.get(), SOMAXCONN) == 0, "listen");
  must(getsockname(listener_.get(), generic, &size) == 0, "getsockname");
  address_ = SocketAddress::from_sockaddr(generic);
  thread_ = std::thread([this] {
    while (FileDescriptor connection{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      answer(std::move(connection));
    }
  });
}

ScriptedServer::~ScriptedServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void ScriptedServer::answer(FileDescriptor connection) {
  std::array<char, 4096> request{};
  if (manners_.reads) recv(connection.get(), request.data(), request.size(), 0);
  send(connection.get(), reply_.data(), reply_.size(), MSG_NOSIGNAL);
  if (manners_.ending == ServerManners::Ending::kReset) {
    const linger at_once{.l_onoff = 1, .l_linger = 0};
    setsockopt(connection.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  } else if (manners_.ending == ServerManners::Ending::kStayOpen) {
    left_open_.push_back(std::move(connection));
  }
}

}  // namespace gslb::test
