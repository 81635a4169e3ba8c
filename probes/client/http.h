#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "probes/settings.h"

namespace gslb::probes {

enum class HttpProtocol : uint8_t {
  kHttp1,
  kHttp2,        // Without TLS too, by prior knowledge.
  kConnectOnly,  // Nothing is sent; the connection is the answer.
};

// In place of the files that TlsSettings names. Any may be empty.
struct PemTexts {
  std::string authorities;
  std::string certificate;
  std::string key;
};

// Redirects are not followed, and the environment's proxy is not used.
struct HttpRequest {
  std::string url;  // http or https.
  std::string method = "GET";
  std::vector<HttpHeader> headers;  // They replace the client's own of the same name.
  std::string body;
  TlsSettings tls;
  PemTexts pem;
  std::string proxy;  // The URL of one to tunnel through: http, https or socks5h.
  // Where to connect instead. The URL still gives Host, SNI and the name to verify.
  std::optional<Destination> connect_to;
  HttpProtocol protocol = HttpProtocol::kHttp1;
  bool reuse_connection = false;

  // For the whole exchange, and as long again for resolving a name. Zero: no limit.
  Duration timeout = 10s;
  size_t max_body = size_t{1} << 20;  // A longer reply is a failure.
  // When set, it gets the reply's body piece by piece instead, without limit, and returns whether
  // it wants more. It must not call the client.
  std::function<bool(std::string_view piece)> on_data;
};

enum class TransferOutcome : uint8_t {
  kAnswered,    // With any status.
  kFailed,      // Through the server or the way to it.
  kLocalFault,  // Through this machine, so it says nothing about the server.
};

struct HttpResponse {
  TransferOutcome outcome = TransferOutcome::kAnswered;
  // Why it was not answered. Safe to log: of the request it names at most a host or a file.
  std::string cause;
  int status = 0;                   // Also of a reply that broke off after its status line.
  std::vector<HttpHeader> headers;  // And trailers.
  std::string body;
  std::optional<Duration> retry_after;
  Duration elapsed{};

  [[nodiscard]] bool answered() const { return outcome == TransferOutcome::kAnswered; }
};

// The value of the first header of that name, in any letter case.
std::optional<std::string_view> find_header(std::span<const HttpHeader> headers,
                                            std::string_view name);

// "host:port", with brackets around an IPv6 address.
std::string to_authority(const Destination& destination);

}  // namespace gslb::probes
