#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/admin/routes.h"
#include "server/admin/server_view.h"
#include "server/insight/server_state.h"
#include "server/net/client_sample.h"
#include "server/steering/engine.h"
#include "server/store/records.h"

namespace gslb::admin {

// What the API asks of the daemon, always on the control loop.
class Backend {
 public:
  using OnHistory = std::function<void(Result<std::vector<store::HistoryEntry>>)>;
  using OnReload = std::function<void(const ReloadReport&)>;

  virtual ~Backend() = default;

  [[nodiscard]] virtual const steering::Engine& engine() const = 0;
  [[nodiscard]] virtual ServerView view() const = 0;
  [[nodiscard]] virtual insight::ServerState state() const = 0;
  // Null while queries are not being answered.
  [[nodiscard]] virtual std::shared_ptr<const net::ClientSample> clients() const = 0;

  virtual void history(store::HistoryQuery query, OnHistory done) = 0;
  // For a region whose reports are pushed. An error says what is wrong with the body.
  virtual Status push_load(const model::Region& region, std::string_view body) = 0;
  enum class Pushed : uint8_t { kTaken, kUnknown, kBeingReplaced };
  virtual Pushed push_check(const std::string& name, probes::PushedReport report) = 0;
  virtual void reload(const std::string& actor, bool force, OnReload done) = 0;
  // The routes of services, pools, records and revisions.
  virtual void serve_objects(const RouteMatch& match, const Request& request, Respond respond) = 0;
  virtual void serve_latency(Operation operation, Request request, Respond respond) = 0;
};

}  // namespace gslb::admin
