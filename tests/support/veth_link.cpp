#include "tests/support/veth_link.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "tests/support/must.h"
#include "tests/support/network_namespace.h"
#include "tests/support/process.h"

namespace gslb::test {
namespace {

FileDescriptor current_network() {
  return FileDescriptor(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
}

void enter(const FileDescriptor& network) {
  must(setns(network.get(), CLONE_NEWNET) == 0, "cannot change network");
}

// Each end knows the other's hardware address, so no packet waits for ARP or neighbour discovery.
// There is no link-local address, whose late arrival a browser would take for a change of network.
void bring_up(std::string_view device, int host) {
  must_run({"ip", "-batch", "-"},
           {.input = fmt::format("link set {0} addrgenmode none\n"
                                 "link set {0} address 02:00:00:00:00:0{1} up\n"
                                 "address add 198.51.100.{1}/24 dev {0}\n"
                                 "address add 2001:db8::{1}/64 dev {0} nodad\n"
                                 "neighbour add 198.51.100.{2} lladdr 02:00:00:00:00:0{2} dev {0}\n"
                                 "neighbour add 2001:db8::{2} lladdr 02:00:00:00:00:0{2} dev {0}\n",
                                 device, host, 3 - host)});
}

// A link that has just come up drops packets until the kernel has noticed.
void await_link(const std::string& device) {
  const auto is_up = [&device] {
    return must_run({"ip", "link", "show", device}).find("state UP") != std::string::npos;
  };
  must(wait_until(is_up), "the link stayed down");
}

}  // namespace

VethLink::VethLink(int queues) : near_(current_network()) {
  must(enter_private_network());
  far_ = current_network();
  enter(near_);
  must_run({"ip", "-batch", "-"},
           {.input = fmt::format("link add near numrxqueues {0} numtxqueues {0} type veth peer "
                                 "name far numrxqueues {0} numtxqueues {0} netns /proc/{1}/fd/{2}",
                                 queues, getpid(), far_.get())});
  bring_up("near", 1);
  on_far_side([] {
    bring_up("far", 2);
    await_link("far");
  });
  await_link("near");
}

void VethLink::on_far_side(const std::function<void()>& work) const {
  enter(far_);
  try {
    work();
  } catch (...) {
    enter(near_);
    throw;
  }
  enter(near_);
}

}  // namespace gslb::test
