#include "server/notify/outbox.h"

#include <algorithm>

namespace gslb::notify {
namespace {

// Returns how many it had to omit.
size_t keep_newest(Group& group) {
  const size_t surplus = group.events.size() - std::min(group.events.size(), Outbox::kMostWaiting);
  group.events.erase(group.events.begin(), group.events.begin() + static_cast<ptrdiff_t>(surplus));
  group.omitted += surplus;
  return surplus;
}

size_t append(Batch& batch, const Batch& later) {
  size_t omitted = 0;
  for (const auto& [kind, more] : later) {
    Group& group = batch.try_emplace(kind, Group{.since = more.since}).first->second;
    group.events.insert(group.events.end(), more.events.begin(), more.events.end());
    group.omitted += more.omitted;
    omitted += keep_newest(group);
  }
  return omitted;
}

// Returns how many events went. Those that were omitted go with the last of the rest.
template <typename Predicate>
size_t remove_events(Batch& batch, const Predicate& goes) {
  size_t removed = 0;
  for (auto& [kind, group] : batch) {
    removed += std::erase_if(group.events, goes);
    if (!group.events.empty() && group.omitted == 0) group.since = group.events.front().seen_at;
  }
  std::erase_if(batch, [](const auto& entry) { return entry.second.events.empty(); });
  return removed;
}

}  // namespace

void Outbox::restore(Batch unsent, Time now) {
  waiting_ = std::move(unsent);
  for (auto& [kind, group] : waiting_) group.since = now;
  latest_at_ = now;
  expire(now);
}

bool Outbox::use_credit(EventKey key, Time now) {
  const auto credit = credits_.find(key);
  if (credit == credits_.end() || now >= credit->second.until) return false;
  if (--credit->second.count == 0) credits_.erase(credit);
  return true;
}

bool Outbox::redeem(EventKey key, Time now) {
  if (use_credit(key, now)) return true;
  // This node is now ahead on the subject, so whatever it sees of that next is news too.
  credits_.erase(credits_.lower_bound(key & ~kKindBits), credits_.upper_bound(key | kKindBits));
  return false;
}

void Outbox::add(Event event, Time now) {
  Group& group = waiting_.try_emplace(event.entry->kind, Group{.since = now}).first->second;
  if (event.is_unique() && std::ranges::count(group.events, event.key, &Event::key) != 0) return;
  event.seen_at = latest_at_ = now;
  group.events.push_back(std::move(event));
  record_.dropped += keep_newest(group);
}

void Outbox::cancel(const Delivery& delivery, bool credit, Time now) {
  std::erase_if(credits_, [&](const auto& entry) { return now >= entry.second.until; });
  for (const EventKey key : delivery.keys) {
    credits_[key] = {credits_[key].count + 1, now + kCreditLifetime};
  }
  remove_events(waiting_, [&](const Event& event) { return use_credit(event.key, now); });
  for (const std::string& kind : delivery.overflowed) waiting_.erase(kind);
  if (!credit) credits_.clear();

  // The receiver works, if not for this node. Its backoff stands while it has events of its own.
  if (waiting_.empty()) forget_failures();
  not_before_ = std::max(not_before_, now + group_for_);
}

void Outbox::withdraw(const std::function<bool(const Event&)>& is_told) {
  remove_events(waiting_, is_told);
}

Time Outbox::due_at() const {
  if (waiting_.empty() || is_sending()) return kNever;
  Time due = latest_at_ + group_for_;
  for (const auto& [kind, group] : waiting_) {
    due = std::min(due, group.since + kLongestGrouping * group_for_);
  }
  return std::max(due, not_before_);
}

const Batch& Outbox::begin() {
  sending_ = std::exchange(waiting_, {});
  return sending_;
}

Batch Outbox::succeed(Time now) {
  ++record_.delivered;
  record_.delivered_at = now;
  forget_failures();
  not_before_ = now + group_for_;
  return std::exchange(sending_, {});
}

void Outbox::fail(const Failure& failure, double jitter, Time now) {
  constexpr int kMostDoublings = 10;
  const Duration backoff =
      std::min(kFirstRetry * (1 << std::min(failures_++, kMostDoublings)), kLongestRetry);
  not_before_ = now + std::max(from_seconds(to_seconds(backoff) * (1 - jitter / 2)),
                               std::min(failure.retry_after, kLongestRetryAfter));
  ++record_.failed;
  record_.error = failure.cause;
  if (!record_.failing_since) record_.failing_since = now;

  // Another node may have sent some of them meanwhile.
  remove_events(sending_, [&](const Event& event) { return use_credit(event.key, now); });
  record_.dropped += append(sending_, waiting_);
  waiting_ = std::exchange(sending_, {});
  if (waiting_.empty()) forget_failures();
  expire(now);
}

void Outbox::expire(Time now) {
  record_.dropped +=
      remove_events(waiting_, [&](const Event& event) { return now > event.seen_at + kLifetime; });
}

void Outbox::forget_failures() {
  failures_ = 0;
  not_before_ = {};
  record_.failing_since.reset();
  record_.error.clear();
}

Batch Outbox::unsent() const {
  Batch all = sending_;
  append(all, waiting_);
  return all;
}

ReceiverView Outbox::view() const {
  ReceiverView view = record_;
  for (const Batch* batch : {&sending_, &waiting_}) {
    for (const auto& [kind, group] : *batch) view.waiting += group.total();
  }
  return view;
}

}  // namespace gslb::notify
