#pragma once

#include <sys/types.h>

#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"

// What a service says to systemd, and gets from it. Without systemd none of it does anything.
namespace gslb::daemon {

// The sockets of a socket unit. Fails unless each is a UDP socket or a TCP listener.
Result<std::vector<FileDescriptor>> sockets_from_systemd();

bool is_run_by_systemd();

// `status` is shown by `systemctl status`.
void notify_ready(std::string_view status);
void notify_reloading();
void notify_stopping();
// From now on the service is that process.
void notify_main_process(pid_t process);

}  // namespace gslb::daemon
