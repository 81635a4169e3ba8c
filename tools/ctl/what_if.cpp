#include "server/insight/what_if.h"

#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

void print_what_if(const Json& forecast, Screen& screen) {
  const std::string headroom = text_at(forecast, "headroom");
  screen.line(fmt::format("Without {}", join(texts_at(forecast, "lost"), " and ")), Tone::kStrong);
  screen.line(sentence(text_at(forecast, "summary")), headroom == "enough"  ? Tone::kGood
                                                      : headroom == "short" ? Tone::kBad
                                                                            : Tone::kWarning);
  screen.gap();
  Table table{
      {"REGION", ">TAKES", ">UTILIZATION NOW", ">AT FIRST", ">AFTER SHEDDING", ">TARGET", ""}};
  for (const Json& region : forecast.at("regions")) {
    table.rows.push_back({text_at(region, "region"),
                          percent_at(region, "share"),
                          utilization_cell(region, "utilization"),
                          utilization_cell(region, "utilization_at_first"),
                          utilization_cell(region, "utilization_settled"),
                          percent_at(region, "target"),
                          {region.at("serving") == true ? "" : "not serving", Tone::kWarning}});
  }
  screen.table(table);
  screen.gap();
  screen.line("The shares are estimates, which take clients to be spread like address space.",
              Tone::kFaint);
  if (forecast.contains("note")) screen.line(sentence(text_at(forecast, "note")), Tone::kWarning);
}

int run_what_if(Session& session) {
  std::vector<std::string> regions;
  const auto as_typed = [](std::string_view text) { return Result(std::string(text)); };
  for (const std::string& list : session.flags.parse_each("--lose", as_typed)) {
    for (const std::string_view region : split(list, ',')) regions.emplace_back(trim(region));
  }
  const ApiCall call{.path = "/v1/whatif", .query = {{"lose", join(regions, ",")}}};
  const auto from_config = [&](const insight::ServerState& state) {
    return insight::what_if_lost(state, regions);
  };
  return session.report(session.call_or_work_out(call, from_config), print_what_if);
}

}  // namespace

Command what_if_command() {
  return {{"whatif",
           "Where a region's traffic would go, and how full the others would be",
           {{"--lose", "REGION", "The region to lose; may be repeated", Count::kAtLeastOne},
            {"--offline", "", "Work from the configuration, even if a server is running"}}},
          run_what_if};
}

}  // namespace gslb::ctl
