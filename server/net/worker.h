#pragma once

#include <list>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "base/loop.h"
#include "server/net/answerer.h"
#include "server/net/flood_filter.h"
#include "server/net/tcp.h"
#include "server/net/udp.h"
#include "server/net/xdp_port.h"

namespace gslb::net {

struct WorkerSetup {
  unsigned index = 0;
  std::vector<int> udp;
  std::vector<int> tcp;
  TcpLimits tcp_limits;
  std::vector<SocketAddress> proxied;
};

// One thread, with its own loop, buffers and counters. These functions are the control thread's.
class Worker : Pinned {
 public:
  Worker(const WorkerSetup& setup, std::shared_ptr<const Orders> orders);
  // Waits for the thread. Call begin_stop() first.
  ~Worker();

  void post(std::shared_ptr<const Orders> orders);
  // `queue` must outlive the worker.
  void serve_xdp(XdpQueue& queue);
  // So must `filter`, which is that of the UDP sockets.
  void shed_with(FloodFilter& filter);
  void begin_stop();

  void drain_samples(const SampleSink& sink) { answerer_.drain_samples(sink); }
  void add_traffic_to(TrafficCounts& counts) const { answerer_.add_traffic_to(counts); }

 private:
  void run();

  Answerer answerer_;
  Loop loop_;
  std::optional<Inbox> inbox_;
  DatagramBatch batch_;
  std::list<UdpTransport> udp_;
  TcpTransport tcp_;
  std::vector<XdpQueue*> xdp_;
  std::thread thread_;
};

}  // namespace gslb::net
