#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "probes/client/http.h"
#include "server/sources/kubernetes/settings.h"
#include "server/sources/kubernetes/update.h"

namespace gslb::kubernetes {

// Lists one kind of object in one cluster, watches it from there, and begins again after any
// trouble. It does no I/O and reads no clock: it says which request should be under way.
class Reflector {
 public:
  // A watch of a restored cluster may be from a version in its future, and then says nothing.
  static constexpr Duration kRelistPeriod = 5min;
  static constexpr Duration kPagePatience = 60s;
  // The server is asked to end each watch after this, or as little as half of it.
  static constexpr Duration kLongestWatch = 50s;
  // That timer is the server's own, and never fires if it is frozen.
  static constexpr Duration kWatchGrace = 10s;
  static constexpr Duration kFirstPause = 200ms;
  static constexpr Duration kLongestPause = 10s;
  static constexpr Duration kLongestPauseIfAbsent = 20s;
  static constexpr Duration kLongestRetryAfter = 5min;
  // The status by which a server asks for a new list.
  static constexpr int kGone = 410;

  struct Request {
    uint64_t number;  // Never 0, and never the same twice.
    std::string target;
    bool is_watch;
    // Asking again and again for an absent kind would cost more in handshakes than all else.
    bool may_share_connection;
  };

  // Those of one cluster must have the same `seed` and `now`, so that they list again together.
  Reflector(std::string cluster, Kind kind, Interest interest, uint64_t seed, Time now);

  // Any earlier one is to be abandoned.
  [[nodiscard]] const std::optional<Request>& request() const { return request_; }
  [[nodiscard]] Time deadline() const { return deadline_; }
  [[nodiscard]] std::vector<Update> take_updates() { return std::exchange(updates_, {}); }

  void tick(Time now);
  // A piece of a watch's body. After false, the request is to be finished.
  bool receive(std::string_view piece);
  void finish(const probes::HttpResponse& response, Time now);

 private:
  // What it takes to begin again.
  struct Setback {
    int status = 0;
    std::string cause;
  };

  void ask(std::string target, bool is_watch, Time deadline);
  void begin_list(Time now);
  void take_page(std::string_view body, Time now);
  void begin_watch(Time now);
  void take_unread();
  void trust_watch();
  void end_watch(Time now);
  void begin_again(const Setback& setback, Time now, Duration asked_pause = {});
  void set_link(Link link);
  // From half of `longest` up to it.
  Duration jittered(Duration longest);

  std::string cluster_;
  Kind kind_;
  Interest interest_;
  uint64_t dice_;
  std::optional<Request> request_;
  uint64_t requests_ = 0;
  Time deadline_;
  Time relist_at_;
  Duration pause_ = kFirstPause;
  Link link_;
  bool was_watch_refused_ = false;  // Then a list that works does not show that all is well.
  std::vector<Update> updates_;

  // Of the list in hand.
  Objects listed_;
  size_t pages_ = 0;

  // Of the watch.
  std::string version_;
  Time watched_from_;
  bool has_heard_ = false;
  std::string unread_;
  std::optional<Setback> broken_;
};

}  // namespace gslb::kubernetes
