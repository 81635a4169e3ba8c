#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/net/sockets.h"
#include "server/sources/config/settings.h"
#include "server/store/state_folder.h"

namespace gslb::daemon {

// Copies of a running daemon's descriptors.
struct Inheritance {
  FileDescriptor folder_lock;
  std::vector<FileDescriptor> sockets;
};

// What a daemon takes at its start and holds to its end. Only its successor can share them.
struct Resources {
  // Uses any sockets that systemd has passed, all of which `settings` must name.
  static Result<Resources> take(const config::Settings& settings);
  // Closes the sockets that `settings` no longer name, and opens those that are new.
  static Result<Resources> inherit(const config::Settings& settings, Inheritance inheritance);

  // The keys whose values in `settings` differ from those that these were taken with.
  [[nodiscard]] std::vector<std::string> restart_required(const config::Settings& settings) const;

  store::StateFolder folder;
  net::Sockets sockets;
  FileDescriptor admin_listener;  // Closed without `admin`.

  net::Settings net;
  std::string state_dir;
  std::optional<SocketAddress> admin_address;
  std::optional<fleet::Settings> fleet;
};

}  // namespace gslb::daemon
