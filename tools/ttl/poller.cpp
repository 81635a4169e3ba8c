#include "tools/ttl/poller.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <deque>
#include <numbers>
#include <unordered_map>

#include "base/file.h"
#include "base/loop.h"
#include "tools/ttl/poll_messages.h"

namespace gslb::ttl {
namespace {

constexpr Duration kShortestRound = 250ms;
constexpr Duration kReviewPeriod = 1s;
constexpr Duration kFirstAnswerPatience = 10s;

// One server, on a connected socket so that nothing from elsewhere is taken for its reply.
struct Channel {
  struct Asked {
    size_t watch;
    size_t name;
    Time at;
  };

  SocketAddress server;
  FileDescriptor socket;
  std::optional<Poll> poll;
  size_t name = 0;  // Which of DrillLog::names it is asked for.
  uint16_t next_id = 0;
  std::unordered_map<uint16_t, Asked> asked;
  bool has_answered = false;
  std::string trouble = "no reply";
};

class Poller {
 public:
  enum class Until : uint8_t { kAllAnswer, kDrillEnds };

  Poller(const PollPlan& plan, Until until, std::function<void(const std::string&)> progress = {})
      : plan_(plan), until_(until), progress_(std::move(progress)) {}

  Result<DrillLog> run() && {
    std::vector<SocketAddress> servers = plan_.resolvers;
    if (plan_.nameserver) servers.push_back(*plan_.nameserver);
    for (const SocketAddress& server : servers) {
      if (const Status opened = open(server); !opened) return opened.error();
    }
    for (const Prefix& subnet : plan_.subnets) {
      for (size_t index = 0; index < servers.size(); ++index) {
        log_.watches.push_back({servers[index], index == plan_.resolvers.size(), subnet});
      }
    }

    const SignalWatch interrupt(loop_, SIGINT, [this] { loop_.stop(); });
    const SignalWatch terminate(loop_, SIGTERM, [this] { loop_.stop(); });
    Timer sender(loop_, [this] { send_next(); });
    const Duration gap = std::chrono::ceil<std::chrono::milliseconds>(
        std::max(plan_.gap, kShortestRound / std::ssize(log_.watches)));
    log_.round = gap * std::ssize(log_.watches);
    sender.repeat(gap);
    Timer reviewer(loop_, [this] { review(); });
    reviewer.repeat(kReviewPeriod);
    Timer limit(loop_, [this] { loop_.stop(); });
    limit.start(plan_.limit);
    loop_.run();

    log_.ended_at = steady_now();
    if (!error_) error_ = silent_server();
    if (error_) return *error_;
    return std::move(log_);
  }

 private:
  Status open(const SocketAddress& server) {
    sockaddr_storage address{};
    const socklen_t size = server.to_sockaddr(address);
    FileDescriptor socket(
        ::socket(address.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket || connect(socket.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) {
      return system_failure("cannot reach " + server.to_string());
    }
    Channel& channel = channels_.emplace_back();
    channel.server = server;
    channel.socket = std::move(socket);
    channel.poll.emplace(loop_, channel.socket.get(), [&](int, int) { receive(channel); });
    channel.poll->watch(UV_READABLE);
    return {};
  }

  [[nodiscard]] Duration cache_lifetime() const { return log_.longest_ttl + 1s; }

  [[nodiscard]] Duration warm_up_time() const {
    return std::min(cache_lifetime(), plan_.limit / 2);
  }

  // Until the first answer gives the TTL, only the first subnet is asked. Subnets that are polled
  // together must not join together, or their entries would expire in clumps; multiples of the
  // golden ratio spread evenly in any stretch.
  [[nodiscard]] Time joins_at(size_t subnet) const {
    if (subnet == 0) return started_;
    if (log_.answers == 0) return kNever;
    const double phase = std::fmod(static_cast<double>(subnet) * std::numbers::phi, 1);
    return started_ + from_seconds(phase * to_seconds(warm_up_time()));
  }

  void send_next() {
    const size_t watch = turn_++ % log_.watches.size();
    const size_t subnet = watch / channels_.size();
    const Time now = steady_now();
    if (now < joins_at(subnet)) return;

    Channel& channel = channels_[watch % channels_.size()];
    const uint16_t id = channel.next_id++;
    std::vector<uint8_t> query =
        encode_poll(log_.names[channel.name], plan_.family, plan_.subnets[subnet]);
    query[0] = id >> 8;
    query[1] = id & 0xff;
    channel.asked[id] = {watch, channel.name, now};
    ++log_.queries;
    if (send(channel.socket.get(), query.data(), query.size(), 0) < 0) {
      channel.trouble = std::strerror(errno);
    }
  }

  void receive(Channel& channel) {
    channel.poll->watch(UV_READABLE);  // A port that refuses stops the watch.
    std::array<uint8_t, 4096> buffer{};
    const ssize_t size = recv(channel.socket.get(), buffer.data(), buffer.size(), 0);
    if (size < 0) {
      if (errno != EAGAIN) channel.trouble = std::strerror(errno);
      return;
    }
    const auto reply = decode_poll_reply(std::span(buffer).first(size));
    if (!reply) return;
    const auto asked = channel.asked.extract(reply->id);
    if (!asked) return;
    Watch& watch = log_.watches[asked.mapped().watch];
    if (reply->records.empty()) {
      channel.trouble = reply->refusal;
      // A public name may be an alias, in someone else's zone, of the one that gslbd serves.
      if (watch.is_nameserver && !channel.has_answered) {
        channel.name = std::min(asked.mapped().name + 1, log_.names.size() - 1);
      }
      return;
    }
    if (!std::exchange(channel.has_answered, true)) note_names(*reply);
    ++log_.answers;
    log_.longest_ttl = std::max(log_.longest_ttl, steered_ttl(*reply));
    watch.note(*reply, asked.mapped().at, steady_now());
    if (until_ == Until::kAllAnswer && !silent_server()) loop_.stop();
  }

  void note_names(const PollReply& reply) {
    for (const PollRecord& record : reply.records) {
      const bool is_alias = !record.target.empty() && !IpAddress::parse(record.target);
      if (is_alias && std::ranges::count(log_.names, record.target) == 0) {
        log_.names.push_back(record.target);
      }
    }
  }

  [[nodiscard]] std::chrono::seconds steered_ttl(const PollReply& reply) const {
    const auto steered = std::ranges::find(reply.records, plan_.service, &PollRecord::owner);
    if (steered != reply.records.end()) return steered->ttl;
    return std::ranges::min(reply.records, {}, &PollRecord::ttl).ttl;
  }

  [[nodiscard]] std::optional<Error> silent_server() const {
    const auto silent = std::ranges::find(channels_, false, &Channel::has_answered);
    if (silent == channels_.end()) return std::nullopt;
    return failure("{} gave no answer for {}: {}", silent->server.to_string(), plan_.name,
                   silent->trouble);
  }

  void review() {
    log_.ended_at = steady_now();
    if (silent_server()) {
      if (log_.ended_at - started_ > kFirstAnswerPatience) loop_.stop();
    } else if (!log_.ready_at) {
      warm_up();
    } else if (!plan_.start_command || log_.failed_at) {
      follow();
    }
  }

  void warm_up() {
    const Time filled = started_ + warm_up_time() + log_.round;
    if (log_.ended_at >= filled) log_.ready_at = log_.ended_at;
    if (!log_.ready_at) {
      const bool hurried = plan_.limit < 2 * (cache_lifetime() + log_.round);
      progress_(
          fmt::format("filling caches for {}; hold the drill until then{}",
                      format_duration(std::chrono::ceil<std::chrono::seconds>(filled - started_)),
                      hurried ? " (--for leaves too little time to see them all move)" : ""));
    } else if (plan_.start_command) {
      progress_("ready: running the --start command");
      run_command(*plan_.start_command);
    } else {
      progress_("ready: start the drill now");
    }
  }

  void follow() {
    const std::optional<Drill> drill = analyse(log_, plan_.target);
    if (!drill) return;
    const size_t moves = drill->moves.size();
    progress_(fmt::format(
        "{} of {} have left {}{}", moves - drill->unmoved(), moves, drill->target,
        drill->doubtful
            ? ", perhaps by slow start or load; if that was the drill, press Ctrl-C once all have"
            : ""));
    // One address may hide many caches, so a fresh answer does not prove that all have expired.
    const bool all_expired = drill->ended - drill->detected >
                             to_seconds(std::max<Duration>(cache_lifetime(), drill->ttl + 1s));
    if (drill->unmoved() == 0 && all_expired && !drill->doubtful) loop_.stop();
  }

  // Its output goes to stderr, since stdout is the report's.
  void run_command(std::string command) {
    std::string shell = "sh";
    std::string flag = "-c";
    std::array arguments{shell.data(), flag.data(), command.data(), static_cast<char*>(nullptr)};
    uv_stdio_container_t to_stderr{UV_INHERIT_FD, {.fd = STDERR_FILENO}};
    std::array<uv_stdio_container_t, 3> stdio{{{UV_IGNORE}, to_stderr, to_stderr}};
    const uv_process_options_t options{
        .exit_cb =
            [](uv_process_t* process, int64_t status, int signal) {
              static_cast<Poller*>(process->data)->command_ended(status == 0 && signal == 0);
            },
        .file = "/bin/sh",
        .args = arguments.data(),
        .stdio_count = stdio.size(),
        .stdio = stdio.data()};
    command_.reset(new uv_process_t{.data = this});
    if (uv_spawn(loop_.get(), command_.get(), &options) != 0) command_ended(false);
  }

  void command_ended(bool succeeded) {
    log_.failed_at = steady_now();
    if (succeeded) return;
    error_ = failure("--start: the command failed");
    loop_.stop();
  }

  const PollPlan& plan_;
  Until until_;
  std::function<void(const std::string&)> progress_;
  Loop loop_;
  std::deque<Channel> channels_;
  Handle<uv_process_t> command_;
  DrillLog log_{.names = {plan_.name}};  // Its watches are by subnet, and within that by channel.
  Time started_ = steady_now();
  size_t turn_ = 0;
  std::optional<Error> error_;
};

}  // namespace

Result<std::vector<std::string>> follow_aliases(PollPlan plan) {
  plan.nameserver.reset();
  plan.subnets.resize(1);
  auto log = Poller(plan, Poller::Until::kAllAnswer).run();
  if (!log) return log.error();
  return std::move(log->names);
}

Result<DrillLog> watch_drill(const PollPlan& plan,
                             const std::function<void(const std::string&)>& progress) {
  return Poller(plan, Poller::Until::kDrillEnds, progress).run();
}

}  // namespace gslb::ttl
