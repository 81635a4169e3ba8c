#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "tests/support/dns_message.h"
#include "tests/support/process.h"

// A `server` is an address such as "127.0.0.1" or "[::1]:5300"; the port is 53 unless given.
namespace gslb::test {

enum class Over { kUdp, kTcp };

// One connected socket, so a reply from any address but the one asked never arrives.
class DnsClient {
 public:
  // `source` is the local address to send from.
  explicit DnsClient(std::string_view server, Over transport = Over::kUdp,
                     std::string_view source = {});

  // Throws if there is no reply.
  DnsReply ask(const Question& question);

  void send(const Question& question);
  // Exactly these bytes: over TCP they need their own length prefix.
  void send_bytes(std::string_view bytes);
  // Nothing if the wait runs out, the port is closed or the connection ends.
  std::optional<DnsReply> receive(Duration timeout = kPatience);

  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  std::optional<std::string> read(size_t count, Duration timeout);

  Over transport_;
  FileDescriptor socket_;
};

// A query as it is written to a TCP connection.
std::string framed_query(const Question& question);

// As in ask("127.0.0.1", {.name = "app.example.com", .subnet = "49.36.100.0/24"}).summary().
DnsReply ask(std::string_view server, const Question& question, Over transport = Over::kUdp);

// What dig prints, as in dig("127.0.0.1", {"+short", "app.example.com"}). Throws if dig fails.
std::string dig(std::string_view server, const Command& arguments);

}  // namespace gslb::test
