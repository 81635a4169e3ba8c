#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "server/admin/access.h"
#include "server/admin/backend.h"
#include "server/admin/drain_desk.h"
#include "server/admin/http_server.h"
#include "server/admin/inquiries.h"
#include "server/admin/routes.h"

namespace gslb {

// Decides who may ask what and how much at once, and takes each request to the control loop.
class AdminApi : Pinned {
 public:
  AdminApi(Loop& loop, ApiBackend& backend, DrainDesk& desk, bool on_loopback);

  // For an HttpServer, which must not outlive this.
  HttpServer::Callbacks callbacks();

  void set_tokens(Tokens tokens);
  void set_ready(bool ready) { ready_ = ready; }

 private:
  // On a server's thread.
  Screening screen(const ApiRequest& request);
  void admit(ApiRequest request, Respond respond);
  [[nodiscard]] ApiReply answer_at_once(Operation operation, const ApiRequest& request) const;

  // On the control loop.
  void dispatch(const RouteMatch& match, const ApiRequest& request, Respond respond);
  template <typename Order>
  void change_drains(Result<Order> order, std::string_view content, const ApiRequest& request,
                     Respond respond);
  void write_once(const ApiRequest& request, const Respond& respond,
                  const std::function<void(const Writer&, const Respond&)>& write);
  ApiReply push_load(const std::string& region, const ApiRequest& request);
  void reload(const Writer& writer, const Respond& respond);

  ApiBackend& backend_;
  DrainDesk& desk_;
  const bool on_loopback_;
  RecentReceipts receipts_;

  std::mutex tokens_mutex_;
  Tokens tokens_;
  std::atomic<bool> ready_ = false;
  std::array<std::atomic<int>, kLaneRoom.size()> in_progress_{};  // By Lane.
  std::atomic<uint64_t> refused_unauthorized_ = 0;
  std::atomic<uint64_t> refused_busy_ = 0;
  Inbox inbox_;
  Inquiries inquiries_;  // Last, since its threads finish requests.
};

}  // namespace gslb
