#pragma once

#include <string>
#include <thread>
#include <vector>

#include "base/file.h"
#include "base/ip.h"

namespace gslb::test {

struct ServerManners {
  enum class Ending { kClose, kReset, kStayOpen };

  bool reads = false;  // Whether it takes the request before it answers.
  Ending ending = Ending::kClose;
};

// Sends the same bytes down every connection, one connection at a time, as a shell script would.
class ScriptedServer {
 public:
  ScriptedServer(std::string reply, ServerManners manners);
  ~ScriptedServer();

  [[nodiscard]] const SocketAddress& address() const { return address_; }

 private:
  void answer(FileDescriptor connection);

  std::string reply_;
  ServerManners manners_;
  FileDescriptor listener_;
  SocketAddress address_;
  std::vector<FileDescriptor> left_open_;
  std::thread thread_;
};

}  // namespace gslb::test
