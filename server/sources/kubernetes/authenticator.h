#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "server/sources/kubernetes/access.h"
#include "server/sources/kubernetes/plugin_run.h"

namespace gslb::kubernetes {

// Has one cluster's credentials ready for each request. Its files are read every time, since any of
// them may be replaced; what a plugin gives is kept until it expires or is refused.
class Authenticator : Pinned {
 public:
  using ReadAccess = std::function<Result<Access>()>;
  using Done = std::function<void(const Result<Access>&)>;

  static constexpr Duration kPluginTimeout = 20s;

  Authenticator(Loop& loop, ReadAccess read, Duration plugin_timeout = kPluginTimeout)
      : loop_(loop), read_(std::move(read)), plugin_timeout_(plugin_timeout) {}

  // Calls back at once, unless a plugin has to run.
  void get(Done done);
  void note_refusal() { is_refused_ = true; }

 private:
  [[nodiscard]] bool can_reuse(const Plugin& plugin) const;
  [[nodiscard]] Result<Access> with_credential(Access access) const;
  void run_plugin(const Access& access);

  Loop& loop_;
  ReadAccess read_;
  Duration plugin_timeout_;
  std::vector<Done> waiting_;
  std::optional<PluginRun> run_;

  // Of the last run.
  Plugin plugin_;
  Result<Credential> credential_ = Error{};
  Time ended_at_;
  bool is_refused_ = false;
};

}  // namespace gslb::kubernetes
