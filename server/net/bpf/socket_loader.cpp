#include <linux/capability.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "server/net/bpf/loader.h"
#include "server/net/bpf/objects.h"
#include "server/net/flood_filter.h"
#include "server/net/sockets.h"

namespace gslb::net {
namespace {

// We ask before we try, because a sandbox that does not expect bpf() may kill whoever calls it.
bool may_load_programs() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  syscall(SYS_capget, &header, sets.data());
  const auto has = [&sets](int capability) {
    return (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
  };
  return has(CAP_SYS_ADMIN) || (has(CAP_BPF) && has(CAP_PERFMON));
}

uint64_t kernel_number_of(int socket) {
  uint64_t number = 0;
  socklen_t size = sizeof number;
  getsockopt(socket, SOL_SOCKET, SO_COOKIE, &number, &size);
  return number;
}

}  // namespace

Result<std::shared_ptr<FloodFilter>> load_socket_filter(Loop& control,
                                                        std::span<const int> sockets) {
  if (!may_load_programs()) return Error{"gslbd lacks CAP_BPF or CAP_PERFMON"};
  const auto loaded =
      bpf::LoadedProgram::load(bpf::socket_filter_object(), "gslbd_shed",
                               {{"gates", sockets.size()}, {"gate_numbers", sockets.size()}});
  if (!loaded) return loaded.error();
  for (uint32_t gate = 0; gate < sockets.size(); ++gate) {
    const Status inserted = loaded->insert("gate_numbers", kernel_number_of(sockets[gate]), gate);
    if (!inserted) return inserted.error();
  }
  FileDescriptor program = loaded->program();
  // A flood is no time to learn that it does not fit.
  const FileDescriptor trial(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!set_socket_option(trial.get(), SOL_SOCKET, SO_ATTACH_BPF, program.get())) {
    return system_failure("cannot attach the BPF program, which must fit net.core.optmem_max");
  }
  return FloodFilter::open(control, loaded->flood_maps(), sockets, std::move(program));
}

}  // namespace gslb::net
