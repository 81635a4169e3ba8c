#pragma once

#include <sys/socket.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "base/time.h"

// The conversation in which a new gslbd replaces a running one, over a socket in `state_dir`. Each
// packet is "gslbd-handover VERSION WORD TEXT", and may carry descriptors.
//
//   new  request   "systemd" if it can notify systemd
//   old  sockets   with some of its sockets; as often as it takes
//   old  offer     with the lock on `state_dir`
//   new  serving
//   old  leaving   when it was last asked to reload
//   old  closes the channel, once it has stopped answering
//
// In place of any of its packets the old process may send `refused` and the reason. It alone
// decides the outcome, so the two cannot both leave. If either dies, the other sees the channel
// close.
//
// Each release speaks a range of versions, and the request sets that of the conversation. The new
// process asks in its newest. An old one that does not speak it refuses in its own newest, and is
// asked again in that.
namespace gslb::daemon {

struct HandoverVersions {
  uint64_t oldest =
      1;  // That of release 0.1.0, from which every release must be able to take over.
  uint64_t newest = 1;
};

inline constexpr const char* kHandoverSocket = "handover.sock";
// How long each process waits for the other.
inline constexpr Duration kHandoverPatience = 60s;

struct HandoverMessage {
  // kClosed is never sent: it stands for the end of the channel.
  enum class Word { kRequest, kSockets, kOffer, kServing, kLeaving, kRefused, kClosed };

  Word word = Word::kClosed;
  std::string text;
  std::vector<FileDescriptor> files;
};

class HandoverChannel {
 public:
  // The kernel takes 253.
  static constexpr size_t kFilesPerMessage = 128;

  // Takes the place of any earlier listener, so the caller must hold the folder's lock.
  static Result<FileDescriptor> listen(const std::string& state_dir);
  static Result<HandoverChannel> connect(const std::string& state_dir,
                                         HandoverVersions spoken = {});

  explicit HandoverChannel(FileDescriptor socket, HandoverVersions spoken = {})
      : socket_(std::move(socket)), spoken_(spoken), version_(spoken.newest) {}

  // Begins the conversation on a channel from connect(), and waits for the first reply.
  [[nodiscard]] Result<HandoverMessage> request(const std::string& state_dir,
                                                std::string_view text);

  // Never blocks.
  [[nodiscard]] Status send(HandoverMessage::Word word, std::string_view text = {},
                            std::span<const int> files = {}) const;
  // Blocks unless fd() is readable.
  [[nodiscard]] Result<HandoverMessage> receive();

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] uint64_t version() const { return version_; }
  [[nodiscard]] ucred peer() const;

 private:
  Result<HandoverMessage> parse(std::string_view packet, std::vector<FileDescriptor> files);

  FileDescriptor socket_;
  HandoverVersions spoken_;
  uint64_t version_;  // Of the latest packet that could be read.
};

}  // namespace gslb::daemon
