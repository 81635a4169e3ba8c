#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/orders.h"

namespace gslb::ctl {
namespace {

Result<double> parse_percent(std::string_view text) {
  const auto percent = parse_double(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  if (percent && *percent > 0 && *percent <= 100) return *percent;
  return failure("\"{}\" is not a number above 0 and at most 100", text);
}

void print_drain(const Session& session, const Json& drain, Screen& screen) {
  const Time now = time_at(drain, "created_at");
  const double percent = drain.at("percent");
  const Duration ramp = from_seconds(drain.at("ramp_s"));
  const bool scheduled = time_at(drain, "starts_at") > now;
  screen.line(fmt::format("{} {}{}{}{}.", scheduled ? "Will drain" : "Draining",
                          percent < 100 ? fmt::format("{:g}% of ", percent) : "",
                          drain_scope(drain), ramp > 0s ? " over " + format_duration(ramp) : "",
                          scheduled ? ", from " + moment_at(drain, "starts_at", now) : ""),
              Tone::kStrong);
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
  print_order_notes(session, drain, "undrain", screen);
}

int run_drain(Session& session) {
  Flags& flags = session.flags;
  Json order = read_scope(session);
  if (const auto percent = flags.parse("--percent", parse_percent)) order["percent"] = *percent;
  for (const std::string key : {"ramp", "in", "for"}) {
    if (flags.parse("--" + key, parse_duration)) order[key] = session.flag("--" + key);
  }
  if (flags.has("--force")) order["force"] = true;
  return give_order(session, "/v1/drains", std::move(order),
                    std::bind_front(print_drain, std::cref(session)));
}

void print_lifted(const Json& reply, Screen& screen) {
  for (const Json& drain : reply.at("lifted")) {
    const bool was_booked = time_at(drain, "starts_at") > wall_now();
    screen.line(fmt::format("Lifted drain {} of {}{}.", text_at(drain, "id"), drain_scope(drain),
                            was_booked ? ", which was booked for " +
                                             moment_at(drain, "starts_at", wall_now())
                                       : ""),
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

int run_undrain(Session& session) { return lift_orders(session, "/v1/drains", print_lifted); }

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
           lifting_options()},
          run_undrain};
}

}  // namespace gslb::ctl
