#include "tests/latency_end_to_end/slow_link.h"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <map>

#include "tests/support/must.h"
#include "tests/support/process.h"

namespace gslb::test::latency_end_to_end_tests {
namespace {

constexpr const char* kTunDevice = "/dev/net/tun";
constexpr size_t kLastByteOfDestination = 19;  // In an IPv4 header.

// `commands` are for `ip`, once the device "slow" is up.
FileDescriptor make_tun(const std::string& commands) {
  FileDescriptor tun(open(kTunDevice, O_RDWR | O_CLOEXEC | O_NONBLOCK));
  ifreq request{.ifr_ifrn = {"slow"}};
  request.ifr_flags = IFF_TUN | IFF_NO_PI;
  must(tun && ioctl(tun.get(), TUNSETIFF, &request) == 0, "cannot make a tun device");
  must_run({"ip", "-batch", "-"}, {.input = "link set slow up\n" + commands});
  return tun;
}

// Empty if there is none.
std::string read_packet(const FileDescriptor& tun) {
  std::string packet(2048, '\0');
  packet.resize(std::max<ssize_t>(read(tun.get(), packet.data(), packet.size()), 0));
  return packet;
}

}  // namespace

bool have_tun() { return access(kTunDevice, R_OK | W_OK) == 0; }

SlowLink::SlowLink(const std::string& client, RoundTrips round_trips)
    : near_(make_tun(fmt::format(
          "address add {0} dev slow\nroute add 203.0.113.0/30 dev slow src {0}\n", client))) {
  on_far_side([&] {
    std::string commands = fmt::format("route add {} dev slow\n", client);
    for (int host = 1; host <= 3; ++host) {
      commands += fmt::format("address add 203.0.113.{} dev slow\n", host);
    }
    far_ = make_tun(commands);
  });
  set_round_trips(round_trips);
  thread_ = std::thread([this] { relay(); });
}

SlowLink::~SlowLink() {
  is_stopping_ = true;
  thread_.join();
}

void SlowLink::set_round_trips(RoundTrips round_trips) {
  std::ranges::copy(round_trips, round_trips_.begin());
}

// The way out takes the whole round trip.
void SlowLink::relay() {
  std::multimap<Time, std::string> held;
  while (!is_stopping_) {
    const Duration wait = held.empty() ? 50ms : held.begin()->first - steady_now();
    std::array<pollfd, 2> ends{{{near_.get(), POLLIN}, {far_.get(), POLLIN}}};
    poll(ends.data(), ends.size(), static_cast<int>(std::max<Duration>(wait, 0s) / 1ms + 1));

    if (std::string out = read_packet(near_); !out.empty() && out[0] >> 4 == 4) {
      const size_t host = static_cast<uint8_t>(out[kLastByteOfDestination]);
      held.emplace(steady_now() + round_trips_.at(host - 1).load(), std::move(out));
    }
    if (const std::string back = read_packet(far_); !back.empty()) {
      std::ignore = write_all(near_, back);
    }
    for (; !held.empty() && held.begin()->first <= steady_now(); held.erase(held.begin())) {
      std::ignore = write_all(far_, held.begin()->second);
    }
  }
}

}  // namespace gslb::test::latency_end_to_end_tests
