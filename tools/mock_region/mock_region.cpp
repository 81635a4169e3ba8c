#include "tools/mock_region/mock_region.h"

#include <microhttpd.h>
#include <poll.h>

#include <array>

#include "base/owner.h"
#include "base/text.h"

namespace gslb {
namespace {

constexpr unsigned kMaxMockConnections = 16384;
constexpr unsigned kMockIdleSeconds = 120;
constexpr size_t kMaxMockBodyBytes = size_t{1} << 20;

std::map<std::string, std::string> values_of(MHD_Connection* connection, MHD_ValueKind kind) {
  using Values = std::map<std::string, std::string>;
  Values values;
  const auto add = [](void* into, MHD_ValueKind /*kind*/, const char* name, const char* value) {
    (*static_cast<Values*>(into))[to_lower(name)] = value == nullptr ? "" : value;
    return MHD_YES;
  };
  MHD_get_connection_values(connection, kind, add, &values);
  return values;
}

MHD_Result send_reply(MHD_Connection* connection, MockReply reply) {
  const Owner<MHD_Response, MHD_destroy_response> response(
      MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY));
  for (const auto& [name, value] : reply.headers) {
    MHD_add_response_header(response.get(), name.c_str(), value.c_str());
  }
  return MHD_queue_response(connection, reply.status, response.get());
}

bool client_left(MHD_Connection* connection) {
  pollfd socket{MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                POLLRDHUP, 0};
  return poll(&socket, 1, 0) > 0;
}

struct MockCall {
  MockRequest request;
  bool recorded = false;
};

}  // namespace

class MockRegion::Server {
 public:
  explicit Server(MockRegion& region) : region_(region) {}
  ~Server() {
    const std::lock_guard lock(region_.mutex_);
    stopping_ = true;
    wake_hanging();
  }

  // Each is answered afresh. The caller holds the region's mutex.
  void wake_hanging() {
    for (MHD_Connection* connection : std::exchange(hanging_, {}))
      MHD_resume_connection(connection);
  }

  // Returns the port.
  Result<uint16_t> listen() {
    sockaddr_storage address{};
    region_.address_.to_sockaddr(address);
    std::array<MHD_OptionItem, 4> tls_options{};
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME;
    if (!region_.address_.ip.is_v4()) flags |= MHD_USE_IPv6;
    if (region_.tls_) {
      flags |= MHD_USE_TLS;
      tls_options[0] = {MHD_OPTION_HTTPS_MEM_CERT, 0, region_.tls_->certificate.data()};
      tls_options[1] = {MHD_OPTION_HTTPS_MEM_KEY, 0, region_.tls_->key.data()};
      tls_options[2] = {MHD_OPTION_HTTPS_PRIORITIES, 0, priorities_.data()};
    }
    daemon_.reset(MHD_start_daemon(
        flags, 0, nullptr, nullptr, &on_request, this, MHD_OPTION_SOCK_ADDR, &address,
        MHD_OPTION_NOTIFY_COMPLETED, &on_completed, nullptr, MHD_OPTION_CONNECTION_LIMIT,
        kMaxMockConnections, MHD_OPTION_CONNECTION_TIMEOUT, kMockIdleSeconds, MHD_OPTION_ARRAY,
        tls_options.data(), MHD_OPTION_END));
    if (!daemon_) return system_failure("cannot listen on " + region_.address_.to_string());
    return MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
  }

 private:
  // Called for the headers, for each piece of the body, and then for the answer.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* piece,
                               size_t* piece_size, void** state) {
    if (*state == nullptr) {
      const auto* peer = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
      *state = new MockCall{{SocketAddress::from_sockaddr(peer->client_addr), method, path,
                             values_of(connection, MHD_GET_ARGUMENT_KIND),
                             values_of(connection, MHD_HEADER_KIND)}};
      return MHD_YES;
    }
    auto& call = *static_cast<MockCall*>(*state);
    if (*piece_size > 0) {
      call.request.body.append(piece, std::exchange(*piece_size, 0));
      return call.request.body.size() <= kMaxMockBodyBytes ? MHD_YES : MHD_NO;
    }
    return static_cast<Server*>(self)->respond(connection, call);
  }

  MHD_Result respond(MHD_Connection* connection, MockCall& call) {
    const MockRequest& request = call.request;
    if (request.method == "POST" && request.path == "/control") {
      return send_reply(connection, region_.control(request));
    }
    const std::lock_guard lock(region_.mutex_);
    if (!std::exchange(call.recorded, true)) region_.record(request);
    const auto found = region_.replies_.find(request.path);
    if (found == region_.replies_.end()) return send_reply(connection, {.status = 404});
    return found->second.hang ? hang(connection) : send_reply(connection, found->second);
  }

  MHD_Result hang(MHD_Connection* connection) {
    if (stopping_ || client_left(connection)) return MHD_NO;
    // Nothing watches a suspended connection, so each new one clears out the abandoned.
    while (!hanging_.empty() && client_left(hanging_.front())) {
      MHD_resume_connection(hanging_.front());
      hanging_.pop_front();
    }
    MHD_suspend_connection(connection);
    hanging_.push_back(connection);
    return MHD_YES;
  }

  static void on_completed(void* /*unused*/, MHD_Connection* /*connection*/, void** state,
                           MHD_RequestTerminationCode /*why*/) {
    delete static_cast<MockCall*>(*state);
  }

  MockRegion& region_;
  // The key exchange that common servers settle on; GnuTLS would ask for a far slower one.
  std::string priorities_ = "NORMAL:-GROUP-ALL:+GROUP-X25519:+GROUP-SECP256R1";
  std::deque<MHD_Connection*> hanging_;
  bool stopping_ = false;
  Owner<MHD_Daemon, MHD_stop_daemon> daemon_;
};

MockRegion::MockRegion() : server_(std::make_unique<Server>(*this)) {
  set_health(MockHealth::kOk);
  set_utilization(0.5);
}

MockRegion::~MockRegion() = default;

Result<std::unique_ptr<MockRegion>> MockRegion::start(const SocketAddress& listen,
                                                      const std::optional<MockTls>& tls) {
  std::unique_ptr<MockRegion> region(new MockRegion);
  region->address_ = listen;
  region->tls_ = tls;
  const Result<uint16_t> port = region->server_->listen();
  if (!port) return port.error();
  region->address_.port = *port;
  return region;
}

std::string MockRegion::url(const std::string& path) const {
  return fmt::format("{}://{}{}", tls_ ? "https" : "http", address_.to_string(), path);
}

void MockRegion::set_health(MockHealth health) {
  const bool ok = health == MockHealth::kOk;
  for (const char* path : {"/", "/healthz"}) {
    set_reply(path, {.status = ok ? 200 : 503,
                     .body = ok ? "ok\n" : "failing\n",
                     .hang = health == MockHealth::kHanging});
  }
}

void MockRegion::set_utilization(double utilization) {
  set_reply("/load", {.body = fmt::format("{{\"utilization\": {}}}\n", utilization),
                      .headers = {{"Content-Type", "application/json"}}});
}

void MockRegion::set_reply(const std::string& path, MockReply reply) {
  const std::lock_guard lock(mutex_);
  replies_[path] = std::move(reply);
  server_->wake_hanging();
}

std::vector<MockRequest> MockRegion::requests() const {
  const std::lock_guard lock(mutex_);
  return {requests_.begin(), requests_.end()};
}

size_t MockRegion::request_count(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  const auto found = counts_.find(path);
  return found == counts_.end() ? 0 : found->second;
}

void MockRegion::record(const MockRequest& request) {
  ++counts_[request.path];
  requests_.push_back(request);
  if (requests_.size() > kRequestsKept) requests_.pop_front();
}

MockReply MockRegion::control(const MockRequest& request) {
  const std::map<std::string, MockHealth> healths{
      {"ok", MockHealth::kOk}, {"503", MockHealth::kFailing}, {"hang", MockHealth::kHanging}};
  std::optional<MockHealth> health;
  std::optional<double> utilization;
  for (const auto& [key, value] : request.query) {
    if (key == "health" && healths.contains(value)) health = healths.at(value);
    if (key == "utilization") utilization = parse_double(value);
  }
  const size_t understood = (health ? 1 : 0) + (utilization ? 1 : 0);
  if (understood == 0 || understood != request.query.size()) {
    return {.status = 400, .body = "usage: POST /control?health=ok|503|hang&utilization=NUMBER\n"};
  }
  if (health) set_health(*health);
  if (utilization) set_utilization(*utilization);
  return {.body = "ok\n"};
}

}  // namespace gslb
