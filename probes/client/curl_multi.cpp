#include "probes/client/curl_multi.h"

namespace gslb::probes {

CurlMulti::CurlMulti(Loop& loop, Callback on_done)
    : loop_(loop),
      on_done_(std::move(on_done)),
      timer_(loop,
             [this] {
               due_at_once_ = false;
               act(CURL_SOCKET_TIMEOUT, 0);
             }),
      multi_(curl_multi_init()) {
  CHECK(multi_ != nullptr);
  curl_multi_setopt(get(), CURLMOPT_SOCKETFUNCTION, &on_socket);
  curl_multi_setopt(get(), CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(get(), CURLMOPT_TIMERFUNCTION, &on_timer);
  curl_multi_setopt(get(), CURLMOPT_TIMERDATA, this);
  curl_multi_setopt(get(), CURLMOPT_PIPELINING, CURLPIPE_NOTHING);
}

// A transfer that is just beginning has set the timer, and any other has a socket.
bool CurlMulti::is_disused(Time now) const { return watches_.empty() && now > active_at_ + 1h; }

int CurlMulti::on_socket(CURL* /*easy*/, curl_socket_t socket, int what, void* self,
                         void* /*unused*/) {
  static_cast<CurlMulti*>(self)->watch(socket, what);
  return 0;
}

int CurlMulti::on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
  auto& owner = *static_cast<CurlMulti*>(self);
  owner.active_at_ = steady_now();
  const bool was_due = std::exchange(owner.due_at_once_, milliseconds == 0);
  // Restarting a timer that is due would let a stream of new requests put it off for ever.
  if (was_due && milliseconds == 0) return 0;
  if (milliseconds < 0) {
    owner.timer_.stop();
  } else {
    owner.timer_.start(std::chrono::milliseconds(milliseconds));
  }
  return 0;
}

void CurlMulti::watch(curl_socket_t socket, int what) {
  if (what == CURL_POLL_REMOVE) {
    watches_.erase(socket);
    return;
  }
  const auto on_ready = [this, socket](int status, int events) {
    if (status < 0) {
      // Told of an error, libcurl would give up without reading what came before the reset. It
      // meets the error itself after that, which may take more than one turn.
      Watch& stopped = watches_.at(socket);
      stopped.poll.watch(stopped.events);
      events = stopped.events;
    }
    act(socket, ((events & UV_READABLE) != 0 ? CURL_CSELECT_IN : 0) |
                    ((events & UV_WRITABLE) != 0 ? CURL_CSELECT_OUT : 0));
  };
  Watch& watched = watches_.try_emplace(socket, loop_, socket, on_ready).first->second;
  watched.events = ((what & CURL_POLL_IN) != 0 ? UV_READABLE : 0) |
                   ((what & CURL_POLL_OUT) != 0 ? UV_WRITABLE : 0);
  watched.poll.watch(watched.events);
}

void CurlMulti::act(curl_socket_t socket, int events) {
  active_at_ = steady_now();
  int remaining = 0;
  curl_multi_socket_action(get(), socket, events, &remaining);
  while (const CURLMsg* message = curl_multi_info_read(get(), &remaining)) {
    char* owner = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
    on_done_(owner, message->data.result);
  }
}

}  // namespace gslb::probes
