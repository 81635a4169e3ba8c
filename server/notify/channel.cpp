#include "server/notify/channel.h"

#include <fmt/ranges.h>
#include <sodium.h>

#include <algorithm>
#include <array>

namespace gslb::notify {

std::string receiver_id(const Receiver& receiver) {
  const std::string text = (receiver.format == Format::kSlack ? "slack " : "json ") + receiver.url;
  std::array<uint8_t, crypto_generichash_BYTES_MIN> hash{};
  crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const uint8_t*>(text.data()),
                     text.size(), nullptr, 0);
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

Channel::Channel(Receiver receiver, const std::string& node, uint64_t seed, Backlog backlog,
                 Time now)
    : receiver_(std::move(receiver)),
      random_(seed),
      turn_(receiver_id(receiver_), fmt::format("{} {:016x}", node, random_.next()),
            std::move(backlog.last_seen)) {
  outbox_.set_grouping(receiver_.group_for);
  outbox_.restore(std::move(backlog.unsent), now);
}

void Channel::reconfigure(Receiver receiver) {
  receiver_ = std::move(receiver);
  outbox_.set_grouping(receiver_.group_for);
}

void Channel::add(const Event& event, Time now) {
  const bool is_told =
      outbox_.redeem(event.key, now) || (event.is_unique() && turn_.has_told(event.key));
  if (!is_told && receiver_.kinds.contains(event.entry->kind)) outbox_.add(event, now);
}

void Channel::finish(const std::optional<Failure>& failure, Time now) {
  if (failure) return outbox_.fail(*failure, random_.unit(), now);
  const Batch sent = outbox_.succeed(now);
  if (followed_) turn_.record(Delivery::of(sent, fmt::format("{:016x}", random_.next())));
}

void Channel::follow(const fleet::KeyMirror* keys, Time now) {
  if (keys == nullptr) {
    followed_.reset();
    return turn_.forget_unwritten();
  }
  if (followed_ == keys->version()) return;
  // What was sent while this node was away is of any age, and says nothing of events to come.
  const bool is_fresh = followed_.has_value();
  for (const Delivery& delivery : turn_.follow(*keys, now)) outbox_.cancel(delivery, is_fresh, now);
  // A node that joins hears of recent drains again, and sooner than it can read the ledger.
  if (!is_fresh) {
    outbox_.withdraw([&](const Event& one) { return one.is_unique() && turn_.has_told(one.key); });
  }
  followed_ = keys->version();
  commit_from_ = {};
}

Channel::Step Channel::advance(const fleet::KeyMirror* keys, Time now) {
  follow(keys, now);
  Step step;
  if (outbox_.due_at() > now) {
    waiting_since_.reset();
  } else if (!waiting_since_) {
    waiting_since_ = now;
  }
  if (waiting_since_ && (!followed_ || turn_.may_send() || now >= *waiting_since_ + kPatience)) {
    step.message = outbox_.begin();
    waiting_since_.reset();
  }
  step.next_at = waiting_since_ ? now + kCommitRetry : outbox_.due_at();
  if (!followed_) return step;

  auto transaction = turn_.next(waiting_since_ || outbox_.is_sending(), now);
  if (!transaction) return step;
  if (now >= commit_from_) {
    step.transaction = std::move(transaction);
    commit_from_ = now + kCommitRetry;
  }
  step.next_at = std::min(step.next_at, commit_from_);
  return step;
}

ReceiverView Channel::view() const {
  ReceiverView view = outbox_.view();
  view.name = receiver_.name;
  return view;
}

}  // namespace gslb::notify
