#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/admin/server_view.h"
#include "server/insight/situation.h"
#include "server/state/records.h"
#include "server/steering/engine.h"

namespace gslb {

// What the API asks of the daemon, always on the control loop.
class ApiBackend {
 public:
  using OnHistory = std::function<void(Result<std::vector<HistoryEntry>>)>;
  using OnReload = std::function<void(const ReloadReport&)>;

  virtual ~ApiBackend() = default;

  [[nodiscard]] virtual const Engine& engine() const = 0;
  [[nodiscard]] virtual ServerView view() const = 0;
  [[nodiscard]] virtual Situation situation() const = 0;

  virtual void history(HistoryQuery query, OnHistory done) = 0;
  // For a region whose reports are pushed. An error says what is wrong with the body.
  virtual Status push_load(const Region& region, std::string_view body) = 0;
  virtual void reload(const std::string& actor, OnReload done) = 0;
};

}  // namespace gslb
