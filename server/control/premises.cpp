#include "server/control/premises.h"

#include <algorithm>

#include "server/admin/http_server.h"

namespace gslb {
namespace {

std::optional<SocketAddress> admin_address_in(const Settings& settings) {
  return settings.admin ? std::optional(settings.admin->listen) : std::nullopt;
}

}  // namespace

Result<Premises> Premises::take(const Settings& settings) {
  // First, so that a second daemon is told what is really wrong, and takes no query from the first.
  Result<StateFolder> folder = StateFolder::lock(settings.state_dir);
  if (!folder) return folder.error();
  Result<Sockets> sockets = open_sockets(settings.net);
  if (!sockets) return sockets.error();
  Result<FileDescriptor> listener =
      settings.admin ? open_admin_listener(settings.admin->listen) : FileDescriptor();
  if (!listener) return listener.error();
  return Premises{*std::move(folder), *std::move(sockets), *std::move(listener),
                  settings.net,       settings.state_dir,  admin_address_in(settings),
                  settings.fleet};
}

std::vector<std::string> Premises::restart_required(const Settings& settings) const {
  std::vector<std::string> keys;
  if (!std::ranges::is_permutation(settings.net.listen, net.listen)) keys.emplace_back("listen");
  if (settings.net.workers != net.workers) keys.emplace_back("workers");
  if (settings.net.xdp != net.xdp) keys.emplace_back("xdp");
  if (settings.state_dir != state_dir) keys.emplace_back("state_dir");
  if (admin_address_in(settings) != admin_address) keys.emplace_back("admin.listen");
  if (settings.fleet != fleet) keys.emplace_back("fleet");
  return keys;
}

}  // namespace gslb
