#include "server/admin/http_server.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "base/clock.h"
#include "base/owner.h"
#include "base/text.h"
#include "server/net/sockets.h"

namespace gslb::admin {
namespace {

constexpr unsigned kIdleSeconds = 15;
// Room for the connections that have been displaced and have yet to close.
constexpr unsigned kConnectionsClosing = 64;
// A refused body is read and dropped, up to this size: many clients will not look at the reply
// until they have sent it all.
constexpr size_t kMostDiscardedBytes = size_t{16} << 20;
// A reply of which nothing was taken for this long is not being read.
constexpr Duration kStall = 2s;
constexpr size_t kSendBlock = size_t{32} << 10;
// Left alone, the kernel takes megabytes for each client that does not read.
constexpr int kMostUnsentBytes = 128 << 10;

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Request::Values values_of(MHD_Connection* connection, MHD_ValueKind kind) {
  const auto add = [](void* into, MHD_ValueKind of_kind, const char* name, size_t name_size,
                      const char* value, size_t value_size) {
    const std::string key(name, name_size);
    auto& values = *static_cast<Request::Values*>(into);
    const auto [place, is_first] =
        values.try_emplace(of_kind == MHD_HEADER_KIND ? to_lower(key) : key);
    // As in RFC 9110 §5.3, so that a repeat cannot pass unseen.
    if (!is_first) place->second += ',';
    if (value != nullptr) place->second.append(value, value_size);
    return MHD_YES;
  };
  Request::Values values;
  MHD_get_connection_values_n(connection, kind, add, &values);
  return values;
}

Request read_head(MHD_Connection* connection, const char* method, const char* path) {
  const sockaddr* peer =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
  return {.method = method,
          .path = path,
          .query = values_of(connection, MHD_GET_ARGUMENT_KIND),
          .headers = values_of(connection, MHD_HEADER_KIND),
          .peer = SocketAddress::from_sockaddr(peer).ip.unmapped()};
}

using Response = Owner<MHD_Response, MHD_destroy_response>;

MHD_Result queue_reply(MHD_Connection* connection, Reply& reply, const Response& response) {
  if (!response) return MHD_NO;
  reply.headers.insert(reply.headers.end(), {{"Content-Type", reply.content_type},
                                             {"Cache-Control", "no-store"},
                                             {"X-Content-Type-Options", "nosniff"}});
  for (const auto& [name, value] : reply.headers) {
    MHD_add_response_header(response.get(), name.c_str(), value.c_str());
  }
  return MHD_queue_response(connection, reply.status, response.get());
}

MHD_Result send_reply(MHD_Connection* connection, Reply reply) {
  return queue_reply(connection, reply,
                     Response(MHD_create_response_from_buffer(reply.body.size(), reply.body.data(),
                                                              MHD_RESPMEM_MUST_COPY)));
}

// A long reply on its way out.
struct Download {
  std::optional<PackedText::Reader> reader;  // Nothing once it has been displaced.
  Time read_at;

  static ssize_t read(void* self, uint64_t /*position*/, char* into, size_t room) {
    auto& download = *static_cast<Download*>(self);
    if (!download.reader) return MHD_CONTENT_READER_END_WITH_ERROR;
    download.read_at = steady_now();
    return static_cast<ssize_t>(download.reader->read({into, room}));
  }
};

// One request, from its head to its reply.
struct Exchange {
  Request request;
  size_t max_body = 0;
  size_t received = 0;
  std::optional<Reply> reply;

  void expect(size_t bytes) {
    if (reply || bytes <= max_body) return;
    reply = error_reply(http_status::kTooLarge,
                        fmt::format("the body is over the limit of {} bytes", max_body));
  }
};

}  // namespace

class HttpServer::State : public std::enable_shared_from_this<State> {
 public:
  explicit State(Callbacks callbacks) : callbacks_(std::move(callbacks)) {}

  Status start(const FileDescriptor& listener, const std::optional<ServerCertificate>& tls) {
    FileDescriptor copy(fcntl(listener.get(), F_DUPFD_CLOEXEC, 0));
    if (!copy) return system_failure("cannot start the admin API");
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME;
    std::array<MHD_OptionItem, 4> tls_options{};
    if (tls) {
      tls_ = *tls;
      flags |= MHD_USE_TLS;
      tls_options = {{{MHD_OPTION_HTTPS_MEM_CERT, 0, tls_.chain.data()},
                      {MHD_OPTION_HTTPS_MEM_KEY, 0, tls_.key.data()},
                      {MHD_OPTION_HTTPS_PRIORITIES, 0, priorities_.data()}}};
    }
    daemon_.reset(MHD_start_daemon(flags, 0, nullptr, nullptr, &on_request, this,  //
                                   MHD_OPTION_LISTEN_SOCKET, copy.release(),       //
                                   MHD_OPTION_CONNECTION_LIMIT,
                                   unsigned{kMaxConnections + kConnectionsClosing},     //
                                   MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,         //
                                   MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this,  //
                                   MHD_OPTION_NOTIFY_COMPLETED, &on_completed, this,    //
                                   MHD_OPTION_ARRAY, tls_options.data(), MHD_OPTION_END));
    if (daemon_) return {};
    if (!tls) return system_failure("cannot start the admin API");
    return failure(
        "cannot use the certificate in {}: it or its key is damaged, the key is encrypted, or it "
        "is the key of another certificate",
        tls->cert_file);
  }

  void stop_accepting() { quiesced_ = FileDescriptor(MHD_quiesce_daemon(daemon_.get())); }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      for (const auto& [connection, exchange] : std::exchange(suspended_, {})) {
        exchange->reply = stopping_reply();
        MHD_resume_connection(connection);
      }
    }
    daemon_.reset();
  }

 private:
  static Reply stopping_reply() {
    return error_reply(http_status::kUnavailable, "gslbd is stopping");
  }

  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* upload,
                               size_t* upload_size, void** context) {
    auto& state = *static_cast<State*>(self);
    if (*context == nullptr) {
      auto* exchange = new Exchange{read_head(connection, method, path)};
      *context = exchange;
      return state.screen(connection, *exchange);
    }
    auto& exchange = *static_cast<Exchange*>(*context);
    if (*upload_size == 0) return state.answer(connection, exchange);

    exchange.expect(exchange.received += *upload_size);
    if (!exchange.reply) exchange.request.body.append(upload, *upload_size);
    *upload_size = 0;
    return !exchange.reply || exchange.received <= kMostDiscardedBytes ? MHD_YES : MHD_NO;
  }

  static void on_completed(void* self, MHD_Connection* connection, void** context,
                           MHD_RequestTerminationCode /*why*/) {
    static_cast<State*>(self)->downloads_.erase(connection);
    delete static_cast<Exchange*>(std::exchange(*context, nullptr));
  }

  static void on_connection(void* self, MHD_Connection* connection, void** /*context*/,
                            MHD_ConnectionNotificationCode what) {
    auto& state = *static_cast<State*>(self);
    std::erase(state.by_last_request_, connection);
    if (what != MHD_CONNECTION_NOTIFY_STARTED) return;
    setsockopt(socket_of(connection), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsentBytes,
               sizeof kMostUnsentBytes);
    if (state.by_last_request_.size() >= kMaxConnections) state.displace_one();
    state.by_last_request_.push_back(connection);
  }

  void displace_one() {
    const std::lock_guard lock(mutex_);
    const auto is_free = [this](MHD_Connection* each) { return !suspended_.contains(each); };
    const auto is_idle = [&, now = steady_now()](MHD_Connection* each) {
      const auto download = downloads_.find(each);
      return is_free(each) &&
             (download == downloads_.end() || now - download->second.read_at >= kStall);
    };
    // Among the newer half are those whose requests have yet to arrive.
    const auto older = std::span(by_last_request_).first(by_last_request_.size() / 2);
    if (const auto idle = std::ranges::find_if(older, is_idle); idle != older.end())
      return displace(*idle);
    const auto oldest = std::ranges::find_if(by_last_request_, is_free);
    if (oldest != by_last_request_.end()) displace(*oldest);
  }

  void displace(MHD_Connection* connection) {
    shutdown(socket_of(connection), SHUT_RDWR);
    std::erase(by_last_request_, connection);
    if (downloads_.contains(connection)) downloads_.at(connection).reader.reset();
  }

  // The latest read come first, so a text that several share is kept for the best of its readers.
  void make_room_for(const PackedText& text) {
    std::multimap<Time, MHD_Connection*, std::greater<>> by_reading;
    for (const auto& [connection, download] : downloads_) {
      if (download.reader) by_reading.emplace(download.read_at, connection);
    }
    const Time now = steady_now();
    std::set<const PackedText*> kept{&text};
    size_t held = text.bytes_held();
    for (const auto& [read_at, connection] : by_reading) {
      const PackedText& other = downloads_.at(connection).reader->text();
      if (kept.contains(&other)) continue;
      if (held + other.bytes_held() >
          (now - read_at < kStall ? kMostBytesHeld : kBytesHeldFreely)) {
        displace(connection);
      } else {
        kept.insert(&other);
        held += other.bytes_held();
      }
    }
  }

  MHD_Result send(MHD_Connection* connection, Reply reply) {
    if (!reply.long_body) return send_reply(connection, std::move(reply));
    make_room_for(*reply.long_body);
    Download& download =
        downloads_[connection] = {PackedText::Reader(reply.long_body), steady_now()};
    return queue_reply(
        connection, reply,
        Response(MHD_create_response_from_callback(reply.long_body->size(), kSendBlock,
                                                   &Download::read, &download, nullptr)));
  }

  MHD_Result screen(MHD_Connection* connection, Exchange& exchange) {
    if (std::erase(by_last_request_, connection) > 0) by_last_request_.push_back(connection);
    const Request& request = exchange.request;
    Screening screening = callbacks_.screen(request);
    exchange.reply = std::move(screening.refusal);
    exchange.max_body = screening.max_body;
    const uint64_t announced = parse_unsigned(request.header("content-length")).value_or(0);
    exchange.expect(announced);
    const bool spare_the_body =
        announced > kMostDiscardedBytes || request.headers.contains("expect");
    return exchange.reply && spare_the_body ? send_reply(connection, *exchange.reply) : MHD_YES;
  }

  // Called when the body is complete, and again when the connection has been resumed.
  MHD_Result answer(MHD_Connection* connection, Exchange& exchange) {
    {
      const std::lock_guard lock(mutex_);
      if (stopping_ && !exchange.reply) exchange.reply = stopping_reply();
      if (exchange.reply) return send(connection, std::move(*exchange.reply));
      suspended_[connection] = &exchange;
      MHD_suspend_connection(connection);
    }
    callbacks_.handle(std::move(exchange.request),
                      [state = shared_from_this(), connection](Reply reply) {
                        state->resume(connection, std::move(reply));
                      });
    return MHD_YES;
  }

  void resume(MHD_Connection* connection, Reply reply) {
    const std::lock_guard lock(mutex_);
    const auto waiting = suspended_.extract(connection);
    if (!waiting) return;
    waiting.mapped()->reply = std::move(reply);
    MHD_resume_connection(connection);
  }

  const Callbacks callbacks_;
  ServerCertificate tls_;
  std::string priorities_ = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";
  // These two are the server's thread's own.
  std::vector<MHD_Connection*> by_last_request_;
  std::unordered_map<MHD_Connection*, Download> downloads_;

  std::mutex mutex_;
  std::unordered_map<MHD_Connection*, Exchange*> suspended_;
  bool stopping_ = false;

  FileDescriptor quiesced_;  // It must stay open for as long as the daemon runs.
  Owner<MHD_Daemon, MHD_stop_daemon> daemon_;
};

Result<std::unique_ptr<HttpServer>> HttpServer::start(const FileDescriptor& listener,
                                                      const std::optional<ServerCertificate>& tls,
                                                      Callbacks callbacks) {
  auto state = std::make_shared<State>(std::move(callbacks));
  if (const Status started = state->start(listener, tls); !started) return started.error();
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(state)));
}

HttpServer::~HttpServer() { state_->stop(); }

void HttpServer::stop_accepting() { state_->stop_accepting(); }

Result<FileDescriptor> open_admin_listener(const SocketAddress& address) {
  sockaddr_storage storage{};
  const socklen_t size = address.to_sockaddr(storage);
  FileDescriptor listener(socket(storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (listener && net::set_socket_option(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1) &&
      bind(listener.get(), reinterpret_cast<sockaddr*>(&storage), size) == 0 &&
      listen(listener.get(), SOMAXCONN) == 0) {
    return listener;
  }
  return system_failure(fmt::format("cannot listen on {} for the admin API", address.to_string()));
}

}  // namespace gslb::admin
