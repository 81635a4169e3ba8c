#include "probes/client/transfer.h"

#include <algorithm>
#include <cerrno>

#include "base/program.h"
#include "base/text.h"
#include "probes/client/dialer.h"

namespace gslb::probes {
namespace {

constexpr size_t kMaxHeaders = 256;
// How soon a replaced file of certificate authorities is noticed.
constexpr long kAuthorityCacheSeconds = 60;
// How soon a kept connection follows its name to another server.
constexpr long kKeptConnectionSeconds = 300;
// libcurl reads up to 100 buffers of one transfer before it turns to the others on its thread.
constexpr long kStreamBufferSize = 1024;
// libcurl knows the default ports of the other schemes.
constexpr uint16_t kSocksPort = 1080;
constexpr curl_off_t kLongestRetryAfterSeconds = 86400;

void append_to(Owner<curl_slist, curl_slist_free_all>& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
  CHECK(list != nullptr);
}

std::string url_part(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, CURLU_DEFAULT_PORT);
  const Owner<char, curl_free> owner(text);
  return text == nullptr ? "" : text;
}

Destination destination_in(CURLU* url) {
  std::string host = url_part(url, CURLUPART_HOST);
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  const uint64_t port = parse_unsigned(url_part(url, CURLUPART_PORT)).value_or(kSocksPort);
  return {host, static_cast<uint16_t>(port)};
}

bool breaks_line(std::string_view text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos;
}

int say_connected(void* /*unused*/, curl_socket_t /*socket*/, curlsocktype /*purpose*/) {
  return CURL_SOCKOPT_ALREADY_CONNECTED;
}

bool is_local_result(CURLcode result) {
  return result == CURLE_OUT_OF_MEMORY || result == CURLE_SSL_CACERT_BADFILE ||
         result == CURLE_SSL_CERTPROBLEM || result == CURLE_URL_MALFORMAT;
}

// libcurl's other details can quote the URL or the reply.
bool has_safe_detail(CURLcode result, std::string_view detail) {
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CONNECT_ERROR ||
         result == CURLE_SSL_CACERT_BADFILE || result == CURLE_SSL_CERTPROBLEM ||
         detail.starts_with("OpenSSL SSL_");
}

}  // namespace

Transfer::Transfer(HttpRequest request) : request_(std::move(request)) {}

Transfer::~Transfer() {
  if (multi_ != nullptr) curl_multi_remove_handle(multi_, easy_.get());
}

Result<Destination> Transfer::destination() const {
  const auto is_broken = [](const HttpHeader& header) {
    return breaks_line(header.name) || breaks_line(header.value);
  };
  if (breaks_line(request_.method) || std::ranges::any_of(request_.headers, is_broken)) {
    return failure("the method or a header holds a line break");
  }
  const Owner<CURLU, curl_url_cleanup> url(curl_url());
  const CURLUcode error = curl_url_set(url.get(), CURLUPART_URL, request_.url.c_str(), 0);
  if (error != CURLUE_OK) return failure("bad URL: {}", curl_url_strerror(error));
  const std::string scheme = url_part(url.get(), CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return failure("bad URL: not http or https");
  if (request_.proxy.empty())
    return request_.connect_to ? *request_.connect_to : destination_in(url.get());

  const CURLUcode proxy_error =
      curl_url_set(url.get(), CURLUPART_URL, request_.proxy.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (proxy_error != CURLUE_OK) return failure("bad proxy: {}", curl_url_strerror(proxy_error));
  return destination_in(url.get());
}

void Transfer::start(CURLM* multi, void* owner, const Destination& destination,
                     std::span<const IpAddress> addresses, FileDescriptor connected) {
  easy_.reset(curl_easy_init());
  CHECK(easy_ != nullptr);
  if (connected) set(CURLOPT_SOCKOPTFUNCTION, &say_connected);
  connected_ = std::move(connected);
  set(CURLOPT_PRIVATE, owner);
  set_route(destination, addresses);
  set_message();
  set_tls();
  set_callbacks();
  CHECK(curl_multi_add_handle(multi, easy_.get()) == CURLM_OK);
  multi_ = multi;
}

void Transfer::set_route(const Destination& destination, std::span<const IpAddress> addresses) {
  set(CURLOPT_URL, request_.url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_PROXY, "");
  set(CURLOPT_TCP_KEEPALIVE, long{request_.timeout == Duration{}});
  // A kept connection would go on working after its listener has closed.
  set(CURLOPT_FRESH_CONNECT, long{!request_.reuse_connection});
  set(CURLOPT_FORBID_REUSE, long{!request_.reuse_connection});
  set(CURLOPT_MAXLIFETIME_CONN, kKeptConnectionSeconds);

  // libcurl's cache is a few long lists, so an address, which stands for itself, is not kept there.
  // The entry of a name must stay, or libcurl would look it up; it is replaced below.
  set(CURLOPT_DNS_CACHE_TIMEOUT, addresses.empty() ? 0L : -1L);
  if (request_.proxy.empty()) {
    append_to(connect_to_, "::" + to_authority(destination));
  } else {
    set_proxy(destination);
  }
  set(CURLOPT_CONNECT_TO, connect_to_.get());
  if (addresses.empty()) return;
  std::vector<std::string> listed;
  for (const IpAddress& address : addresses) {
    const std::string text = address.to_string();
    listed.push_back(address.is_v4() ? text : fmt::format("[{}]", text));
  }
  append_to(resolve_, fmt::format("{}:{}", to_authority(destination), join(listed, ",")));
  set(CURLOPT_RESOLVE, resolve_.get());
}

void Transfer::set_proxy(const Destination& proxy) {
  set(CURLOPT_PROXY, request_.proxy.c_str());
  set(CURLOPT_PROXYPORT, long{proxy.port});
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_HTTPPROXYTUNNEL, 1L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (request_.connect_to) append_to(connect_to_, "::" + to_authority(*request_.connect_to));
}

void Transfer::set_message() {
  const bool http2 = request_.protocol == HttpProtocol::kHttp2;
  set(CURLOPT_HTTP_VERSION,
      long{http2 ? CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE : CURL_HTTP_VERSION_1_1});
  set(CURLOPT_CONNECT_ONLY, long{request_.protocol == HttpProtocol::kConnectOnly});
  set(CURLOPT_NOBODY, long{request_.method == "HEAD"});
  set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  // Servers refuse these methods without a Content-Length, even of zero.
  if (!request_.body.empty() || request_.method == "POST" || request_.method == "PUT") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }
  set(CURLOPT_USERAGENT, fmt::format("gslbd/{}", version()).c_str());
  for (const auto& [name, value] : request_.headers) {
    // To libcurl "Name:" removes a header, and "Name;" is an empty one.
    append_to(headers_, value.empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  append_to(headers_, "Expect:");
  // The side that closes first keeps its port for a minute, and we have few to spare.
  const bool single_use = !http2 && !request_.reuse_connection;
  if (single_use && !find_header(request_.headers, "Connection")) {
    append_to(headers_, "Connection: close");
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void Transfer::set_tls() {
  const TlsSettings& tls = request_.tls;
  set(CURLOPT_SSL_VERIFYPEER, long{tls.verify});
  set(CURLOPT_SSL_VERIFYHOST, tls.verify ? 2L : 0L);
  // A resumed session shows no certificate, so one that has expired would go unnoticed.
  set(CURLOPT_SSL_SESSIONID_CACHE, 0L);
  // With a folder of authorities libcurl would load them all again for each connection.
  set(CURLOPT_CAPATH, nullptr);
  set(CURLOPT_CA_CACHE_TIMEOUT, kAuthorityCacheSeconds);
  if (!tls.verify || !request_.pem.authorities.empty()) {
    set(CURLOPT_CAINFO, nullptr);
  } else if (!tls.ca_file.empty()) {
    set(CURLOPT_CAINFO, tls.ca_file.c_str());
  }
  set_pem(CURLOPT_CAINFO_BLOB, request_.pem.authorities);
  if (tls.cert_file.empty() && request_.pem.certificate.empty()) return;
  set_pem(CURLOPT_SSLCERT_BLOB, request_.pem.certificate);
  set_pem(CURLOPT_SSLKEY_BLOB, request_.pem.key);
  if (!tls.cert_file.empty()) set(CURLOPT_SSLCERT, tls.cert_file.c_str());
  if (!tls.key_file.empty()) set(CURLOPT_SSLKEY, tls.key_file.c_str());
  // Otherwise OpenSSL asks the terminal for the passphrase of an encrypted key.
  set(CURLOPT_KEYPASSWD, "");
}

void Transfer::set_pem(CURLoption option, std::string& pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  if (!pem.empty()) set(option, &blob);
}

void Transfer::set_callbacks() {
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ERRORBUFFER, detail_.data());
  set(CURLOPT_HEADERFUNCTION, &on_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, &on_body);
  set(CURLOPT_WRITEDATA, this);
  if (request_.on_data && request_.protocol != HttpProtocol::kHttp2) {
    set(CURLOPT_BUFFERSIZE, kStreamBufferSize);
  }
  set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
  set(CURLOPT_OPENSOCKETDATA, this);
}

size_t Transfer::on_header(char* data, size_t /*size*/, size_t count, void* self) {
  HttpResponse& response = static_cast<Transfer*>(self)->response_;
  const std::string_view line(data, count);
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return count;
  if (response.headers.size() == kMaxHeaders) {
    response.cause = fmt::format("the reply has more than {} headers", kMaxHeaders);
    return CURL_WRITEFUNC_ERROR;
  }
  response.headers.push_back(
      {std::string(line.substr(0, colon)), std::string(trim(line.substr(colon + 1)))});
  return count;
}

size_t Transfer::on_body(char* data, size_t /*size*/, size_t count, void* self) {
  auto& transfer = *static_cast<Transfer*>(self);
  const HttpRequest& request = transfer.request_;
  if (request.on_data) {
    transfer.had_enough_ = !request.on_data({data, count});
    return transfer.had_enough_ ? CURL_WRITEFUNC_ERROR : count;
  }
  if (transfer.response_.body.size() + count > request.max_body) {
    transfer.response_.cause = fmt::format("the body is larger than {} bytes", request.max_body);
    return CURL_WRITEFUNC_ERROR;
  }
  transfer.response_.body.append(data, count);
  return count;
}

curl_socket_t Transfer::open_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
  auto& transfer = *static_cast<Transfer*>(self);
  if (transfer.connected_) return transfer.connected_.release();
  FileDescriptor opened = open_client_socket(address->family, transfer.request_.protocol);
  // libcurl would report a lack of descriptors as a failure to connect.
  if (!opened) transfer.socket_error_ = errno;
  return opened.release();
}

HttpResponse Transfer::finish(CURLcode result) {
  long status = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
  response_.status = static_cast<int>(status);
  curl_off_t pause = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &pause);
  if (pause > 0) {
    response_.retry_after = std::chrono::seconds(std::min(pause, kLongestRetryAfterSeconds));
  }
  const int error = connect_error(result);
  const bool connected =
      request_.protocol == HttpProtocol::kConnectOnly && error != 0 && was_accepted(error);
  if (result != CURLE_OK && !had_enough_ && !connected) explain(result);
  return std::move(response_);
}

HttpResponse Transfer::abandon(std::string cause) {
  if (easy_ == nullptr) return {.outcome = TransferOutcome::kFailed, .cause = std::move(cause)};
  response_.cause = std::move(cause);
  return finish(CURLE_OPERATION_TIMEDOUT);
}

int Transfer::connect_error(CURLcode result) const {
  // After any other result it may belong to an address tried before the one that connected.
  if (result != CURLE_COULDNT_CONNECT) return 0;
  long error = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_OS_ERRNO, &error);
  return error != 0 ? static_cast<int>(error) : socket_error_;
}

void Transfer::explain(CURLcode result) {
  if (const int error = connect_error(result); error != 0) {
    response_ = connect_failure(error);
    return;
  }
  response_.outcome =
      is_local_result(result) ? TransferOutcome::kLocalFault : TransferOutcome::kFailed;
  if (!response_.cause.empty()) return;
  if (detail_[0] != '\0' && has_safe_detail(result, detail_.data())) {
    response_.cause = detail_.data();
  } else if (result == CURLE_UNSUPPORTED_PROTOCOL) {
    response_.cause = "the reply is not HTTP";
  } else {
    response_.cause = curl_easy_strerror(result);
  }
}

}  // namespace gslb::probes
