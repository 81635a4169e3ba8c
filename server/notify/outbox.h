#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "server/notify/event.h"
#include "server/notify/view.h"

namespace gslb::notify {

struct Failure {
  std::string cause;
  Duration retry_after{};  // As the receiver asked.
};

// The events that wait for one receiver: when they make a message, and when a failed one is tried
// again. It does no I/O and reads no clock.
class Outbox {
 public:
  // Of each kind, so that a flood of one cannot crowd out another.
  static constexpr size_t kMostWaiting = 500;
  // Events that never pause go after this many times `group_for`.
  static constexpr int kLongestGrouping = 5;
  static constexpr Duration kFirstRetry = 1s;
  static constexpr Duration kLongestRetry = 1min;
  static constexpr Duration kLongestRetryAfter = 1h;
  static constexpr Duration kLifetime = 24h;
  // How far this node may lag behind another in seeing the same event.
  static constexpr Duration kCreditLifetime = 1min;

  void set_grouping(Duration group_for) { group_for_ = group_for; }
  // What an earlier process left unsent().
  void restore(Batch unsent, Time now);

  // Every event must pass through here, before add(). Returns whether another node has told of it.
  bool redeem(EventKey key, Time now);
  void add(Event event, Time now);
  // Another node has sent this. With `credit`, that goes also for events yet to be seen here.
  void cancel(const Delivery& delivery, bool credit, Time now);
  void withdraw(const std::function<bool(const Event&)>& is_told);

  // kNever while there is nothing to send, or a message is on its way.
  [[nodiscard]] Time due_at() const;
  // Each attempt takes all that waits, so a receiver that comes back gets one message.
  const Batch& begin();
  [[nodiscard]] bool is_sending() const { return !sending_.empty(); }
  // Returns what was sent.
  Batch succeed(Time now);
  // `jitter`, from 0 to 1, takes up to half off the wait.
  void fail(const Failure& failure, double jitter, Time now);

  [[nodiscard]] Batch unsent() const;
  [[nodiscard]] ReceiverView view() const;

 private:
  struct Credit {
    size_t count = 0;
    Time until;
  };

  bool use_credit(EventKey key, Time now);
  void expire(Time now);
  void forget_failures();

  Duration group_for_{};
  Batch waiting_;
  Batch sending_;
  std::map<EventKey, Credit> credits_;
  Time latest_at_;
  Time not_before_;
  int failures_ = 0;  // In a row.
  ReceiverView record_;
};

}  // namespace gslb::notify
