#include "tools/ctl/session.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/text.h"
#include "base/token_file.h"
#include "tools/ctl/server_access.h"

namespace gslb::ctl {
namespace {

constexpr Duration kRetryWritesFor = 10s;

Reply local_failure(const Error& error) { return {0, {{"error", error.message}}}; }

// A reader that has seen enough, such as head, is no failure.
bool write_out(std::FILE* stream, const std::string& text) {
  return (std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
          std::fflush(stream) == 0) ||
         errno == EPIPE;
}

std::string pretty(const Json& data) {
  return data.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

Session::Session(Flags typed)
    : flags(std::move(typed)),
      server_url_(flags.parse("--server", parse_server_url)),
      retry_for_(flags.duration("--retry-for", 0s, 1h)) {}

std::string Session::flag(const std::string& name) const { return flags.text(name).value_or(""); }

std::string Session::config_path() const {
  return flags.text("--config").value_or(std::string(kDefaultConfigPath));
}

Result<ServerAccess> Session::find_server() const {
  Result<ServerAccess> server =
      server_url_ ? ServerAccess{*server_url_} : access_from_config(config_path());
  if (!server) return server;
  if (flags.has("--token-file")) {
    server->token = read_token(flag("--token-file"));
    if (!server->token) return server->token.error();
  } else if (server_url_ && flags.has("--config")) {
    if (const auto configured = access_from_config(config_path()))
      server->token = configured->token;
  }
  if (flags.has("--ca-file")) server->ca_file = flag("--ca-file");
  return server;
}

Reply Session::call(ApiCall call) const {
  const auto server = find_server();
  if (!server) return local_failure(server.error());
  call.retry_for = retry_for_.value_or(call.method == "GET" ? call.retry_for : kRetryWritesFor);
  return call_api(*server, call);
}

Reply Session::call_or_work_out(
    ApiCall question,
    const std::function<Result<Json>(const insight::ServerState&)>& from_config) const {
  std::string why = "--offline was given";
  if (!flags.has("--offline")) {
    if (!server_url_) question.retry_for = 300ms;
    Reply reply = call(std::move(question));
    if (reply.status != 0 || server_url_) return reply;
    why = text_at(reply.body, "error");
  }
  std::set<std::string> unseen;
  const auto state = load_at_rest(config_path(), &unseen);
  auto answer = state ? from_config(*state) : state.error();
  if (!answer) return local_failure(answer.error());
  (*answer)["note"] = fmt::format(
      "no server was consulted ({}), so this is worked out offline from the configuration, with "
      "every endpoint healthy and neither drains nor load{}{}",
      why, unseen.empty() ? "" : ", and without ", fmt::join(unseen, " or "));
  return {200, *std::move(answer)};
}

int Session::report(const Json& data, const Printer& print, int status) const {
  Screen screen(wants_colour(STDOUT_FILENO));
  const bool as_json = flags.has("--json");
  if (!as_json) print(data, screen);
  if (write_out(stdout, as_json ? pretty(data) : screen.text())) return status;
  return fail(system_failure("cannot write the report"));
}

int Session::report(const Reply& reply, const Printer& print) const {
  return reply.ok() ? report(reply.body, print) : complain(reply.body, kExitFailed);
}

int Session::fail(const Error& error) const {
  return complain({{"error", error.message}}, kExitFailed);
}

int Session::bad_usage() const { return complain({{"error", flags.error()->message}}, kExitUsage); }

int Session::complain(const Json& problem, int status) const {
  Screen screen(wants_colour(STDERR_FILENO));
  const std::string error = text_at(problem, "error");
  for (const std::string_view line : split(error, '\n')) {
    screen.line(fmt::format("gslbctl: {}", line), Tone::kBad);
  }
  for (const char* list : {"errors", "objections", "warnings"}) {
    for (const std::string& detail : texts_at(problem, list)) {
      if (error.find(detail) == std::string::npos) screen.line("  " + detail);
    }
  }
  if (!texts_at(problem, "objections").empty()) {
    screen.line("Nothing has changed. To go ahead all the same, add --force.");
  }
  write_out(stderr, screen.text());
  if (flags.has("--json")) write_out(stdout, pretty(problem));
  return status;
}

Error errors_of(const Diagnostics& diagnostics) {
  return {std::string(trim(diagnostics.to_string()))};
}

Result<config::Settings> load_settings(const std::string& path) {
  Diagnostics diagnostics;
  auto settings = config::read_settings(path, diagnostics, config::Credentials::kSkip);
  if (!settings) return errors_of(diagnostics);
  return *std::move(settings);
}

Result<insight::ServerState> load_at_rest(const std::string& path, std::set<std::string>* unseen) {
  auto settings = load_settings(path);
  if (!settings) return settings.error();
  Diagnostics diagnostics;
  const auto configuration = config::compile_catalog(*std::move(settings), diagnostics);
  if (!configuration) return errors_of(diagnostics);
  if (unseen != nullptr) {
    const config::Settings& loaded = configuration->settings;
    const geo::Atlas& atlas = *configuration->catalog->atlas;
    if (loaded.kubernetes) unseen->insert("the services that Kubernetes supplies");
    if (loaded.latency && atlas.spec().by_latency && !atlas.latency_map()) {
      unseen->insert("the server's latency map");
    }
  }
  return insight::ServerState::at_rest(configuration->catalog, wall_now());
}

}  // namespace gslb::ctl
