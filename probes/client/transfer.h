#pragma once

#include <curl/curl.h>

#include <array>
#include <span>
#include <string>

#include "base/file.h"
#include "base/ip.h"
#include "base/loop.h"
#include "base/owner.h"
#include "base/result.h"
#include "probes/client/http.h"

namespace gslb::probes {

// One request as a libcurl easy handle, and what libcurl made of it. Private to the HTTP client.
class Transfer : Pinned {
 public:
  explicit Transfer(HttpRequest request);
  ~Transfer();

  [[nodiscard]] const HttpRequest& request() const { return request_; }
  // Where it will connect, or why the request cannot be sent.
  [[nodiscard]] Result<Destination> destination() const;

  // `addresses` are those of a destination that is a name, so that libcurl never resolves one.
  // libcurl makes the connection unless it is given one.
  void start(CURLM* multi, void* owner, const Destination& destination,
             std::span<const IpAddress> addresses, FileDescriptor connected);
  HttpResponse finish(CURLcode result);
  // Ends it as a failure, with as much of the reply as has come.
  HttpResponse abandon(std::string cause);

 private:
  using List = Owner<curl_slist, curl_slist_free_all>;

  static size_t on_header(char* data, size_t size, size_t count, void* self);
  static size_t on_body(char* data, size_t size, size_t count, void* self);
  static curl_socket_t open_socket(void* self, curlsocktype purpose, curl_sockaddr* address);

  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }
  void set_route(const Destination& destination, std::span<const IpAddress> addresses);
  void set_proxy(const Destination& proxy);
  void set_message();
  void set_tls();
  void set_pem(CURLoption option, std::string& pem);
  void set_callbacks();
  [[nodiscard]] int connect_error(CURLcode result) const;
  void explain(CURLcode result);

  HttpRequest request_;
  HttpResponse response_;
  bool had_enough_ = false;   // on_data declined more.
  FileDescriptor connected_;  // Until libcurl takes it.
  int socket_error_ = 0;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  List headers_;
  List connect_to_;
  List resolve_;
  CURLM* multi_ = nullptr;
  Owner<CURL, curl_easy_cleanup> easy_;
};

}  // namespace gslb::probes
