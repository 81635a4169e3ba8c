#include "tools/bench/server.h"

#include <sched.h>

#include <ctime>
#include <filesystem>
#include <thread>

#include "server/net/sockets.h"
#include "server/net/udp.h"
#include "tests/support/dns_client.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::bench {
namespace {

constexpr Duration kStartLimit = 10min;

void pin_to(int core) {
  cpu_set_t only{};
  CPU_SET(core, &only);
  test::must(sched_setaffinity(0, sizeof only, &only) == 0, "cannot choose a core");
}

double seconds_of_thread(const std::string& folder) {
  return std::stod(test::must(read_file(folder + "/schedstat", 4096))) / 1e9;
}

// The echo's reply is the question itself, which is not authoritative.
bool answers(const SocketAddress& address) {
  test::DnsClient client(address.to_string());
  client.send({.name = service_name(0), .subnet = "11.0.0.0/24"});
  const std::optional<test::DnsReply> reply = client.receive(20ms);
  return reply && reply->rcode == "NOERROR" && reply->authoritative != reply->answer.empty();
}

}  // namespace

Cores::Cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    if (server_ < 0) server_ = core;
    generator_ = core;
  }
  pin_to(generator_);
}

void Cores::as_server(const std::function<void()>& start) const {
  pin_to(server_);
  start();
  pin_to(generator_);
}

Server::Server(std::string name, const Recipe& recipe, const Scenario& scenario,
               SocketAddress listen, const Cores& cores)
    : name_(std::move(name)),
      address_{listen.ip.is_unspecified() ? *IpAddress::parse("127.0.0.1") : listen.ip,
               listen.port},
      cores_(cores),
      command_(recipe(scenario, listen, folder_)),
      first_start_(restart()) {}

Duration Server::restart() {
  process_.reset();
  const test::ProcessOptions options{.environment = {test::peer_library_setting()}};
  const Time began = steady_now();
  cores_.as_server([&] { process_ = std::make_unique<test::Process>(command_, options); });
  while (!answers(address_)) {
    if (!process_->running() || steady_now() - began > kStartLimit) {
      throw std::runtime_error(fmt::format("{} gave no answer:\n{}", name_, process_->output()));
    }
    std::this_thread::sleep_for(2ms);
  }
  return steady_now() - began;
}

void Server::replace() {
  test::Command command = command_;
  command.emplace_back("--replace");
  std::unique_ptr<test::Process> successor;
  cores_.as_server([&] { successor = std::make_unique<test::Process>(command); });
  if (!successor->wait_for("the takeover is complete") || process_->wait() != 0) {
    throw std::runtime_error(fmt::format("{} was not replaced:\n{}", name_, successor->output()));
  }
  process_ = std::move(successor);
}

double Server::cpu_seconds() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process_->id(), &clock) != 0 || clock_gettime(clock, &used) != 0 ||
      !process_->running()) {
    throw std::runtime_error(fmt::format("{} has ended:\n{}", name_, process_->output()));
  }
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

double Server::main_thread_seconds() const {
  return seconds_of_thread(fmt::format("/proc/{}", process_->id()));
}

double Server::worker_seconds() const {
  double seconds = 0;
  for (const auto& thread :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process_->id()))) {
    const Result<std::string> name = read_file(thread.path() / "comm", 4096);
    if (name && name->starts_with("worker-")) seconds += seconds_of_thread(thread.path());
  }
  return seconds;
}

double Server::resident_megabytes() const {
  const std::string status =
      test::must(read_file(fmt::format("/proc/{}/status", process_->id()), 1 << 20));
  const std::string_view label = "VmRSS:";
  return std::stod(status.substr(status.find(label) + label.size())) / 1024;
}

size_t Server::open_descriptors() const {
  const std::filesystem::directory_iterator entries(fmt::format("/proc/{}/fd", process_->id()));
  return std::distance(begin(entries), end(entries));
}

void run_echo(const SocketAddress& address) {
  const net::Sockets sockets = test::must(net::open_sockets({.listen = {address}, .workers = 1}));
  const int socket = sockets.udp[0].get();
  net::prepare_udp_socket(socket);
  const auto batch = std::make_unique<net::DatagramBatch>();
  for (;;) {
    const int count =
        std::max(0, recvmmsg(socket, batch->queries.data(), batch->kSize, MSG_WAITFORONE, nullptr));
    for (int i = 0; i < count; ++i) {
      net::DatagramBatch::Slot& slot = batch->slots[i];
      slot.reply_vector = {slot.query.data(), batch->queries[i].msg_len};
      batch->replies[i] = batch->queries[i];
      batch->replies[i].msg_hdr.msg_iov = &slot.reply_vector;
    }
    sendmmsg(socket, batch->replies.data(), count, 0);
    batch->rearm(count);
  }
}

}  // namespace gslb::bench
