#include "server/daemon/handover_channel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace gslb::daemon {
namespace {

constexpr std::string_view kProtocolName = "gslbd-handover";
// By HandoverMessage::Word.
constexpr std::array<std::string_view, 6> kHandoverWords{"request", "sockets", "offer",
                                                         "serving", "leaving", "refused"};
constexpr size_t kLongestPacket = 65536;

struct FileNote {
  alignas(cmsghdr)
      std::array<char, CMSG_SPACE(HandoverChannel::kFilesPerMessage * sizeof(int))> bytes{};
};

// A socket's path may have only 107 bytes, so it is reached through a descriptor of its folder.
class SocketPath {
 public:
  explicit SocketPath(const std::string& state_dir)
      : folder_(open(state_dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    fmt::format("/proc/self/fd/{}/{}", folder_.get(), kHandoverSocket)
        .copy(address_.sun_path, sizeof address_.sun_path - 1);
  }

  explicit operator bool() const { return static_cast<bool>(folder_); }
  [[nodiscard]] const char* c_str() const { return address_.sun_path; }
  [[nodiscard]] const sockaddr* address() const {
    return reinterpret_cast<const sockaddr*>(&address_);
  }

 private:
  FileDescriptor folder_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

std::string_view take_field(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find(' '));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

std::vector<FileDescriptor> files_in(const msghdr& header) {
  const cmsghdr* const note = CMSG_FIRSTHDR(&header);
  if (note == nullptr || note->cmsg_type != SCM_RIGHTS) return {};
  std::vector<int> received((note->cmsg_len - CMSG_LEN(0)) / sizeof(int));
  std::memcpy(received.data(), CMSG_DATA(note), received.size() * sizeof(int));
  return std::vector<FileDescriptor>(received.begin(), received.end());
}

}  // namespace

Result<FileDescriptor> HandoverChannel::listen(const std::string& state_dir) {
  FileDescriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const SocketPath path(state_dir);
  if (listener && path && (unlink(path.c_str()) == 0 || errno == ENOENT) &&
      bind(listener.get(), path.address(), sizeof(sockaddr_un)) == 0 &&
      chmod(path.c_str(), S_IRUSR | S_IWUSR) == 0 && ::listen(listener.get(), SOMAXCONN) == 0) {
    return listener;
  }
  return system_failure(fmt::format("cannot make {} in {}", kHandoverSocket, state_dir));
}

Result<HandoverChannel> HandoverChannel::connect(const std::string& state_dir,
                                                 HandoverVersions spoken) {
  FileDescriptor own(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec = kHandoverPatience / 1s};
  setsockopt(own.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const SocketPath path(state_dir);
  if (path && ::connect(own.get(), path.address(), sizeof(sockaddr_un)) == 0) {
    return HandoverChannel(std::move(own), spoken);
  }
  if (errno == ENOENT || errno == ECONNREFUSED) {
    return failure("there is nothing to replace: no gslbd is serving with state_dir {}", state_dir);
  }
  return system_failure(fmt::format("cannot connect to {} in {}", kHandoverSocket, state_dir));
}

Result<HandoverMessage> HandoverChannel::request(const std::string& state_dir,
                                                 std::string_view text) {
  const uint64_t asked = version_;
  // If it has hung up already, its reason is waiting to be read.
  std::ignore = send(HandoverMessage::Word::kRequest, text);
  Result<HandoverMessage> reply = receive();
  if (!reply || reply->word != HandoverMessage::Word::kRefused || version_ >= asked) return reply;

  Result<HandoverChannel> again = connect(state_dir, {spoken_.oldest, version_});
  if (!again) return again.error();
  *this = *std::move(again);
  return request(state_dir, text);
}

Status HandoverChannel::send(HandoverMessage::Word word, std::string_view text,
                             std::span<const int> files) const {
  CHECK(files.size() <= kFilesPerMessage);
  std::string packet = fmt::format("{} {} {} {}", kProtocolName, version_,
                                   kHandoverWords.at(static_cast<size_t>(word)), text);
  iovec content{packet.data(), packet.size()};
  msghdr header{.msg_iov = &content, .msg_iovlen = 1};
  FileNote room;
  if (!files.empty()) {
    header.msg_control = room.bytes.data();
    header.msg_controllen = CMSG_SPACE(files.size_bytes());
    cmsghdr* const note = CMSG_FIRSTHDR(&header);
    note->cmsg_len = CMSG_LEN(files.size_bytes());
    note->cmsg_level = SOL_SOCKET;
    note->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(note), files.data(), files.size_bytes());
  }
  if (sendmsg(fd(), &header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0) return {};
  return system_failure("cannot write to it");
}

Result<HandoverMessage> HandoverChannel::receive() {
  std::string packet(kLongestPacket, '\0');
  iovec content{packet.data(), packet.size()};
  FileNote room;
  msghdr header{.msg_iov = &content,
                .msg_iovlen = 1,
                .msg_control = room.bytes.data(),
                .msg_controllen = room.bytes.size()};
  ssize_t size = 0;
  // A peer that closed with a packet unread is reported once, ahead of what it had sent.
  do {
    size = recvmsg(fd(), &header, MSG_CMSG_CLOEXEC);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size < 0 && errno == EAGAIN) {
    return failure("it has said nothing for {}", format_duration(kHandoverPatience));
  }
  if (size < 0) return system_failure("cannot read from it");
  if (size == 0) return HandoverMessage{};

  std::vector<FileDescriptor> files = files_in(header);
  if ((header.msg_flags & MSG_CTRUNC) != 0)
    return Error{"its sockets exceed the limit on open files"};
  packet.resize(size);
  return parse(packet, std::move(files));
}

Result<HandoverMessage> HandoverChannel::parse(std::string_view packet,
                                               std::vector<FileDescriptor> files) {
  if (take_field(packet) != kProtocolName) return Error{"it does not speak the handover protocol"};
  const std::string_view written = take_field(packet);
  const uint64_t version = parse_unsigned(written).value_or(0);
  if (version < spoken_.oldest || version > spoken_.newest) {
    const std::string range = spoken_.oldest == spoken_.newest
                                  ? std::to_string(spoken_.newest)
                                  : fmt::format("{} to {}", spoken_.oldest, spoken_.newest);
    return failure("it speaks version {} of the handover protocol, not {}", written, range);
  }
  version_ = version;
  const std::string_view word = take_field(packet);
  const auto* const known = std::ranges::find(kHandoverWords, word);
  if (known == kHandoverWords.end()) return failure("it sent the unknown word \"{}\"", word);
  return HandoverMessage{static_cast<HandoverMessage::Word>(known - kHandoverWords.begin()),
                         std::string(packet), std::move(files)};
}

ucred HandoverChannel::peer() const {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  CHECK(getsockopt(fd(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0);
  return credentials;
}

}  // namespace gslb::daemon
