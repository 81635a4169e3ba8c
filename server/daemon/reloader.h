#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/diagnostics.h"
#include "base/loop.h"
#include "server/admin/reload_report.h"
#include "server/sources/config/configuration.h"

namespace gslb::daemon {

// Holds the configuration being served, and replaces it all or nothing. Files are read on the
// thread pool, one load at a time.
class Reloader : Pinned {
 public:
  enum class Scope : uint8_t { kGeoDatabases, kEverything };

  // Readies a sound configuration, on the thread pool.
  using Prepare = std::function<void(const config::Configuration& next, Scope scope)>;
  // Puts a new configuration to work, and may add warnings.
  using Apply = std::function<void(const config::Configuration& next, Diagnostics& diagnostics)>;
  using Done = std::function<void(const admin::ReloadReport&)>;

  Reloader(Loop& loop, config::Configuration first, Prepare prepare, Apply apply);
  // Waits for a load in progress, and discards it.
  ~Reloader();

  // Requests that come during a load share the next one, which sees the files as they then are.
  void reload(Scope scope, Done done);

  [[nodiscard]] const config::Configuration& current() const { return *current_; }
  [[nodiscard]] const admin::ReloadRecord& record() const { return record_; }

 private:
  struct Load;

  void start_next();
  void read(Load& load) const;
  void finish(Load& load);
  void log_outcome(const Load& load) const;

  Loop& loop_;
  Prepare prepare_;
  Apply apply_;
  std::shared_ptr<const config::Configuration> current_;
  admin::ReloadRecord record_;
  std::optional<admin::ReloadReport> rejection_;  // If the latest reload of everything was one.
  std::vector<Done> waiting_;
  Scope waiting_scope_ = Scope::kGeoDatabases;  // The widest that is asked for.
  bool loading_ = false;
  bool closing_ = false;
};

void log_diagnostics(const Diagnostics& diagnostics);

}  // namespace gslb::daemon
