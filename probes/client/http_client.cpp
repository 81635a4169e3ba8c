#include "probes/client/http_client.h"

#include "probes/client/curl_multi.h"
#include "probes/client/dialer.h"
#include "probes/client/transfer.h"

namespace gslb::probes {

struct HttpClient::Exchange {
  Exchange(HttpClient& client, HttpRequest request, Callback on_done)
      : id(++client.last_id_),
        transfer(std::move(request)),
        done(std::move(on_done)),
        timer(client.loop_, [&client, this] { client.on_timer(*this); }) {}

  // Ends it from the loop, since start() may still be on the stack.
  void give_up(TransferOutcome outcome, std::string cause) {
    refusal = HttpResponse{.outcome = outcome, .cause = std::move(cause)};
    timer.start(0s);
  }

  RequestId id;
  Transfer transfer;
  std::optional<Dialer> dialer;
  Callback done;
  Timer timer;
  std::string resolving;  // The name that it is waiting for, if any.
  std::optional<HttpResponse> refusal;
  StallMeter::Wait wait{steady_now()};
};

HttpClient::HttpClient(Loop& loop, NameLookup lookup)
    : loop_(loop), resolver_(loop, std::move(lookup)), stalls_(loop) {}

HttpClient::~HttpClient() = default;

HttpClient::RequestId HttpClient::start(HttpRequest request, Callback done) {
  // Only now, since setting up OpenSSL takes megabytes.
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CHECK(initialised == CURLE_OK);
  auto owner = std::make_unique<Exchange>(*this, std::move(request), std::move(done));
  Exchange& exchange = *owner;
  const RequestId id = exchange.id;
  exchanges_.emplace(id, std::move(owner));

  const Result<Destination> destination = exchange.transfer.destination();
  if (!destination) {
    exchange.give_up(TransferOutcome::kLocalFault, destination.error().message);
  } else if (const auto address = IpAddress::parse(destination->host)) {
    dial(exchange, {*address, destination->port}, *destination);
  } else {
    exchange.resolving = destination->host;
    start_clock(exchange);
    resolver_.resolve(destination->host, [this, id, to = *destination](const Resolution& found) {
      on_resolved(id, to, found);
    });
  }
  return id;
}

void HttpClient::cancel(RequestId id) { exchanges_.erase(id); }

void HttpClient::on_resolved(RequestId id, const Destination& destination,
                             const Resolution& resolution) {
  const auto found = exchanges_.find(id);
  if (found == exchanges_.end()) return;
  Exchange& exchange = *found->second;
  exchange.resolving.clear();
  if (resolution.addresses.empty()) {
    exchange.give_up(
        resolution.nonexistent ? TransferOutcome::kFailed : TransferOutcome::kLocalFault,
        fmt::format("cannot resolve {}: {}", destination.host, resolution.cause));
    return;
  }
  connect(exchange, destination, resolution.addresses);
}

void HttpClient::dial(Exchange& exchange, const SocketAddress& to, const Destination& destination) {
  const HttpRequest& request = exchange.transfer.request();
  if (request.reuse_connection) {
    connect(exchange, destination, {});
    return;
  }
  exchange.dialer.emplace(loop_, to, request.protocol,
                          [this, &exchange, destination] { on_dialed(exchange, destination); });
  start_clock(exchange);
  if (const int error = exchange.dialer->error(); error != 0) {
    HttpResponse refusal = connect_failure(error);
    exchange.give_up(refusal.outcome, std::move(refusal.cause));
  }
}

void HttpClient::on_dialed(Exchange& exchange, const Destination& destination) {
  const int error = exchange.dialer->error();
  FileDescriptor socket = exchange.dialer->take_socket();
  exchange.dialer.reset();
  Transfer& transfer = exchange.transfer;
  if (!was_accepted(error)) {
    finish(exchange, connect_failure(error));
  } else if (transfer.request().protocol == HttpProtocol::kConnectOnly) {
    finish(exchange, {});
  } else {
    transfer.start(multi_for(transfer.request().tls, false).get(), &exchange, destination, {},
                   std::move(socket));
  }
}

void HttpClient::connect(Exchange& exchange, const Destination& destination,
                         std::span<const IpAddress> addresses) {
  Transfer& transfer = exchange.transfer;
  CurlMulti& multi = multi_for(transfer.request().tls, !addresses.empty());
  transfer.start(multi.get(), &exchange, destination, addresses, {});
  start_clock(exchange);
}

void HttpClient::start_clock(Exchange& exchange) {
  const Duration timeout = exchange.transfer.request().timeout;
  exchange.wait = stalls_.begin(timeout);
  if (timeout > Duration{}) exchange.timer.start(timeout);
}

void HttpClient::on_timer(Exchange& exchange) {
  if (exchange.refusal) {
    finish(exchange, *std::move(exchange.refusal));
    return;
  }
  if (!exchange.resolving.empty()) {
    finish(exchange, {.outcome = TransferOutcome::kLocalFault,
                      .cause = fmt::format("cannot resolve {}: timed out", exchange.resolving)});
    return;
  }
  if (const Duration more = stalls_.extend(exchange.wait); more > Duration{}) {
    exchange.timer.start(more);
    return;
  }
  finish(exchange,
         exchange.transfer.abandon("timed out after " + format_duration(exchange.wait.timeout)),
         stalls_.longest(exchange.wait));
}

// After long stalls even a reset may only mean that the server tired of waiting for us.
void HttpClient::finish(Exchange& exchange, HttpResponse response) {
  finish(exchange, std::move(response), stalls_.total(exchange.wait));
}

void HttpClient::finish(Exchange& exchange, HttpResponse response, Duration stalled) {
  const StallMeter::Wait& wait = exchange.wait;
  response.elapsed = steady_now() - wait.started_at;
  const bool neglected = wait.timeout > Duration{} && stalled > wait.timeout;
  if (response.outcome == TransferOutcome::kFailed && neglected) {
    response.outcome = TransferOutcome::kLocalFault;
    response.cause = fmt::format("this process stalled for {}", format_duration(stalled));
  }
  const Callback done = std::move(exchange.done);
  cancel(exchange.id);
  done(std::move(response));
}

CurlMulti& HttpClient::multi_for(const TlsSettings& tls, bool by_name) {
  const std::pair key(tls.ca_file, by_name);
  if (const auto known = multis_.find(key); known != multis_.end()) return *known->second;

  // Each renewal of a CA file may give it a new name.
  std::erase_if(multis_, [](const auto& each) { return each.second->is_disused(steady_now()); });
  const auto on_done = [this](void* owner, CURLcode result) {
    Exchange& exchange = *static_cast<Exchange*>(owner);
    finish(exchange, exchange.transfer.finish(result));
  };
  return *(multis_[key] = std::make_unique<CurlMulti>(loop_, on_done));
}

}  // namespace gslb::probes
