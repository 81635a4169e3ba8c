#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>
#include <deque>
#include <map>
#include <random>

#include "base/text.h"
#include "server/admin/message.h"
#include "server/model/names.h"
#include "tools/ctl/command.h"
#include "tools/ctl/log_follower.h"
#include "tools/ctl/sample_log.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

constexpr size_t kShippedAtOnce = 5000;
constexpr size_t kMostUnshipped = 100'000;
constexpr Duration kShipGathering = 1s;
constexpr Duration kLogLookPeriod = 200ms;
constexpr Duration kShipRetryFor = 10s;
constexpr int kRequestTimeout = 408;
constexpr int kTooManyRequests = 429;

// On stderr, so that stdout has only the summary.
void tell_of_shipping(const std::string& news) {
  fmt::print(stderr, "gslbctl: {}\n", escape_controls(news));
}

// Holds samples until gslbd has taken them.
class Shipper {
 public:
  Shipper(ServerAccess server, std::string region)
      : server_(std::move(server)), region_(std::move(region)) {}

  void add(std::string_view line) {
    const auto samples = parse_sample_line(line, region_);
    if (!samples) return skip(samples.error().message, samples.error().message, 1);
    if (waiting_.empty()) gathered_at_ = steady_now() + kShipGathering;
    waiting_.insert(waiting_.end(), samples->begin(), samples->end());
    for (; waiting_.size() > kMostUnshipped; waiting_.pop_front()) {
      if (dropped_++ == 0) tell_of_shipping("too many samples are waiting; dropping the oldest");
    }
  }

  [[nodiscard]] bool is_empty() const { return waiting_.empty(); }
  [[nodiscard]] bool has_batch() const { return waiting_.size() >= kShippedAtOnce; }
  [[nodiscard]] bool is_failing() const { return failures_ > 0; }
  [[nodiscard]] Time due_at(bool is_last) const {
    if (is_empty()) return kNever;
    if (is_failing()) return retry_at_;
    return is_last || has_batch() ? Time() : gathered_at_;
  }

  // One attempt at one batch. It fails only if another would be no use.
  Status send() {
    const auto end = waiting_.begin() + std::min<ptrdiff_t>(std::ssize(waiting_), kShippedAtOnce);
    ApiCall call{.method = "POST", .path = "/v1/latency/samples", .retry_for = 0s};
    for (auto sample = waiting_.begin(); sample != end; ++sample) {
      call.body["samples"].push_back(
          {{"client", sample->subnet.to_string()}, {"region", sample->region}, {"ms", sample->ms}});
    }
    const Reply reply = call_api(server_, call);
    if (!reply.ok()) return note_failure(reply);
    if (std::exchange(failures_, 0) > 0) tell_of_shipping("gslbd is taking samples again");
    waiting_.erase(waiting_.begin(), end);
    accepted_ += reply.body.at("accepted").get<uint64_t>();
    surplus_ += reply.body.at("surplus").get<uint64_t>();
    for (const Json& reason : reply.body.at("reasons")) {
      skip(text_at(reason, "reason"), text_at(reason, "example"), reason.at("count"));
    }
    return {};
  }

  // Until the first failure.
  Status flush() {
    while (!is_empty()) {
      if (Status sent = send(); !sent || is_failing()) return sent;
    }
    return {};
  }

  [[nodiscard]] Json summary() const {
    uint64_t skipped = 0;
    for (const auto& [reason, count] : skipped_) skipped += count;
    return {{"accepted", accepted_},
            {"surplus", surplus_},
            {"skipped", skipped},
            {"lost", dropped_ + waiting_.size()}};
  }

 private:
  Status note_failure(const Reply& reply) {
    const std::string why = text_at(reply.body, "error");
    // A server that has taken samples may be between configurations.
    const bool may_pass = accepted_ > 0 && (reply.status == admin::http_status::kNotFound ||
                                            reply.status == admin::http_status::kConflict);
    // A proxy in front of it asks for patience with these.
    const bool is_busy = reply.status == kRequestTimeout || reply.status == kTooManyRequests;
    if (reply.status / 100 == 4 && !may_pass && !is_busy) return Error{why};
    if (failures_++ == 0) tell_of_shipping(why + "; trying again");
    retry_at_ = steady_now() + retry_pause(failures_, std::nullopt, random_);
    return {};
  }

  // Only the first of each kind is told, so that no visitor can fill a journal.
  void skip(const std::string& reason, const std::string& example, uint64_t count) {
    if (!skipped_.contains(reason)) tell_of_shipping("skipping samples: " + example);
    skipped_[reason] += count;
  }

  const ServerAccess server_;
  const std::string region_;
  std::deque<latency::Sample> waiting_;
  Time gathered_at_;
  Time retry_at_;
  int failures_ = 0;  // In a row.
  Random random_{std::random_device()()};
  uint64_t accepted_ = 0;
  uint64_t surplus_ = 0;
  uint64_t dropped_ = 0;
  std::map<std::string, uint64_t> skipped_;
};

// Becomes readable at SIGTERM or SIGINT, which then no longer end the program.
FileDescriptor stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return FileDescriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

// Waits for a signal, for the shipper's turn, or for more of a log that `is_read`. Returns whether
// a signal came.
bool is_told_to_stop(const FileDescriptor& signals, const LogFollower& log,
                     LogFollower::Progress progress, bool is_read, const Shipper& shipper) {
  const bool has_ended = progress == LogFollower::Progress::kEnded;
  const bool is_busy =
      progress == LogFollower::Progress::kRead && (is_read || !shipper.is_failing());
  const Time until = is_busy ? Time() : shipper.due_at(has_ended);
  const int input = is_read && !has_ended ? log.pipe() : -1;
  const Duration wait = std::clamp<Duration>(until - steady_now(), 0s, kLogLookPeriod);
  std::array<pollfd, 2> watched{{{signals.get(), POLLIN}, {input, POLLIN}}};
  poll(watched.data(), watched.size(), static_cast<int>((wait + 999us) / 1ms));
  return watched[0].revents != 0;
}

// A file can wait, but whoever writes to a pipe must not be held up by an outage.
bool wants_more(const Shipper& shipper, const LogFollower& log) {
  return !shipper.has_batch() || (shipper.is_failing() && log.pipe() >= 0);
}

// With no more to come, it gives up after failing for `patience`.
Status ship_log(LogFollower& log, Shipper& shipper, Duration patience) {
  using enum LogFollower::Progress;
  const FileDescriptor signals = stop_signals();
  Result<LogFollower::Progress> progress = kIdle;
  Time last_success = steady_now();
  for (;;) {
    const bool reads = *progress != kEnded && wants_more(shipper, log);
    if (reads) progress = log.read(std::bind_front(&Shipper::add, &shipper));
    if (!progress) return progress.error();

    const bool has_ended = *progress == kEnded;
    if (!shipper.is_failing()) last_success = steady_now();
    if (shipper.due_at(has_ended) <= steady_now()) {
      if (Status sent = shipper.send(); !sent) return sent;
      const bool has_an_end = has_ended || log.is_finite();
      if (has_an_end && shipper.is_failing() && steady_now() - last_success >= patience) return {};
    }
    if (has_ended && shipper.is_empty()) return {};
    if (is_told_to_stop(signals, log, *progress, reads, shipper)) return shipper.flush();
  }
}

void print_shipping(const Json& summary, Screen& screen) {
  screen.line(fmt::format("{} accepted, {} skipped, {} lost.",
                          counted(summary.at("accepted"), "sample"), text_at(summary, "skipped"),
                          text_at(summary, "lost")));
  if (summary.at("surplus") == 0) return;
  screen.line(
      fmt::format("Of those accepted, {} only counted as traffic: a subnet keeps one sample a "
                  "minute for each region. For old samples, see gslbctl latency build.",
                  text_at(summary, "surplus")),
      Tone::kFaint);
}

int run_latency_ship(Session& session) {
  Flags& flags = session.flags;
  const std::string region = flags.parse("--region", model::parse_identifier).value_or("");
  const Duration patience = flags.duration("--retry-for", 0s, 1h).value_or(kShipRetryFor);
  const LogFollower::Options options{flags.has("--from-end"), flags.has("--once")};
  if (options.from_end && options.stop_at_end) flags.refuse("--from-end", "cannot go with --once");
  if (flags.error()) return session.bad_usage();
  Result<ServerAccess> server = session.find_server();
  if (!server) return session.fail(server.error());
  if (!server->token) return session.fail(server->token.error());
  Result<LogFollower> log = LogFollower::open(session.flag("LOG"), options);
  if (!log) return session.fail(log.error());

  Shipper shipper(*std::move(server), region);
  const Status shipped = ship_log(*log, shipper, patience);
  const Json summary = shipper.summary();
  if (!shipped)
    return session.fail(
        failure("{}; {} lost", shipped.error().message, counted(summary.at("lost"), "sample")));
  const bool is_in_vain = summary.at("accepted") == 0 && summary.at("skipped") != 0;
  return session.report(summary, print_shipping,
                        summary.at("lost") != 0 || is_in_vain ? kExitFailed : kExitOk);
}

}  // namespace

Command latency_ship_command() {
  return {{"latency ship",
           "Follow a beacon's log, and send its samples to gslbd",
           {{"LOG", "FILE", "The log, or - for standard input", Count::kRequired},
            {"--region", "REGION", "The region whose server timed them"},
            {"--from-end", "", "Pass over what the log already holds"},
            {"--once", "", "Stop at the end of the log"}},
           "Addresses are cut to their /24 or /48 before they are sent."},
          run_latency_ship};
}

}  // namespace gslb::ctl
