#pragma once

#include <curl/curl.h>

#include <functional>
#include <unordered_map>

#include "base/loop.h"
#include "base/owner.h"
#include "base/time.h"

namespace gslb::probes {

// Drives a libcurl multi handle from a loop. Private to the HTTP client.
class CurlMulti : Pinned {
 public:
  // Gets the CURLOPT_PRIVATE of a finished handle, which it should remove.
  using Callback = std::function<void(void* owner, CURLcode result)>;

  CurlMulti(Loop& loop, Callback on_done);

  CURLM* get() { return multi_.get(); }
  // It has no transfer, and has had none for long enough that no caller is in the midst of one.
  [[nodiscard]] bool is_disused(Time now) const;

 private:
  struct Watch {
    Watch(Loop& loop, int fd, Poll::Callback on_ready) : poll(loop, fd, std::move(on_ready)) {}

    Poll poll;
    int events = 0;
  };

  static int on_socket(CURL* easy, curl_socket_t socket, int what, void* self, void* unused);
  static int on_timer(CURLM* multi, long milliseconds, void* self);

  void watch(curl_socket_t socket, int what);
  void act(curl_socket_t socket, int events);

  Loop& loop_;
  Callback on_done_;
  Timer timer_;
  bool due_at_once_ = false;
  Time active_at_ = steady_now();
  std::unordered_map<curl_socket_t, Watch> watches_;
  // Last, since closing its connections uses the members above.
  Owner<CURLM, curl_multi_cleanup> multi_;
};

}  // namespace gslb::probes
