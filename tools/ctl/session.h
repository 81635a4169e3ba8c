#pragma once

#include <functional>
#include <set>
#include <string>

#include "base/flags.h"
#include "base/program.h"
#include "server/insight/server_state.h"
#include "server/sources/config/configuration.h"
#include "tools/ctl/api_client.h"
#include "tools/ctl/screen.h"
#include "tools/ctl/wording.h"

namespace gslb::ctl {

inline constexpr std::string_view kDefaultConfigPath = "/etc/gslbd/gslbd.yaml";

// One run of one command: its flags, its ways to the server and the configuration, and its output.
class Session {
 public:
  explicit Session(Flags typed);

  // Empty if it was not given.
  [[nodiscard]] std::string flag(const std::string& name) const;
  [[nodiscard]] std::string config_path() const;

  [[nodiscard]] Result<ServerAccess> find_server() const;
  [[nodiscard]] Reply call(ApiCall call) const;
  // For questions that a configuration can answer too. With --offline, or if the server that it
  // names does not reply, `from_config` is given what it would serve with everything healthy.
  [[nodiscard]] Reply call_or_work_out(
      ApiCall question,
      const std::function<Result<Json>(const insight::ServerState&)>& from_config) const;

  // These print, and return the exit status. The text of a report is drawn from its JSON.
  using Printer = std::function<void(const Json&, Screen&)>;
  [[nodiscard]] int report(const Json& data, const Printer& print, int status = kExitOk) const;
  [[nodiscard]] int report(const Reply& reply, const Printer& print) const;
  [[nodiscard]] int fail(const Error& error) const;
  [[nodiscard]] int bad_usage() const;  // Of `flags.error()`.

  Flags flags;

 private:
  [[nodiscard]] int complain(const Json& problem, int status) const;

  std::optional<std::string> server_url_;
  std::optional<Duration> retry_for_;
};

// With a line for each mistake.
Error errors_of(const Diagnostics& diagnostics);

// Without the probes' secrets, which an operator may be unable to read.
Result<config::Settings> load_settings(const std::string& path);
// `unseen`, unless null, is given a phrase for each thing that only a running server would have.
Result<insight::ServerState> load_at_rest(const std::string& path,
                                          std::set<std::string>* unseen = nullptr);

}  // namespace gslb::ctl
