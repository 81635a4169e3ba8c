#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/loop.h"
#include "probes/client/http.h"
#include "probes/client/name_resolver.h"
#include "probes/client/stall_meter.h"

namespace gslb::probes {

class CurlMulti;

// An asynchronous HTTP client that belongs to its loop's thread and never blocks it. Time for which
// the loop was stalled does not count against a server's timeout.
class HttpClient : Pinned {
 public:
  using RequestId = uint64_t;
  // It may start and cancel requests, but not destroy the client.
  using Callback = std::function<void(HttpResponse)>;

  explicit HttpClient(Loop& loop, NameLookup lookup = system_lookup);
  // Cancels every request.
  ~HttpClient();

  // Calls `done` exactly once unless cancelled, and never before returning. No id is zero.
  RequestId start(HttpRequest request, Callback done);
  // Does nothing for a request that has ended.
  void cancel(RequestId id);
  [[nodiscard]] size_t active() const { return exchanges_.size(); }

 private:
  struct Exchange;

  void on_resolved(RequestId id, const Destination& destination, const Resolution& resolution);
  void dial(Exchange& exchange, const SocketAddress& to, const Destination& destination);
  void on_dialed(Exchange& exchange, const Destination& destination);
  void connect(Exchange& exchange, const Destination& destination,
               std::span<const IpAddress> addresses);
  void start_clock(Exchange& exchange);
  void on_timer(Exchange& exchange);
  void finish(Exchange& exchange, HttpResponse response);
  void finish(Exchange& exchange, HttpResponse response, Duration stalled);
  CurlMulti& multi_for(const TlsSettings& tls, bool by_name);

  Loop& loop_;
  NameResolver resolver_;
  StallMeter stalls_;
  // By CA file, since a multi handle caches the parsed authorities of only one; and by whether the
  // destination is a name, since each transfer to an address walks all the names that it caches.
  std::map<std::pair<std::string, bool>, std::unique_ptr<CurlMulti>> multis_;
  std::unordered_map<RequestId, std::unique_ptr<Exchange>> exchanges_;
  RequestId last_id_ = 0;
};

}  // namespace gslb::probes
