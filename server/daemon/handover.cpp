#include "server/daemon/handover.h"

#include <unistd.h>

#include <algorithm>

#include "base/clock.h"
#include "base/log.h"
#include "server/daemon/systemd.h"

namespace gslb::daemon {

using Word = HandoverMessage::Word;

Handover::Handover(Loop& loop, const Resources& resources, Callbacks callbacks)
    : loop_(loop), resources_(resources), callbacks_(std::move(callbacks)), patience_(loop, [this] {
        abandon(failure("it was not serving after {}", format_duration(kHandoverPatience)));
      }) {}

// Once there is a successor, the socket of that name may be its own.
Handover::~Handover() {
  if (listener_ && !successor_) unlink(resources_.folder.file(kHandoverSocket).c_str());
}

void Handover::listen() {
  if (!resources_.folder.status()) return;
  Result<FileDescriptor> listener = HandoverChannel::listen(resources_.state_dir);
  if (!listener) return log_warning("{}; --replace will not work", listener.error().message);
  listener_ = *std::move(listener);
  arrivals_.emplace(loop_, listener_.get(), [this](int, int) { accept(); }).watch(UV_READABLE);
}

void Handover::accept() {
  FileDescriptor accepted(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!accepted) return;
  HandoverChannel channel(std::move(accepted));
  if (successor_) {
    std::ignore = channel.send(
        Word::kRefused, fmt::format("process {} is already replacing it", successor_->peer().pid));
    return;
  }
  successor_ = std::move(channel);
  stage_ = Stage::kConnected;
  ++attempts_;
  patience_.start(kHandoverPatience);
  messages_.emplace(loop_, successor_->fd(), [this](int, int) { read(); }).watch(UV_READABLE);
}

void Handover::read() {
  messages_->watch(UV_READABLE);  // libuv stops watching after an error, which need not be the end.
  const Result<HandoverMessage> message = successor_->receive();
  if (!message) return abandon(message.error());
  if (message->word == Word::kRequest && stage_ == Stage::kConnected) return begin(*message);
  if (message->word == Word::kServing && stage_ == Stage::kOffered) return leave();
  abandon(Error{message->word == Word::kClosed ? "it has ended" : "it spoke out of turn"});
}

void Handover::begin(const HandoverMessage& request) {
  // Not even root, whose files in the state folder the usual user could not write afterwards.
  if (successor_->peer().uid != geteuid()) {
    return abandon(failure("the new process must run as the same user, {}", geteuid()));
  }
  if (is_run_by_systemd() && request.text != "systemd") {
    return abandon(
        Error{"systemd would lose track of the service; use `systemctl kill "
              "--kill-whom=main --signal=USR2 gslbd`"});
  }
  log_info("process {} asks to replace this one", successor_->peer().pid);
  stage_ = Stage::kSaving;
  callbacks_.on_begun([this, attempt = attempts_](const Status& saved) {
    if (attempt != attempts_ || stage_ != Stage::kSaving) return;
    if (!saved) return abandon(failure("the state cannot be passed on: {}", saved.error().message));
    if (const Status offered = offer(); !offered) return abandon(offered.error());
    stage_ = Stage::kOffered;
  });
}

Status Handover::offer() const {
  std::vector<int> sockets;
  for (const FileDescriptor& each : resources_.sockets.udp) sockets.push_back(each.get());
  for (const FileDescriptor& each : resources_.sockets.tcp) sockets.push_back(each.get());
  if (resources_.admin_listener) sockets.push_back(resources_.admin_listener.get());
  for (std::span<const int> rest = sockets; !rest.empty();) {
    const size_t count = std::min(rest.size(), HandoverChannel::kFilesPerMessage);
    if (Status sent = successor_->send(Word::kSockets, {}, rest.first(count)); !sent) return sent;
    rest = rest.subspan(count);
  }
  const int lock = resources_.folder.descriptor();
  return successor_->send(Word::kOffer, {}, {&lock, 1});
}

void Handover::leave() {
  const pid_t successor = successor_->peer().pid;
  const Status told = successor_->send(Word::kLeaving, format_rfc3339(to_wall(reloaded_at_)));
  if (!told) return abandon(told.error());
  notify_main_process(successor);
  log_info("handed over to process {}", successor);
  stage_ = Stage::kReplaced;
  patience_.stop();
  arrivals_.reset();
  listener_ = {};
  callbacks_.on_replaced();
  messages_.reset();
  successor_.reset();
}

void Handover::abandon(const Error& why) {
  log_warning("not replaced by process {}, so carrying on: {}", successor_->peer().pid,
              why.message);
  std::ignore = successor_->send(Word::kRefused, why.message);
  patience_.stop();
  if (std::exchange(stage_, Stage::kIdle) != Stage::kConnected) callbacks_.on_abandoned();
  messages_.reset();
  successor_.reset();
}

}  // namespace gslb::daemon
