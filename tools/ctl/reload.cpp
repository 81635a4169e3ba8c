#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

void print_reload(const Json& reload, Screen& screen) {
  screen.line(fmt::format("Reloaded: serving generation {}.", text_at(reload, "generation")),
              Tone::kStrong);
  for (const std::string& warning : texts_at(reload, "warnings"))
    screen.line(warning, Tone::kWarning);
  for (const std::string& held : texts_at(reload, "held_back")) screen.line(held, Tone::kBad);
}

int run_reload(Session& session) {
  // Large zones and geo databases take their time.
  ApiCall call{.method = "POST", .path = "/v1/reload", .timeout = 5min};
  if (session.flags.has("--force")) call.query.emplace_back("force", "true");
  return session.report(session.call(std::move(call)), print_reload);
}

}  // namespace

Command reload_command() {
  return {{"reload",
           "Have the server load its configuration again, all or nothing",
           {{"--force", "", "Even if a guard objects; the history records it"}}},
          run_reload};
}

}  // namespace gslb::ctl
