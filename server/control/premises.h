#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/config/settings.h"
#include "server/net/sockets.h"
#include "server/state/state_folder.h"

namespace gslb {

// Copies of a running daemon's descriptors.
struct Inheritance {
  FileDescriptor folder_lock;
  std::vector<FileDescriptor> sockets;
};

// What a daemon takes at its start and holds to its end. Only its successor can share them.
struct Premises {
  // Uses any sockets that systemd has passed, all of which `settings` must name.
  static Result<Premises> take(const Settings& settings);
  // Closes the sockets that `settings` no longer name, and opens those that are new.
  static Result<Premises> inherit(const Settings& settings, Inheritance inheritance);

  // The keys whose values in `settings` differ from those that these were taken with.
  [[nodiscard]] std::vector<std::string> restart_required(const Settings& settings) const;

  StateFolder folder;
  Sockets sockets;
  FileDescriptor admin_listener;  // Closed without `admin`.

  NetSettings net;
  std::string state_dir;
  std::optional<SocketAddress> admin_address;
  std::optional<FleetSettings> fleet;
};

}  // namespace gslb
