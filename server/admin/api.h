#pragma once

#include <array>
#include <atomic>

#include "server/admin/access.h"
#include "server/admin/backend.h"
#include "server/admin/drain_handler.h"
#include "server/admin/http_server.h"
#include "server/admin/read_handler.h"
#include "server/admin/routes.h"

namespace gslb::admin {

// Decides who may ask what and how much at once, and takes each request to the control loop.
class Api : Pinned {
 public:
  Api(Loop& loop, Backend& backend, DrainHandler& drain_handler, bool on_loopback);

  // For an HttpServer, which must not outlive this.
  HttpServer::Callbacks callbacks();

  Keyring& keyring() { return keyring_; }
  void set_ready(bool ready) { ready_ = ready; }

 private:
  // On a server's thread.
  [[nodiscard]] std::variant<Caller, Reply> authorize(const Request& request,
                                                      const Route& route) const;
  Screening screen(const Request& request);
  void admit(Request request, Respond respond);
  [[nodiscard]] Reply answer_at_once(Operation operation, const Request& request) const;

  // On the control loop.
  void dispatch(const RouteMatch& match, Request request, Respond respond);
  void add_order(steering::OrderKind kind, const Request& request, Respond respond);
  template <typename Order>
  void change_drains(Result<Order> order, std::string_view content, const Request& request,
                     Respond respond);
  void write_once(const Request& request, const Respond& respond,
                  const std::function<void(const Writer&, const Respond&)>& write);
  Reply push_load(const std::string& region, const Request& request);
  Reply push_check(const std::string& name, const Request& request);
  void reload(const Request& request, const Writer& writer, const Respond& respond);

  Backend& backend_;
  DrainHandler& drain_handler_;
  RecentReceipts receipts_;

  Keyring keyring_;
  std::atomic<bool> ready_ = false;
  std::array<std::atomic<int>, kLaneRoom.size()> in_progress_{};  // By Lane.
  std::atomic<uint64_t> refused_unauthorized_ = 0;
  std::atomic<uint64_t> refused_busy_ = 0;
  Inbox inbox_;
  ReadHandler read_handler_;  // Last, since its threads finish requests.
};

}  // namespace gslb::admin
