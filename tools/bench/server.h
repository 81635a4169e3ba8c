#pragma once

#include <memory>
#include <string>

#include "tools/bench/recipes.h"

namespace gslb::bench {

// Keeps the calling thread, which generates the load, on one core. Servers get another.
class Cores {
 public:
  Cores();

  void as_server(const std::function<void()>& start) const;

 private:
  int server_ = -1;
  int generator_ = -1;
};

// One contender, running on the servers' core.
class Server {
 public:
  Server(std::string name, const Recipe& recipe, const Scenario& scenario, SocketAddress listen,
         const Cores& cores);

  // Starts it afresh, and gives the time to its first answer.
  Duration restart();
  // Has a new gslbd take over from this one, and returns once it is in charge.
  void replace();

  [[nodiscard]] const std::string& name() const { return name_; }
  // Where to reach it.
  [[nodiscard]] const SocketAddress& address() const { return address_; }
  [[nodiscard]] const test::TempFolder& folder() const { return folder_; }
  [[nodiscard]] Duration first_start() const { return first_start_; }
  // Of all its threads, in user and kernel mode.
  [[nodiscard]] double cpu_seconds() const;
  // Of its first thread alone, which in gslbd runs the control loop.
  [[nodiscard]] double main_thread_seconds() const;
  // Of the threads with which gslbd answers queries.
  [[nodiscard]] double worker_seconds() const;
  [[nodiscard]] double resident_megabytes() const;
  [[nodiscard]] size_t open_descriptors() const;

 private:
  std::string name_;
  SocketAddress address_;
  const Cores& cores_;
  test::TempFolder folder_;
  test::Command command_;
  std::unique_ptr<test::Process> process_;
  Duration first_start_;
};

// Sends every datagram back as it came: the least that any server on sockets can cost.
[[noreturn]] void run_echo(const SocketAddress& address);
// The same through AF_XDP, at the near end of a VethLink.
[[noreturn]] void run_xdp_echo(const SocketAddress& address);

}  // namespace gslb::bench
