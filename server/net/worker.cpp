#include "server/net/worker.h"

#include <pthread.h>

namespace gslb::net {

Worker::Worker(const WorkerSetup& setup, std::shared_ptr<const Orders> orders)
    : answerer_(setup.index, std::move(orders)),
      inbox_(std::in_place, loop_),
      tcp_(loop_, setup.tcp, answerer_, setup.tcp_limits, setup.proxied) {
  for (const int socket : setup.udp) {
    udp_.emplace_back(loop_, socket, answerer_, batch_, is_bound_to_one_of(socket, setup.proxied));
  }
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), fmt::format("worker-{}", setup.index).c_str());
}

Worker::~Worker() { thread_.join(); }

void Worker::post(std::shared_ptr<const Orders> orders) {
  answerer_.post(std::move(orders));
  // An idle worker would otherwise keep the old snapshot alive.
  inbox_->post([this] { answerer_.begin_batch(); });
}

void Worker::serve_xdp(XdpQueue& queue) {
  inbox_->post([this, &queue] { xdp_.emplace_back(&queue)->serve_on(loop_, answerer_); });
}

void Worker::shed_with(FloodFilter& filter) {
  inbox_->post([this, &filter] {
    for (UdpTransport& transport : udp_) {
      if (Gate* const gate = filter.gate_of(transport.socket())) transport.shed_at(*gate, loop_);
    }
  });
}

void Worker::begin_stop() {
  inbox_->post([this] { loop_.stop(); });
}

void Worker::run() {
  loop_.run();
  inbox_.reset();
  for (XdpQueue* queue : xdp_) queue->finish();
  udp_.clear();
  tcp_.finish();
  loop_.run();
}

}  // namespace gslb::net
