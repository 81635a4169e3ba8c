#include "server/net/worker_pool.h"

#include <random>

#include "base/log.h"
#include "server/net/worker.h"

namespace gslb::net {
namespace {

constexpr Duration kSampleDrainPeriod = 100ms;

uint64_t secret_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

}  // namespace

struct WorkerPool::State {
  State(Loop& control_loop, const Sockets& bound, unsigned worker_total,
        const std::shared_ptr<const query::Snapshot>& first)
      : control(control_loop),
        sockets(bound),
        orders{first, std::make_shared<AnswerCounts>(first->catalog->model, worker_total)},
        inbox(control_loop),
        sample_timer(control_loop, [this] { drain_samples(); }) {}

  std::shared_ptr<const Orders> copy_of_orders();
  void send_orders();
  void retire(Orders& old);
  void drain_samples();
  void begin_client_sample();
  void start_socket_filter();
  void instruct_filters();
  void add_kernel_drops_to(TrafficCounts& counts);

  Loop& control;
  const Sockets& sockets;
  Orders orders;
  SampleSink sample_sink;
  std::vector<uint32_t> drops_seen;  // By UDP socket.
  uint64_t socket_drops = 0;
  uint64_t socket_overflows = 0;
  bool has_tried_socket_filter = false;
  std::shared_ptr<FloodFilter> socket_filter;
  XdpPort xdp;
  Inbox inbox;
  std::optional<ErrandDesk> desk;
  Timer sample_timer;
  // Last, because a worker posts to the inbox as it lets go of its orders.
  std::vector<std::unique_ptr<Worker>> workers;
};

// Whichever thread lets go of the copy last sends it back here, and so frees nothing itself.
std::shared_ptr<const Orders> WorkerPool::State::copy_of_orders() {
  const auto send_back = [this](Orders* released) {
    inbox.post([this, old = std::shared_ptr<Orders>(released)] { retire(*old); });
  };
  return std::shared_ptr<Orders>(new Orders(orders), send_back);
}

void WorkerPool::State::send_orders() {
  const std::shared_ptr<const Orders> copy = copy_of_orders();
  for (const auto& worker : workers) worker->post(copy);
}

void WorkerPool::State::retire(Orders& old) {
  drain_samples();  // They may point to the old model.
  control.run_in_pool([orders = std::move(old)]() mutable { orders = {}; }, [] {});
}

void WorkerPool::State::drain_samples() {
  for (const auto& worker : workers) {
    worker->drain_samples([this](const DecisionSample& sample) {
      if (sample_sink) sample_sink(sample);
    });
  }
}

void WorkerPool::State::begin_client_sample() {
  orders.clients = std::make_shared<ClientSample>(*orders.snapshot->catalog->model, workers.size(),
                                                  steady_now());
}

// Behind a proxy, the source that a cookie proves is not the packet's.
void WorkerPool::State::start_socket_filter() {
  std::vector<int> direct;
  for (const FileDescriptor& socket : sockets.udp) {
    if (!is_bound_to_one_of(socket.get(), sockets.proxied)) direct.push_back(socket.get());
  }
  Result<std::shared_ptr<FloodFilter>> loaded = load_socket_filter(control, direct);
  if (!loaded) {
    return log_info("floods will be shed by the workers, not in the kernel: {}",
                    loaded.error().message);
  }
  socket_filter = *std::move(loaded);
  instruct_filters();
  for (const auto& worker : workers) worker->shed_with(*socket_filter);
}

void WorkerPool::State::instruct_filters() {
  if (socket_filter) socket_filter->follow(orders.snapshot->catalog);
  if (xdp.flood_filter) xdp.flood_filter->follow(orders.snapshot->catalog);
}

void WorkerPool::State::add_kernel_drops_to(TrafficCounts& counts) {
  // The kernel's counts are 32 bits wide, which a flood wraps within hours.
  for (size_t i = 0; i < sockets.udp.size(); ++i) {
    const uint32_t seen = udp_overflows(sockets.udp[i].get());
    socket_drops += seen - std::exchange(drops_seen[i], seen);
  }
  // They include the filter's. Those are read later, so a flood makes the difference fall short.
  const uint64_t filtered = socket_filter ? socket_filter->add_drops_to(counts) : 0;
  if (socket_drops > socket_overflows + filtered) socket_overflows = socket_drops - filtered;

  uint64_t& queue_full = counts.dropped[static_cast<size_t>(Drop::kQueueFull)];
  queue_full += socket_overflows;
  for (const auto& queue : xdp.queues) queue_full += queue->overflows();
  if (xdp.flood_filter) xdp.flood_filter->add_drops_to(counts);
}

WorkerPool::WorkerPool(Loop& control, const Sockets& sockets, unsigned workers,
                       const std::shared_ptr<const query::Snapshot>& first, ErrandHandler on_errand,
                       const std::optional<Defences>& defences)
    : state_(std::make_unique<State>(control, sockets, workers, first)) {
  if (on_errand) state_->orders.desk = &state_->desk.emplace(state_->inbox, std::move(on_errand));
  for (const FileDescriptor& socket : sockets.udp) {
    prepare_udp_socket(socket.get());
    // An inherited socket comes with the count of its earlier holders.
    state_->drops_seen.push_back(udp_overflows(socket.get()));
  }
  if (defences) defend(*defences);
  const auto udp = share_out(sockets.udp, workers);
  const auto tcp = share_out(sockets.tcp, workers);
  const std::shared_ptr<const Orders> orders = state_->copy_of_orders();
  for (unsigned i = 0; i < workers; ++i) {
    const WorkerSetup setup{i, udp[i], tcp[i], tcp_limits(workers), sockets.proxied};
    state_->workers.push_back(std::make_unique<Worker>(setup, orders));
    if (state_->socket_filter) state_->workers.back()->shed_with(*state_->socket_filter);
  }
}

WorkerPool::~WorkerPool() {
  state_->xdp.filter = {};
  for (const auto& worker : state_->workers) worker->begin_stop();
}

void WorkerPool::count_in(std::shared_ptr<const AnswerCounts> next) {
  state_->orders.answers = std::move(next);
}

void WorkerPool::publish(std::shared_ptr<const query::Snapshot> snapshot) {
  const std::shared_ptr<const model::Model>& model = snapshot->catalog->model;
  if (model.get() != &answers()->model()) state_->orders.answers = answers()->under(model);
  const bool outdates_sample = state_->orders.clients && !state_->orders.clients->fits(*model);
  state_->orders.snapshot = std::move(snapshot);
  if (outdates_sample) state_->begin_client_sample();
  state_->instruct_filters();
  state_->send_orders();
}

Status WorkerPool::start_xdp(const XdpSettings& settings) {
  CHECK(state_->xdp.queues.empty());
  Result<XdpPort> port = open_xdp_port(state_->control, settings, state_->sockets.addresses());
  if (!port) return failure("cannot use XDP on {}: {}", settings.interface, port.error().message);
  const XdpPort& xdp = state_->xdp = *std::move(port);
  state_->instruct_filters();
  for (size_t i = 0; i < xdp.queues.size(); ++i) {
    state_->workers[i % state_->workers.size()]->serve_xdp(*xdp.queues[i]);
  }
  log_info("XDP on {}: {} receive queue(s), in {} mode", settings.interface, xdp.queues.size(),
           xdp.zero_copy ? "zero-copy" : "copy");
  return {};
}

void WorkerPool::defend(const Defences& defences) {
  std::shared_ptr<RateLimiter>& limiter = state_->orders.limiter;
  if (!defences.rate_limit) {
    limiter = nullptr;
  } else if (!limiter || limiter->settings() != *defences.rate_limit) {
    limiter = std::make_shared<RateLimiter>(*defences.rate_limit, secret_seed());
  }
  state_->orders.shed_load = defences.shed_load;
  state_->orders.proxies = defences.proxies;
  state_->send_orders();
  if (defences.shed_load && !std::exchange(state_->has_tried_socket_filter, true)) {
    state_->start_socket_filter();
  }
}

void WorkerPool::sample_decisions(uint32_t one_in, SampleSink sink) {
  state_->orders.sample_one_in = one_in;
  state_->sample_sink = std::move(sink);
  if (one_in == 0) {
    state_->sample_timer.stop();
  } else {
    state_->sample_timer.repeat(kSampleDrainPeriod);
  }
  state_->send_orders();
}

void WorkerPool::sample_clients() {
  state_->begin_client_sample();
  state_->send_orders();
}

std::shared_ptr<const ClientSample> WorkerPool::clients() const { return state_->orders.clients; }

TrafficCounts WorkerPool::traffic() const {
  TrafficCounts counts;
  for (const auto& worker : state_->workers) worker->add_traffic_to(counts);
  state_->add_kernel_drops_to(counts);
  return counts;
}

const std::shared_ptr<const AnswerCounts>& WorkerPool::answers() const {
  return state_->orders.answers;
}

}  // namespace gslb::net
