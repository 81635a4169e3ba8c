#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

constexpr size_t kGainsListed = 15;

// A network's share is often well under one percent.
std::string fine_percent_at(const Json& object, const char* key) {
  return fmt::format("{:.1f}%", 100 * object.at(key).get<double>());
}

void print_coverage(const Json& coverage, Screen& screen) {
  Table table{{"", ">SAMPLED", ">MEASURED"}};
  for (const char* level : {"countries", "blocks", "subnets"}) {
    const Json& counts = coverage.at(level);
    table.rows.push_back({level, text_at(counts, "sampled"), text_at(counts, "measured")});
  }
  screen.table(table);
}

Table region_share_table(const Json& regions) {
  Table table{{"REGION", ">SUBNETS", ">BY DISTANCE", ">BY LATENCY"}};
  for (const Json& region : regions) {
    table.rows.push_back(
        {text_at(region, "name"),
         {text_at(region, "subnets"), region.at("subnets") == 0 ? Tone::kWarning : Tone::kPlain},
         fine_percent_at(region, "share_by_distance"),
         fine_percent_at(region, "share_by_latency")});
  }
  return table;
}

void print_gains(const Json& gains, bool list_all, Screen& screen) {
  Table table{{"NETWORK", "COUNTRY", "FROM", "TO", ">SUBNETS", ">TRAFFIC", ">GAIN"}};
  for (const Json& gain : gains) {
    if (!list_all && table.rows.size() == kGainsListed) break;
    const bool is_located = !gain.at("from").is_null();
    table.rows.push_back(
        {text_at(gain, "network"), gain.at("country").is_null() ? "-" : text_at(gain, "country"),
         is_located ? text_at(gain, "from") : "-", text_at(gain, "to"), text_at(gain, "subnets"),
         fine_percent_at(gain, "share"),
         is_located ? fmt::format("{:.0f} ms", gain.at("gain_ms").get<double>()) : "-"});
  }
  screen.gap();
  screen.table(table);
  if (table.rows.size() == gains.size()) return;
  screen.line(fmt::format("Listed with --all: {} more.", gains.size() - table.rows.size()),
              Tone::kFaint);
}

void print_latency_report(const Json& report, bool list_all, Screen& screen) {
  const Json& coverage = report.at("coverage");
  if (coverage.at("subnets").at("sampled") == 0) return screen.line("No samples have arrived.");
  const bool in_use = report.at("in_use") == true;
  screen.line(fmt::format("Latency {} {} of the sampled traffic, and {} {:.1f} ms over all of it.",
                          in_use ? "moves" : "would move", fine_percent_at(report, "moved_share"),
                          in_use ? "gains" : "gain", report.at("mean_gain_ms").get<double>()),
              Tone::kStrong);
  if (!in_use) screen.line("No service has policy: latency, so no answer has changed.");
  screen.line(fmt::format("As of {}, {} of that traffic is measured.",
                          moment_at(report, "built_at", wall_now()),
                          fine_percent_at(coverage, "share")));
  if (report.at("held") != 0) {
    screen.line(fmt::format("Not counted, until more builds agree: {}.",
                            counted(report.at("held"), "move")));
  }
  if (report.at("waiting_share") > 0) {
    screen.line(fmt::format("Counted, but waiting for its turn to move: {} of the traffic.",
                            fine_percent_at(report, "waiting_share")));
  }
  screen.gap();
  print_coverage(coverage, screen);
  screen.gap();
  screen.table(region_share_table(report.at("regions")));
  print_gains(report.at("countries"), list_all, screen);
  print_gains(report.at("networks"), list_all, screen);
}

int run_latency_report(Session& session) {
  const bool list_all = session.flags.has("--all");
  return session.report(session.call({.path = "/v1/latency/report"}),
                        [list_all](const Json& report, Screen& screen) {
                          print_latency_report(report, list_all, screen);
                        });
}

}  // namespace

Command latency_report_command() {
  return {{"latency report",
           "How much is measured, and who gains by policy: latency",
           {{"--all", "", "List every country, and up to 100 networks"}}},
          run_latency_report};
}

}  // namespace gslb::ctl
