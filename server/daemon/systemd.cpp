#include "server/daemon/systemd.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <uv.h>

#include <cstdlib>
#include <cstring>

#include "base/text.h"
#include "server/net/sockets.h"

namespace gslb::daemon {
namespace {

void tell_systemd(const std::string& lines) { sd_notify(0, lines.c_str()); }

}  // namespace

Result<std::vector<FileDescriptor>> sockets_from_systemd() {
  const int count = sd_listen_fds(0);
  if (count < 0) return failure("cannot take the sockets in LISTEN_FDS: {}", std::strerror(-count));
  std::vector<FileDescriptor> sockets;
  for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + count; ++fd) {
    if (sd_is_socket_inet(fd, AF_UNSPEC, SOCK_DGRAM, -1, 0) <= 0 &&
        sd_is_socket_inet(fd, AF_UNSPEC, SOCK_STREAM, 1, 0) <= 0) {
      return failure(
          "descriptor {} from systemd is neither a UDP socket nor a TCP listener; the socket unit "
          "may have only ListenDatagram and ListenStream, with IP addresses, and Accept=no",
          fd);
    }
    // IPv4 clients would appear to come from IPv6 addresses.
    if (net::socket_option(fd, IPPROTO_IPV6, IPV6_V6ONLY) == 0) {
      return failure("systemd's socket for {} takes IPv4 too; set BindIPv6Only=ipv6-only",
                     net::local_address(fd).to_string());
    }
    sockets.emplace_back(fd);
  }
  return sockets;
}

bool is_run_by_systemd() { return std::getenv("NOTIFY_SOCKET") != nullptr; }

void notify_ready(std::string_view status) {
  tell_systemd("READY=1\nSTATUS=" + escape_controls(status));
}

// Type=notify-reload wants the time, to tell this reload from an earlier one.
void notify_reloading() {
  tell_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", uv_hrtime() / 1000));
}

void notify_stopping() { tell_systemd("STOPPING=1"); }

void notify_main_process(pid_t process) { tell_systemd(fmt::format("MAINPID={}", process)); }

}  // namespace gslb::daemon
