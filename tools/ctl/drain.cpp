#include <algorithm>

#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

std::vector<OptionSpec> with_scope_options(std::vector<OptionSpec> options) {
  options.insert(options.begin(),
                 {{"REGION", "REGION", "As named in the configuration", Count::kRequired},
                  {"--service", "NAME", "Only this service"},
                  {"--endpoint", "NAME", "Only this endpoint of the service"}});
  options.push_back({"--local", "", "In a fleet: on this nameserver alone, without etcd"});
  options.push_back({"--key", "TEXT", "Commands with one key take effect once, at any node"});
  return options;
}

// The region, and the service and endpoint if they were given.
Json read_scope(Session& session) {
  if (session.flags.has("--endpoint") && !session.flags.has("--service")) {
    session.flags.refuse("--endpoint", "it needs --service");
  }
  Json scope;
  for (const auto& [flag, key] : {std::pair{"REGION", "region"}, std::pair{"--service", "service"},
                                  std::pair{"--endpoint", "endpoint"}}) {
    if (!session.flags.has(flag)) continue;
    // An unset variable in a script must not widen a drain to the whole region.
    if (trim(session.flag(flag)).empty()) session.flags.refuse(flag, "it is empty");
    scope[key] = trim(session.flag(flag));
  }
  return scope;
}

Result<std::string> parse_key(std::string_view text) {
  constexpr size_t kLongest = 255;
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || text.size() > kLongest || !std::ranges::all_of(text, is_visible)) {
    return failure("it must be 1 to {} ASCII characters without spaces", kLongest);
  }
  return std::string(text);
}

ApiCall call_on_drains(const char* method, Flags& flags) {
  return {.method = method, .path = "/v1/drains", .key = flags.parse("--key", parse_key)};
}

Result<double> parse_percent(std::string_view text) {
  const auto percent = parse_double(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  if (percent && *percent > 0 && *percent <= 100) return *percent;
  return failure("\"{}\" is not a number above 0 and at most 100", text);
}

std::string undrain_line(const Json& drain) {
  std::string line = "gslbctl undrain " + text_at(drain, "region");
  for (const char* key : {"service", "endpoint"}) {
    const std::string name = text_at(drain, key);
    if (name.empty()) continue;
    line += fmt::format(" --{0} {1}{2}{1}", key, name.starts_with('*') ? "'" : "", name);
  }
  return line + (drain.value("local", false) ? " --local" : "");
}

void print_drain(const Json& drain, Screen& screen) {
  const Time now = time_at(drain, "created_at");
  const double percent = drain.at("percent");
  const Duration ramp = from_seconds(drain.at("ramp_s"));
  const bool scheduled = time_at(drain, "starts_at") > now;
  screen.line(fmt::format("{} {}{}{}{}.", scheduled ? "Will drain" : "Draining",
                          percent < 100 ? fmt::format("{:g}% of ", percent) : "",
                          drain_scope(drain), ramp > 0s ? " over " + format_duration(ramp) : "",
                          scheduled ? ", from " + moment_at(drain, "starts_at", now) : ""),
              Tone::kStrong);
  if (drain.value("local", false)) {
    screen.line("It holds on this nameserver alone; any others go on as before.", Tone::kWarning);
  }
  const std::string ends = moment_at(drain, "ends_at", now);
  if (!ends.empty() && time_at(drain, "ends_at") < time_at(drain, "clients_gone_at")) {
    screen.line("Warning: it ends before all of its clients will have left.", Tone::kWarning);
  } else {
    screen.line(fmt::format("Clients that honour the TTL will have left by {}.",
                            moment_at(drain, "clients_gone_at", now)));
  }
  if (!ends.empty()) screen.line(fmt::format("It ends by itself at {}.", ends));
  for (const std::string& objection : texts_at(drain, "objections")) {
    screen.line(fmt::format("Forced, although {}.", objection), Tone::kBad);
  }
  for (const std::string& warning : texts_at(drain, "warnings")) {
    screen.line(fmt::format("Warning: {}.", warning), Tone::kWarning);
  }
  screen.line(
      fmt::format("Its id is {}. To lift it: {}", text_at(drain, "id"), undrain_line(drain)),
      Tone::kFaint);
}

int run_drain(Session& session) {
  Flags& flags = session.flags;
  Json order = read_scope(session);
  if (const auto percent = flags.parse("--percent", parse_percent)) order["percent"] = *percent;
  for (const std::string key : {"ramp", "in", "for"}) {
    if (flags.parse("--" + key, parse_duration)) order[key] = session.flag("--" + key);
  }
  if (flags.has("--reason")) order["reason"] = session.flag("--reason");
  if (flags.has("--force")) order["force"] = true;
  if (flags.has("--local")) order["local"] = true;
  ApiCall call = call_on_drains("POST", flags);
  call.body = std::move(order);
  if (flags.error()) return session.bad_usage();
  return session.report(session.call(call), print_drain);
}

void print_lifted(const Json& reply, Screen& screen) {
  for (const Json& drain : reply.at("lifted")) {
    screen.line(fmt::format("Lifted drain {} of {}.", text_at(drain, "id"), drain_scope(drain)),
                Tone::kStrong);
  }
  if (reply.at("remaining").empty()) {
    screen.line(
        "Its healthy endpoints take clients again: gradually, if the region has a load feed.");
    return;
  }
  screen.line("The region still has:", Tone::kWarning);
  screen.table(drain_table(reply.at("remaining"), wall_now()));
}

int run_undrain(Session& session) {
  ApiCall call = call_on_drains("DELETE", session.flags);
  if (session.flags.has("--local")) call.query.emplace_back("local", "true");
  const Json scope = read_scope(session);
  for (const auto& field : scope.items()) call.query.emplace_back(field.key(), field.value());
  if (session.flags.error()) return session.bad_usage();
  return session.report(session.call(call), print_lifted);
}

}  // namespace

Command drain_command() {
  return {{"drain", "Move traffic off a region, if that is safe",
           with_scope_options({
               {"--percent", "N", "The share of its clients to move (100)"},
               {"--ramp", "TIME", "Move them gradually, over this long"},
               {"--in", "TIME", "Start after this long; the TTL drops to min_ttl beforehand"},
               {"--for", "TIME", "End this long after the start"},
               {"--reason", "TEXT", "For the status and the history"},
               {"--force", "", "Even if it leaves nothing healthy, or too little headroom"},
           })},
          run_drain};
}

Command undrain_command() {
  return {{"undrain", "Lift the drains of a region, or of one service or endpoint in it",
           with_scope_options({})},
          run_undrain};
}

}  // namespace gslb::ctl
