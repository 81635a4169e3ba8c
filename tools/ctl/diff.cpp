#include "server/insight/diff.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

constexpr size_t kMostMovesListed = 15;

std::string describe_setting(const Json& change) {
  const std::string name = text_at(change, "setting");
  const std::string from = text_at(change, "from");
  const std::string to = text_at(change, "to");
  if (from.empty())
    return to.empty() ? name + " changes" : fmt::format("{} is added: {}", name, to);
  return to.empty() ? name + " is removed" : fmt::format("{}: {} -> {}", name, from, to);
}

void print_moves(const Json& service, bool list_all, Screen& screen) {
  Table table{{"  CLIENTS", ">SHARE", "FROM", "TO"}};
  const auto add = [&](const std::string& clients, const Json& move) {
    table.rows.push_back(
        {"  " + clients, percent_at(move, "share"), text_at(move, "from"), text_at(move, "to")});
  };
  for (const Json& move : service.at("networks")) add(text_at(move, "network"), move);
  for (const Json& move : service.at("countries")) {
    const std::string country = text_at(move, "country");
    add(fmt::format("{} {}", country.empty() ? "no country" : country, text_at(move, "family")),
        move);
  }
  if (table.rows.empty()) {
    screen.line("  no client moves to another region");
    return;
  }
  screen.line(
      fmt::format("  {} of located IPv4 space and {} of IPv6 would move",
                  percent_at(service.at("moved"), "ipv4"), percent_at(service.at("moved"), "ipv6")),
      Tone::kWarning);
  const size_t unlisted =
      list_all ? 0 : table.rows.size() - std::min(table.rows.size(), kMostMovesListed);
  table.rows.resize(table.rows.size() - unlisted);
  screen.table(table);
  if (unlisted > 0)
    screen.line(fmt::format("  and {} smaller, listed with --all", unlisted), Tone::kFaint);
}

void print_diff(const Json& diff, bool list_all, Screen& screen) {
  for (const Json& zone : diff.at("zones")) {
    screen.line(fmt::format("zone {}: {}; {} added, {} removed", text_at(zone, "zone"),
                            text_at(zone, "change"), counted(zone.at("records_added"), "record"),
                            text_at(zone, "records_removed")),
                zone.at("change") == "removed" ? Tone::kBad : Tone::kStrong);
  }
  for (const Json& service : diff.at("services")) {
    screen.gap();
    screen.line(
        fmt::format("service {}: {}", text_at(service, "service"), text_at(service, "change")),
        service.at("change") == "removed" ? Tone::kBad : Tone::kStrong);
    if (service.at("change") != "changed") continue;
    for (const Json& change : service.at("settings")) screen.line("  " + describe_setting(change));
    print_moves(service, list_all, screen);
  }
  if (screen.text().empty()) screen.line("No zone or service changes, and no client would move.");
}

// Those of both, so that space which only one of them locates is compared too.
Result<GeoDatabases> databases_of(const Situation& before, const Situation& after) {
  std::vector<std::string> paths = after.atlas().spec().databases;
  for (const std::string& path : before.atlas().spec().databases) {
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
  }
  return GeoDatabases::open(paths);
}

int run_diff(Session& session) {
  const std::string new_path = session.flag("NEW");
  const auto before = load_at_rest(session.config_path());
  if (!before) return session.fail(before.error());
  const auto after = load_at_rest(new_path);
  if (!after) return session.fail(after.error());
  const auto places = databases_of(*before, *after);
  const auto diff = places ? diff_situations(*before, *after, *places) : places.error();
  if (!diff) return session.fail(diff.error());
  return session.report(*diff, [&](const Json& data, Screen& screen) {
    print_diff(data, session.flags.has("--all"), screen);
    std::error_code missing;
    if (!std::filesystem::equivalent(new_path, session.config_path(), missing)) return;
    screen.line("That compared the file with itself, and not with what a server has loaded.",
                Tone::kWarning);
  });
}

}  // namespace

Command diff_command() {
  return {{"diff",
           "Which services, countries and share of address space a new configuration would move",
           {{"NEW", "FILE", "The configuration to compare with the present one", Count::kRequired},
            {"--all", "", "List every country that moves"}}},
          run_diff};
}

}  // namespace gslb::ctl
