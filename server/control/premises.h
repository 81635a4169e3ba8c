#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/config/settings.h"
#include "server/net/sockets.h"
#include "server/state/state_folder.h"

namespace gslb {

// What a daemon takes at its start and holds to its end: only one process can have them.
struct Premises {
  static Result<Premises> take(const Settings& settings);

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
