#include "server/net/tcp_connection.h"

#include <sys/socket.h>

#include <cerrno>
#include <optional>

namespace gslb::net {
namespace {

constexpr size_t kLengthPrefixSize = 2;
constexpr size_t kStreamReadSize = 4096;
// No further query is answered while this much is waiting to be written.
constexpr size_t kOutputPauseSize = 16384;

// The first message of `stream`, if all of it has come.
std::optional<zones::Bytes> first_message(zones::Bytes stream) {
  if (stream.size() < kLengthPrefixSize) return std::nullopt;
  const size_t size = stream[0] << 8 | stream[1];
  if (stream.size() - kLengthPrefixSize < size) return std::nullopt;
  return stream.subspan(kLengthPrefixSize, size);
}

// Frees an emptied buffer, so that an idle connection holds none.
void discard_front(std::vector<uint8_t>& buffer, size_t count) {
  buffer.erase(buffer.begin(), buffer.begin() + count);
  if (buffer.empty()) buffer.shrink_to_fit();
}

}  // namespace

TcpConnection::TcpConnection(Loop& loop, FileDescriptor socket, IpAddress peer,
                             Poll::Callback on_ready)
    : socket_(std::move(socket)), peer_(peer), poll_(loop, socket_.get(), std::move(on_ready)) {}

TcpConnection::Progress TcpConnection::serve(Answerer& answerer, StreamScratch& scratch) {
  if (awaited_ != UV_WRITABLE && !read(scratch)) return Progress::kFinished;
  const bool answered = answer_buffered(answerer, scratch);
  answered_ = answered_ || answered;
  if (!write()) return Progress::kFinished;

  const bool owes_replies = !output_.empty() || first_message(input_);
  if (input_ended_ && !owes_replies) return Progress::kFinished;
  wait_for(owes_replies ? UV_WRITABLE : UV_READABLE);
  return answered ? Progress::kAnswered : Progress::kWaiting;
}

bool TcpConnection::read(StreamScratch& scratch) {
  const ssize_t count = recv(socket_.get(), scratch.data(), kStreamReadSize, MSG_DONTWAIT);
  if (count < 0) return errno == EAGAIN;
  input_ended_ = count == 0;
  input_.insert(input_.end(), scratch.begin(), scratch.begin() + count);
  return true;
}

bool TcpConnection::answer_buffered(Answerer& answerer, StreamScratch& scratch) {
  answerer.begin_batch();
  const size_t owed_before = output_.size();
  zones::Bytes rest = input_;
  while (output_.size() < kOutputPauseSize) {
    const std::optional<zones::Bytes> message = first_message(rest);
    if (!message) break;
    rest = rest.subspan(kLengthPrefixSize + message->size());
    const size_t size = answerer.answer_stream(*message, peer_, scratch);
    if (size == 0) {
      // Whatever this client speaks, it is not DNS.
      input_ended_ = true;
      rest = {};
      break;
    }
    output_.push_back(static_cast<uint8_t>(size >> 8));
    output_.push_back(static_cast<uint8_t>(size));
    output_.insert(output_.end(), scratch.begin(), scratch.begin() + size);
  }
  discard_front(input_, input_.size() - rest.size());
  return output_.size() > owed_before;
}

bool TcpConnection::write() {
  if (output_.empty()) return true;
  const ssize_t count =
      send(socket_.get(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0) return errno == EAGAIN;
  discard_front(output_, count);
  return true;
}

void TcpConnection::wait_for(int events) {
  if (std::exchange(awaited_, events) != events) poll_.watch(events);
}

}  // namespace gslb::net
