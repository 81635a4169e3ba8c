#include "server/daemon/takeover.h"

#include <net/if.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "base/clock.h"
#include "base/log.h"
#include "server/daemon/systemd.h"
#include "server/sources/secondary/copy_file.h"

namespace gslb::daemon {

using Word = HandoverMessage::Word;

namespace {

// Why `message`, which is not the one that was due, ends the takeover.
Error cannot_replace(const HandoverChannel& channel, const Result<HandoverMessage>& message) {
  std::string why = "it spoke out of turn";
  if (!message) {
    why = message.error().message;
  } else if (message->word == Word::kRefused) {
    why = message->text;
  } else if (message->word == Word::kClosed) {
    why = "it has ended";
  }
  return failure("cannot replace process {}: {}", channel.peer().pid, why);
}

Result<Inheritance> receive_inheritance(HandoverChannel& channel, Result<HandoverMessage> message) {
  Inheritance inheritance;
  for (; message && message->word == Word::kSockets; message = channel.receive()) {
    std::ranges::move(message->files, std::back_inserter(inheritance.sockets));
  }
  if (!message || message->word != Word::kOffer || message->files.size() != 1) {
    return cannot_replace(channel, message);
  }
  inheritance.folder_lock = std::move(message->files[0]);
  return inheritance;
}

}  // namespace

Result<Predecessor> Predecessor::approach(const config::Settings& settings, Time loaded_at) {
  // XDP can be tried only once the predecessor has gone. This much can be known while it stays.
  if (const auto& xdp = settings.net.xdp; xdp && if_nametoindex(xdp->interface.c_str()) == 0) {
    return failure("cannot use XDP on {}: there is no such interface", xdp->interface);
  }
  Result<HandoverChannel> connected = HandoverChannel::connect(settings.state_dir);
  if (!connected) return connected.error();
  HandoverChannel channel = *std::move(connected);
  log_info("asking the running process to hand over");
  Result<Inheritance> inheritance = receive_inheritance(
      channel, channel.request(settings.state_dir, is_run_by_systemd() ? "systemd" : ""));
  if (!inheritance) return inheritance.error();
  log_info("taking over from process {}", channel.peer().pid);
  return Predecessor{std::move(channel), *std::move(inheritance), loaded_at};
}

bool is_outdated(const guards::FirstLoad& loaded, Time loaded_at) {
  // What came by a pipe cannot be read twice.
  for (const auto& [path, stamp] : loaded.inputs.stamps) {
    if (std::error_code unknown; std::filesystem::is_fifo(path, unknown)) return false;
  }
  // These are taken up without a reload, and so are not among the inputs.
  const config::Settings& settings = loaded.configuration->settings;
  std::vector<std::string> paths;
  if (settings.latency) paths.push_back(settings.latency->map_file);
  for (const config::ZoneSettings& zone : settings.zones) {
    if (zone.secondary) paths.push_back(settings.state_dir + "/" + secondary::copy_name(zone.name));
  }
  const auto may_have_changed = [&](const std::string& path) {
    const Result<config::FileStamp> stamp = config::stamp_file(path);
    return stamp && !stamp->is_settled(to_wall(loaded_at));
  };
  return loaded.inputs.look() != loaded.inputs.stamps ||
         std::ranges::any_of(paths, may_have_changed);
}

Takeover::Takeover(Loop& loop, Predecessor predecessor, Callbacks callbacks)
    : channel_(std::move(predecessor.channel)),
      loaded_at_(predecessor.loaded_at),
      callbacks_(std::move(callbacks)) {
  messages_.emplace(loop, channel_->fd(), [this](int, int) { read(); }).watch(UV_READABLE);
}

void Takeover::announce_serving() {
  serving_ = true;
  if (!channel_) return finish();
  // If this fails, read() will learn why.
  std::ignore = channel_->send(Word::kServing);
}

void Takeover::read() {
  messages_->watch(UV_READABLE);  // libuv stops watching after an error, which need not be the end.
  const Result<HandoverMessage> message = channel_->receive();
  if (message && message->word == Word::kLeaving && serving_) {
    const Result<Time> reloaded_at = parse_rfc3339(message->text);
    // Its time has been cut to the millisecond, and converted by each process.
    outdated_ |= !reloaded_at || to_steady(*reloaded_at) + 3 * kLeastClockStep >= loaded_at_;
    return take_charge();
  }
  if (!in_charge_ && (!message || message->word != Word::kClosed)) {
    callbacks_.on_refused(cannot_replace(*channel_, message));
    return messages_->watch(0);
  }
  if (serving_) finish();
  messages_.reset();
  channel_.reset();
}

void Takeover::take_charge() {
  if (!std::exchange(in_charge_, true)) callbacks_.on_in_charge(outdated_);
}

// A predecessor that dies leaves everything to us, as one that is leaving does.
void Takeover::finish() {
  take_charge();
  callbacks_.on_alone();
}

}  // namespace gslb::daemon
