#include "tools/ctl/command.h"
#include "tools/ctl/orders.h"

namespace gslb::ctl {
namespace {

void print_force_up(const Session& session, const Json& order, Screen& screen) {
  screen.line(fmt::format("Forcing {} up until {}, whatever its probes say.", drain_scope(order),
                          moment_at(order, "ends_at", time_at(order, "created_at"))),
              Tone::kStrong);
  print_order_notes(session, order, "unforce", screen);
}

int run_force_up(Session& session) {
  Json order = read_scope(session);
  if (session.flags.parse("--for", parse_duration)) order["for"] = session.flag("--for");
  return give_order(session, "/v1/force-ups", std::move(order),
                    std::bind_front(print_force_up, std::cref(session)));
}

void print_unforced(const Json& reply, Screen& screen) {
  for (const Json& order : reply.at("lifted")) {
    screen.line(fmt::format("Lifted force-up {} of {}.", text_at(order, "id"), drain_scope(order)),
                Tone::kStrong);
  }
  if (reply.at("remaining").empty()) return screen.line("The probes decide again.");
  screen.line("The region still has:", Tone::kWarning);
  screen.table(force_up_table(reply.at("remaining"), wall_now()));
}

int run_unforce(Session& session) { return lift_orders(session, "/v1/force-ups", print_unforced); }

}  // namespace

Command force_up_command() {
  return {{"force-up", "Treat endpoints as up for a while, when it is the probe that is wrong",
           with_scope_options({{"--for", "TIME", "End after this long", Count::kRequired},
                               {"--reason", "TEXT", "For the status and the history"}})},
          run_force_up};
}

Command unforce_command() {
  return {{"unforce", "Lift the force-ups of a region, or of one service or endpoint in it",
           lifting_options()},
          run_unforce};
}

}  // namespace gslb::ctl
