#include "server/insight/diff.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "tools/ctl/writes.h"

namespace gslb::ctl {
namespace {

constexpr size_t kMostRowsListed = 15;

std::string describe_setting(const Json& change) {
  const std::string name = text_at(change, "setting");
  if (const auto weight = change.find("weight"); weight != change.end()) {
    return fmt::format("{}: weight {} -> {}", name, text_at(*weight, "from"),
                       text_at(*weight, "to"));
  }
  const std::string from = text_at(change, "from");
  const std::string to = text_at(change, "to");
  if (from.empty())
    return to.empty() ? name + " changes" : fmt::format("{} is added: {}", name, to);
  return to.empty() ? name + " is removed" : fmt::format("{}: {} -> {}", name, from, to);
}

// `rest` describes the rows that are left out, as in "and 3 smaller".
void print_first_rows(Table table, std::string_view rest, bool list_all, Screen& screen) {
  const size_t unlisted =
      list_all ? 0 : table.rows.size() - std::min(table.rows.size(), kMostRowsListed);
  table.rows.resize(table.rows.size() - unlisted);
  screen.table(table);
  if (unlisted > 0)
    screen.line(fmt::format("  and {} {}, listed with --all", unlisted, rest), Tone::kFaint);
}

std::string say_moved(const Json& moved) {
  return fmt::format("  {} of located IPv4 space and {} of IPv6 would move",
                     percent_at(moved, "ipv4"), percent_at(moved, "ipv6"));
}

Table moves_between_regions(const Json& service) {
  Table table{{"  CLIENTS", ">SHARE", "FROM", "TO"}};
  const auto add = [&](const std::string& clients, const Json& move) {
    table.rows.push_back(
        {"  " + clients, percent_at(move, "share"), text_at(move, "from"), text_at(move, "to")});
  };
  for (const Json& move : service.at("networks")) add(text_at(move, "network"), move);
  for (const Json& move : service.value("groups", Json::array())) {
    add(text_at(move, "group") + " " + text_at(move, "family"), move);
  }
  for (const Json& move : service.at("countries")) {
    const std::string country = text_at(move, "country");
    add(fmt::format("{} {}", country.empty() ? "no country" : country, text_at(move, "family")),
        move);
  }
  return table;
}

void print_moves_within_regions(std::vector<Json> moves, bool list_all, Screen& screen) {
  std::ranges::stable_sort(moves, std::greater(),
                           [](const Json& move) { return move.value("share", 0.0); });
  Table table{{"  CLIENTS", ">SHARE", "REGION", ">OF ITS CLIENTS", "FROM", "TO"}};
  std::map<std::string, double> totals;
  for (const Json& move : moves) {
    const std::string network = text_at(move, "network");
    const std::string family = text_at(move, "family");
    if (network.empty()) totals[family] += move.at("share").get<double>();
    table.rows.push_back({"  " + (network.empty() ? "all " + family : network),
                          percent_at(move, "share"), text_at(move, "region"),
                          percent_at(move, "share_of_region"), text_at(move, "from"),
                          text_at(move, "to")});
  }
  const Json moved{{"ipv4", totals["IPv4"]}, {"ipv6", totals["IPv6"]}};
  screen.line(say_moved(moved) + " to another endpoint of its region", Tone::kWarning);
  print_first_rows(std::move(table), "smaller", list_all, screen);
}

void print_moves(const Json& service, bool list_all, Screen& screen) {
  Table between = moves_between_regions(service);
  if (between.rows.empty()) {
    screen.line("  no client moves to another region");
  } else {
    screen.line(say_moved(service.at("moved")), Tone::kWarning);
    print_first_rows(std::move(between), "smaller", list_all, screen);
  }
  if (service.contains("within_regions")) {
    print_moves_within_regions(service.at("within_regions"), list_all, screen);
  }
}

using Services = std::vector<const Json*>;

std::vector<std::string> describe_settings(const Json& service) {
  std::vector<std::string> lines;
  for (const Json& change : service.at("settings")) lines.push_back(describe_setting(change));
  return lines;
}

std::vector<std::string> all_moves(const Json& service) {
  std::vector<std::string> parts;
  for (const char* field : {"moved", "countries", "networks", "groups", "within_regions"}) {
    parts.push_back(service.value(field, Json()).dump());
  }
  return parts;
}

// In the order of the first of each group.
std::vector<Services> alike_in(const Services& services,
                               std::vector<std::string> (*aspect)(const Json&)) {
  std::vector<Services> groups;
  std::map<std::vector<std::string>, size_t> positions;
  for (const Json* service : services) {
    const auto [position, is_new] = positions.try_emplace(aspect(*service), groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(service);
  }
  return groups;
}

void print_settings(const Services& alike, bool list_all, Screen& screen) {
  const Json& first = *alike.front();
  if (alike.size() == 1) {
    screen.line(fmt::format("service {}: changed", text_at(first, "service")), Tone::kStrong);
  } else {
    screen.line(fmt::format("{} services: changed alike", alike.size()), Tone::kStrong);
    Table names;
    for (const Json* service : alike) names.rows.push_back({"  " + text_at(*service, "service")});
    print_first_rows(std::move(names), "more", list_all, screen);
  }
  for (const std::string& setting : describe_settings(first)) screen.line("  " + setting);
}

void print_changed(const Services& changed, bool list_all, Screen& screen) {
  for (const Services& moved_alike : alike_in(changed, all_moves)) {
    screen.gap();
    const std::vector<Services> set_alike = alike_in(moved_alike, describe_settings);
    for (const Services& services : set_alike) print_settings(services, list_all, screen);
    if (!moved_alike.front()->contains("moved")) continue;
    if (set_alike.size() > 1) {
      screen.line(fmt::format("in each of these {} services:", moved_alike.size()), Tone::kStrong);
    }
    print_moves(*moved_alike.front(), list_all, screen);
  }
}

void print_pool(const Json& pool, bool list_all, Screen& screen) {
  screen.gap();
  screen.line(fmt::format("pool {}: changed for {}", text_at(pool, "pool"),
                          counted(pool.at("services").size(), "service")),
              Tone::kStrong);
  if (list_all) {
    for (const std::string& service : texts_at(pool, "services")) screen.line("  " + service);
  }
  for (const std::string& setting : describe_settings(pool)) screen.line("  " + setting);
  print_moves(pool, list_all, screen);
}

// Those of both, so that space which only one of them locates is compared too.
Result<geo::GeoDatabases> databases_of(const insight::ServerState& before,
                                       const insight::ServerState& after) {
  std::vector<std::string> paths = after.atlas().spec().databases;
  for (const std::string& path : before.atlas().spec().databases) {
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
  }
  return geo::GeoDatabases::open(paths);
}

int run_diff(Session& session) {
  const std::string new_path = session.flag("NEW");
  std::set<std::string> unseen;
  const auto before = load_at_rest(session.config_path(), &unseen);
  if (!before) return session.fail(before.error());
  const auto after = load_at_rest(new_path, &unseen);
  if (!after) return session.fail(after.error());
  const auto places = databases_of(*before, *after);
  auto diff = places ? insight::diff_states(*before, *after, *places) : places.error();
  if (!diff) return session.fail(diff.error());
  if (!unseen.empty()) (*diff)["not_compared"] = unseen;
  return session.report(*diff, [&](const Json& data, Screen& screen) {
    print_diff(data, session.flags.has("--all"), screen);
    if (!unseen.empty()) {
      screen.line(
          fmt::format("That is without {}, so a reload may move more.", fmt::join(unseen, " and ")),
          Tone::kWarning);
    }
    std::error_code missing;
    if (!std::filesystem::equivalent(new_path, session.config_path(), missing)) return;
    screen.line("That compared the file with itself, and not with what a server has loaded.",
                Tone::kWarning);
  });
}

}  // namespace

void print_diff(const Json& diff, bool list_all, Screen& screen) {
  for (const Json& zone : diff.at("zones")) {
    screen.line(fmt::format("zone {}: {}; {} added, {} removed", text_at(zone, "zone"),
                            text_at(zone, "change"), counted(zone.at("records_added"), "record"),
                            text_at(zone, "records_removed")),
                zone.at("change") == "removed" ? Tone::kBad : Tone::kStrong);
  }
  screen.gap();
  Services changed;
  for (const Json& service : diff.at("services")) {
    const std::string change = text_at(service, "change");
    if (change == "changed") {
      changed.push_back(&service);
    } else {
      screen.line(fmt::format("service {}: {}", text_at(service, "service"), change),
                  change == "removed" ? Tone::kBad : Tone::kStrong);
    }
  }
  for (const Json& pool : diff.at("pools")) print_pool(pool, list_all, screen);
  print_changed(changed, list_all, screen);
  if (screen.text().empty()) screen.line("No zone or service changes, and no client would move.");
}

Command diff_command() {
  return {{"diff",
           "Which services, countries and share of address space a new configuration would move",
           {{"NEW", "FILE", "The configuration to compare with the present one", Count::kRequired},
            {"--all", "", "List every service and country that moves"}}},
          run_diff};
}

}  // namespace gslb::ctl
