#include "tests/support/dns_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/ip.h"
#include "tests/support/must.h"

namespace gslb::test {
namespace {

SocketAddress nameserver_address(std::string_view server) {
  return must(SocketAddress::parse(server, 53));
}

}  // namespace

DnsClient::DnsClient(std::string_view server, Over transport, std::string_view source)
    : transport_(transport) {
  sockaddr_storage remote{};
  const socklen_t size = nameserver_address(server).to_sockaddr(remote);
  const int type = transport == Over::kTcp ? SOCK_STREAM : SOCK_DGRAM;
  socket_ = FileDescriptor(socket(remote.ss_family, type | SOCK_CLOEXEC, 0));
  if (transport == Over::kTcp) {
    const int on = 1;
    setsockopt(fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  if (!source.empty()) {
    sockaddr_storage local{};
    SocketAddress{must(IpAddress::parse(source))}.to_sockaddr(local);
    must(bind(fd(), reinterpret_cast<sockaddr*>(&local), size) == 0, "cannot bind");
  }
  must(connect(fd(), reinterpret_cast<sockaddr*>(&remote), size) == 0,
       fmt::format("cannot connect to {}", server));
}

DnsReply DnsClient::ask(const Question& question) {
  send(question);
  std::optional<DnsReply> reply = receive();
  if (!reply) throw std::runtime_error("no reply to a query for " + question.name);
  return *std::move(reply);
}

void DnsClient::send(const Question& question) {
  send_bytes(transport_ == Over::kTcp ? framed_query(question) : encode_query(question));
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the socket.
void DnsClient::send_bytes(std::string_view bytes) {
  must(::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes), "cannot send");
}

std::optional<DnsReply> DnsClient::receive(Duration timeout) {
  size_t size = UINT16_MAX;
  if (transport_ == Over::kTcp) {
    const std::optional<std::string> prefix = read(2, timeout);
    if (!prefix) return std::nullopt;
    size = static_cast<uint8_t>(prefix->at(0)) << 8 | static_cast<uint8_t>(prefix->at(1));
  }
  const std::optional<std::string> wire = read(size, timeout);
  return wire ? std::optional(decode_reply(*wire)) : std::nullopt;
}

// One datagram of up to `count` bytes, or exactly `count` bytes of the stream.
// NOLINTNEXTLINE(readability-make-member-function-const): it changes the socket.
std::optional<std::string> DnsClient::read(size_t count, Duration timeout) {
  pollfd wanted{.fd = fd(), .events = POLLIN};
  if (poll(&wanted, 1, static_cast<int>(timeout / 1ms)) <= 0) return std::nullopt;
  std::string bytes(count, '\0');
  const ssize_t received = recv(fd(), bytes.data(), count, MSG_WAITALL);
  if (received <= 0) return std::nullopt;
  bytes.resize(received);
  return bytes;
}

std::string framed_query(const Question& question) {
  const std::string query = encode_query(question);
  return std::string{static_cast<char>(query.size() >> 8), static_cast<char>(query.size())} + query;
}

DnsReply ask(std::string_view server, const Question& question, Over transport) {
  return DnsClient(server, transport).ask(question);
}

std::string dig(std::string_view server, const Command& arguments) {
  const SocketAddress address = nameserver_address(server);
  // -r leaves the user's ~/.digrc unread.
  Command command{"dig",     "-r", "@" + address.ip.to_string(), "-p", std::to_string(address.port),
                  "+time=15"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return must_run(command);
}

}  // namespace gslb::test
