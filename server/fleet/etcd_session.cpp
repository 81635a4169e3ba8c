#include "server/fleet/etcd_session.h"

#include <algorithm>
#include <random>

#include "base/log.h"
#include "base/text.h"

namespace gslb::fleet {
namespace {

// A heartbeat and its timeout leave time to find another member before the node counts as alone.
constexpr Duration kHeartbeatPeriod = 1s;
constexpr Duration kHeartbeatTimeout = 1500ms;
constexpr Duration kGrantTimeout = 2s;
constexpr Duration kLoginTimeout = 3s;  // etcd takes its time over a password.
constexpr Duration kCommitTimeout = 3s;
constexpr Duration kListingTimeout = 20s;
constexpr size_t kLargestEtcdMessage = size_t{256} << 20;

// These are etcd's words, which its own client also goes by.
constexpr std::string_view kNoToken = "user name is empty";
constexpr std::string_view kNoLogins = "authentication is not enabled";

bool is_refused_as(const Result<EtcdReply>& reply, std::string_view words) {
  return !reply && reply.error().message.find(words) != std::string::npos;
}

// The token has expired, or dates from before a change of users or roles.
bool needs_login(const Result<EtcdReply>& reply) {
  return is_refused_as(reply, "invalid auth token") || is_refused_as(reply, kNoToken) ||
         is_refused_as(reply, "revision of auth store is old") ||
         is_refused_as(reply, "revision in header is old");
}

}  // namespace

Duration reconnection_delay(size_t failures, size_t endpoints, double jitter) {
  constexpr Duration kFirst = 100ms;
  constexpr Duration kLongest = 2s;
  const size_t rounds = std::min<size_t>(failures / endpoints, 10);
  return from_seconds(to_seconds(std::min(kFirst * (1 << rounds), kLongest)) * (1 - jitter / 2));
}

EtcdSession::EtcdSession(Loop& loop, EtcdSettings settings, Callbacks callbacks)
    : settings_(std::move(settings)),
      protocol_(settings_.prefix),
      callbacks_(std::move(callbacks)),
      random_(std::random_device()()),
      http_(loop),
      reconnect_(loop, [this] { connect(); }),
      heartbeat_(loop, [this] { beat(); }),
      watch_reader_(loop, [this] { read_watch(); }) {
  connect();
}

void EtcdSession::commit(const EtcdTransaction& transaction, Done done) {
  CHECK(joined_);
  if (!transaction.writes.empty()) ++writes_;
  send(request_for(protocol_.commit(transaction, lease_), kCommitTimeout),
       [this, done = std::move(done)](const Result<EtcdReply>& reply) {
         // A node that cannot write must let its lease go, or its last votes would stand for ever.
         if (!reply) fail(reply.error().message);
         done(reply);
       });
}

probes::HttpRequest EtcdSession::request_for(EtcdCall call, Duration timeout) const {
  return {.url = endpoint() + std::string(call.path),
          .method = "POST",
          // A member that is cut off from the others then refuses, where it would hang.
          .headers = {{"Content-Type", "application/json"}, {"Grpc-Metadata-hasleader", "true"}},
          .body = std::move(call.body),
          .tls = settings_.tls,
          .reuse_connection = true,
          .timeout = timeout,
          .max_body = kLargestEtcdMessage};
}

Result<EtcdReply> EtcdSession::reply_in(const probes::HttpResponse& response) const {
  if (!response.answered()) return Error{response.cause};
  Result<EtcdReply> reply = protocol_.read(response.body);
  if (reply || response.status == 200) return reply;
  // The gateway gives 404 too, for a lease that has gone, but in JSON.
  if (response.status == 404 && !response.body.starts_with('{')) {
    return failure(
        "{} (HTTP 404); if this is etcd 3.4 started with --config-file, add "
        "`enable-grpc-gateway: true` to that file",
        reply.error().message);
  }
  if (is_refused_as(reply, kNoToken) && settings_.user.empty()) {
    return failure("etcd wants a login; set fleet.user and fleet.password_file");
  }
  return failure("{} (HTTP {})", reply.error().message, response.status);
}

void EtcdSession::send(probes::HttpRequest request, Done done) {
  if (settings_.user.empty()) return send_once(std::move(request), std::move(done));
  const auto kept = std::make_shared<const probes::HttpRequest>(std::move(request));
  send_once(*kept, [this, kept, done = std::move(done)](const Result<EtcdReply>& reply) {
    if (!connected_ || !needs_login(reply)) return done(reply);
    log_in([this, kept, done](const Result<EtcdReply>& login) {
      login ? send_once(*kept, done) : done(login);
    });
  });
}

void EtcdSession::log_in(Done done) {
  start(request_for(EtcdProtocol::log_in(settings_.user, settings_.password), kLoginTimeout),
        [this, done = std::move(done)](const Result<EtcdReply>& reply) {
          token_ = reply ? reply->token : "";
          // An etcd that has lost its data has lost its users too.
          if (!connected_ || !is_refused_as(reply, kNoLogins)) return done(reply);
          if (!std::exchange(has_warned_of_no_logins_, true)) {
            log_warning("{} asks for no login, so fleet.user is not used until it does",
                        endpoint());
          }
          done(EtcdReply());
        });
}

void EtcdSession::send_once(probes::HttpRequest request, Done done) {
  if (!token_.empty()) request.headers.push_back({"Authorization", token_});
  start(std::move(request), std::move(done));
}

void EtcdSession::start(probes::HttpRequest request, Done done) {
  const uint64_t number = ++calls_;
  const bool streamed = request.on_data != nullptr;
  const auto on_response = [this, number, streamed](const probes::HttpResponse& response) {
    const Done then = std::move(pending_.extract(number).mapped().done);
    then(streamed && response.answered() ? failure("the watch has ended") : reply_in(response));
  };
  pending_[number] = {http_.start(std::move(request), on_response), std::move(done)};
}

void EtcdSession::call(EtcdCall call, Duration timeout, Step next) {
  send(request_for(std::move(call), timeout),
       [this, next = std::move(next)](const Result<EtcdReply>& reply) {
         if (reply) {
           next(*reply);
         } else {
           fail(reply.error().message);
         }
       });
}

void EtcdSession::connect() {
  connected_ = true;
  if (settings_.user.empty()) return take_lease();
  log_in([this](const Result<EtcdReply>& login) {
    login ? take_lease() : fail(login.error().message);
  });
}

void EtcdSession::take_lease() {
  call(EtcdProtocol::grant(kLeaseTtl), kGrantTimeout, [this](const EtcdReply& granted) {
    lease_ = granted.lease;
    heartbeat_.start(kHeartbeatPeriod);
    call(protocol_.list(), kListingTimeout, [this](const EtcdReply& listing) { join(listing); });
  });
}

void EtcdSession::join(const EtcdReply& listing) {
  joined_ = true;
  ++sessions_;
  seen_ = due_ = listing.revision;
  watch();
  callbacks_.on_joined(listing.entries);
  callbacks_.on_heard();
}

void EtcdSession::watch() {
  probes::HttpRequest request = request_for(protocol_.watch(seen_), {});
  request.on_data = [this](std::string_view piece) {
    unread_ += piece;
    if (piece.find('\n') != piece.npos) watch_reader_.start(0s);
    return unread_.size() <= kLargestEtcdMessage;
  };
  send_once(std::move(request), [this](const Result<EtcdReply>& end) {
    // Its last message may say why.
    unread_ += '\n';
    read_watch();
    fail(end.error().message);
  });
}

void EtcdSession::read_watch() {
  const size_t complete = unread_.rfind('\n') + 1;
  // The buffer goes with them, or it would stay as large as the largest burst.
  std::string lines = std::exchange(unread_, unread_.substr(complete));
  lines.resize(complete);

  std::vector<EtcdEntry> changes;
  for (const std::string_view line : split(lines, '\n')) {
    if (line.empty()) continue;
    Result<EtcdReply> message = protocol_.read(line);
    if (!message) return fail(message.error().message);
    std::ranges::move(message->entries, std::back_inserter(changes));
  }
  if (changes.empty()) return;
  seen_ = std::max(seen_, changes.back().revision);
  callbacks_.on_changes(changes);
}

void EtcdSession::beat() {
  call(EtcdProtocol::keep_alive(lease_), kHeartbeatTimeout, [this](const EtcdReply& reply) {
    if (reply.lease == 0) return fail("this node's lease has expired");
    heartbeat_.start(kHeartbeatPeriod);
    if (joined_) check_watch(reply.revision);
  });
}

// A watch is silent both when nothing changes and when its connection has died unnoticed. Nor does
// a higher revision settle it, since that counts the writes of etcd's other users too.
void EtcdSession::check_watch(Revision latest) {
  const auto sound = [this] {
    failures_ = 0;
    callbacks_.on_heard();
  };
  const Revision due = std::exchange(due_, latest);
  if (seen_ >= due) return sound();
  call(protocol_.find_missed(seen_, due), kHeartbeatTimeout,
       [this, due, sound](const EtcdReply& missed) {
         if (!missed.entries.empty() && missed.entries.front().revision > seen_) {
           return fail("the watch has stalled");
         }
         seen_ = std::max(seen_, due);
         sound();
       });
}

void EtcdSession::fail(const std::string& cause) {
  if (!std::exchange(connected_, false)) return;
  problem_ = fmt::format("{}: {}", endpoint(), cause);
  if (std::exchange(joined_, false)) left_at_ = steady_now();
  unread_.clear();
  heartbeat_.stop();
  member_ = (member_ + 1) % settings_.endpoints.size();
  reconnect_.start(reconnection_delay(failures_++, settings_.endpoints.size(), random_.unit()));

  for (const auto& [number, pending] : std::exchange(pending_, {})) {
    http_.cancel(pending.request);
    pending.done(Error{cause});
  }
  callbacks_.on_failure();
}

}  // namespace gslb::fleet
