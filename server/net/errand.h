#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/loop.h"
#include "server/query/query.h"
#include "zones/wire/tsig.h"

// An errand is a message that a worker cannot answer from its snapshot, and hands to the control
// loop: an update, a NOTIFY, or a request for a transfer.
namespace gslb::net {

// Puts the next whole message, unsigned, in the empty `message`, and says whether more follow.
// To leave it empty is to give up, which closes the connection.
using ReplySource = std::function<bool(std::vector<uint8_t>& message)>;
// Takes an errand's replies to its client. It is called once, on the control loop.
using ReturnPath = std::function<void(ReplySource replies)>;

// It belongs to the control loop. One that is dropped without a reply gets SERVFAIL.
class Errand : Pinned {
 public:
  enum class Kind : uint8_t { kUpdate, kNotify, kTransfer };

  // `blank` is its reply with no records but OPT. The `ticket` is its place in the queue.
  Errand(const query::Query& query, zones::Bytes blank, std::optional<zones::TsigSession> tsig,
         ReturnPath path, std::shared_ptr<void> ticket);
  ~Errand();

  // Null for one that is unsigned. Otherwise its signature and time have been verified.
  [[nodiscard]] const zones::TsigKey* key() const { return tsig_ ? tsig_->key().get() : nullptr; }
  // Of a signed one.
  [[nodiscard]] const std::string& mac() const { return tsig_->mac(); }

  // Only the first call of either of these counts. Replies are signed if the request was.
  void reply(query::Rcode rcode);
  // Over TCP, `replies` is called on the worker's thread, each time that the client has taken
  // enough, so it may read only what never changes. It is destroyed on the control loop, also if
  // the client goes. Over UDP only the first message is sent, or a truncated one if it is too long.
  void stream(ReplySource replies);

  const Kind kind;
  const std::vector<uint8_t> message;  // As it came. It has one question, and its records fit it.
  const zones::Name zone;              // The question's name, folded.
  const zones::RecordType type;
  const IpAddress source;
  const query::Transport transport;

 private:
  std::vector<uint8_t> blank_;
  size_t reply_limit_;
  std::optional<zones::TsigSession> tsig_;
  ReturnPath path_;
  std::shared_ptr<void> ticket_;
};

using ErrandHandler = std::function<void(std::shared_ptr<Errand>)>;

// The bounded queue from all the workers to the control loop.
class ErrandDesk : Pinned {
 public:
  // Unanswered at once. Unsigned ones are counted apart, so that forgeries crowd out no others.
  static constexpr long kMaxErrands = 256;

  ErrandDesk(Inbox& control, ErrandHandler handler)
      : control_(control), handler_(std::move(handler)) {}

  // These are for any thread.
  // Null when the queue is full.
  std::shared_ptr<void> take_ticket(bool is_signed);
  void hand_in(std::shared_ptr<Errand> errand);
  void dispose_of(ReplySource replies);

 private:
  using Count = std::shared_ptr<std::atomic<long>>;  // An errand may outlive the desk.

  Inbox& control_;
  ErrandHandler handler_;
  Count signed_ = std::make_shared<std::atomic<long>>();
  Count unsigned_ = std::make_shared<std::atomic<long>>();
};

}  // namespace gslb::net
