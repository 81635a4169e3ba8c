#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

void print_reload(const Json& reload, Screen& screen) {
  screen.line(fmt::format("Reloaded: serving configuration {}.", text_at(reload, "generation")),
              Tone::kStrong);
  for (const std::string& warning : texts_at(reload, "warnings"))
    screen.line(warning, Tone::kWarning);
}

int run_reload(Session& session) {
  // Large zones and geo databases take their time.
  return session.report(session.call({.method = "POST", .path = "/v1/reload", .timeout = 5min}),
                        print_reload);
}

}  // namespace

Command reload_command() {
  return {{"reload", "Have the server load its configuration again, all or nothing"}, run_reload};
}

}  // namespace gslb::ctl
