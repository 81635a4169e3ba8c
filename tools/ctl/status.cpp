#include <algorithm>
#include <cmath>
#include <map>

#include "base/some_of.h"
#include "base/text.h"
#include "tools/ctl/alarms.h"
#include "tools/ctl/clusters.h"
#include "tools/ctl/command.h"
#include "tools/ctl/endpoint_owners.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

// With more than this, those that are up would hide those that are not.
constexpr size_t kMostEndpointsListed = 60;
constexpr size_t kMostVotersNamed = 5;

// Of a region or an endpoint. A drain must not hide that it has also died.
Cell state_and_health(const Json& subject) {
  const std::string state = text_at(subject, "state");
  if (state != "drained" && subject.value("held", false)) {
    return {"held, " + state, state == "down" ? Tone::kBad : Tone::kWarning};
  }
  if (state == "up" && subject.value("forced_up", false)) return {"forced up", Tone::kWarning};
  if (state != "drained" && subject.value("below_min_healthy", false)) {
    return {state + ", pool down", Tone::kBad};
  }
  const std::string health = subject.value("health", state);
  if (state != "drained" || health == "up" || health == state) return state_cell(state);
  return {"drained, " + health, state_cell(health).tone};
}

// Empty unless it is drained in part. Rounding makes that neither none nor all.
std::string partial_drain(const Json& subject) {
  const double percent = subject.value("drained_percent", 0.0);
  if (percent <= 0 || subject.at("state") == "drained") return "";
  if (percent < 1) return "under 1% drained";
  return fmt::format("{:.0f}% drained", std::min(percent, 99.0));
}

Cell feed_age(const Json& feed) {
  if (feed.is_null()) return {"no feed", Tone::kFaint};
  const Json& age = feed.at("age_s");
  const std::string text = age.is_null() ? "no report" : say_span(from_seconds(age));
  return feed.at("stale") == true ? Cell(text + " stale", Tone::kBad) : Cell(text);
}

std::string region_notes(const Json& region, Time now) {
  std::vector<std::string> notes;
  if (const auto drained = partial_drain(region); !drained.empty()) {
    const std::string intake = percent_at(region, "intake");
    notes.push_back(intake.empty() ? drained : drained + ", takes " + intake + " of its clients");
  }
  if (region.at("shedding") == true) notes.emplace_back("shedding");
  if (const auto share = percent_at(region, "slow_start"); !share.empty()) {
    notes.push_back("slow start at " + share);
  }
  if (const auto until = moment_at(region, "ejected_until", now); !until.empty()) {
    notes.push_back("ejected until " + until);
  }
  if (const auto fault = text_at(region.at("feed"), "fault"); !fault.empty()) {
    notes.push_back("feed: " + fault);
  }
  return join(notes, "; ");
}

Cell error_cell(const Json& region) {
  const bool bad = region.value("brown_out", false) || !region.at("ejected_until").is_null();
  return {percent_at(region, "error_ratio"), bad ? Tone::kBad : Tone::kPlain};
}

Table region_table(const Json& regions, Time now) {
  Table table{{"REGION", "STATE", ">SERVING", ">UTILIZATION", "BINDING", ">TARGET", ">ADMIT",
               ">ERRORS", ">FEED AGE", ">ANSWERS", "NOTES"}};
  for (const Json& region : regions) {
    table.rows.push_back({text_at(region, "name"),
                          state_and_health(region),
                          text_at(region, "endpoints_serving") + "/" + text_at(region, "endpoints"),
                          utilization_cell(region, "utilization"),
                          text_at(region, "binding"),
                          percent_at(region, "target"),
                          {percent_at(region, "admit"),
                           region.at("shedding") == true ? Tone::kWarning : Tone::kPlain},
                          error_cell(region),
                          feed_age(region.at("feed")),
                          text_at(region, "answers"),
                          region_notes(region, now)});
  }
  return table;
}

Row endpoint_row(const std::string& owner, const Json& endpoint, Time now) {
  std::vector<std::string> why;
  if (const auto reason = text_at(endpoint, "reason"); !reason.empty()) why.push_back(reason);
  if (const auto drained = partial_drain(endpoint); !drained.empty()) why.push_back(drained);
  if (const auto share = percent_at(endpoint, "slow_start"); !share.empty()) {
    why.push_back("warming up, at " + share);
  }
  if (endpoint.at("weight") == 0) why.emplace_back("standby");

  const bool named = endpoint.at("name") != endpoint.at("region");
  return {owner,
          text_at(endpoint, "region"),
          named ? text_at(endpoint, "name") : "",
          state_and_health(endpoint),
          moment_at(endpoint, "since", now),
          join(why, "; ")};
}

enum class Trouble : uint8_t { kUnhealthy, kMoving, kNone };

Trouble trouble_of(const Json& endpoint) {
  if (endpoint.at("state") != "up" && endpoint.at("state") != "drained") return Trouble::kUnhealthy;
  if (endpoint.value("below_min_healthy", false)) return Trouble::kUnhealthy;
  const bool warming = !text_at(endpoint, "slow_start").empty();
  const bool ordered = endpoint.at("drained_percent") != 0 || endpoint.value("held", false) ||
                       endpoint.value("forced_up", false);
  return warming || ordered ? Trouble::kMoving : Trouble::kNone;
}

void print_endpoints(const std::vector<EndpointOwner>& owners, Time now, bool list_all,
                     Screen& screen) {
  size_t count = 0;
  for (const EndpointOwner& owner : owners) count += owner.endpoints->size();
  const bool worst_first = count > kMostEndpointsListed && !list_all;
  std::multimap<Trouble, Row> ranked;
  for (const EndpointOwner& owner : owners) {
    for (const Json& endpoint : *owner.endpoints) {
      const Trouble trouble = worst_first ? trouble_of(endpoint) : Trouble::kNone;
      if (worst_first && trouble == Trouble::kNone) continue;
      ranked.emplace(trouble, endpoint_row(owner.label, endpoint, now));
    }
  }
  Table table{{"SERVICE", "REGION", "ENDPOINT", "STATE", "SINCE", "WHY"}};
  for (auto& [trouble, row] : ranked) table.rows.push_back(std::move(row));
  screen.table(table);
  if (table.rows.size() == count) return;
  screen.line(
      fmt::format("Up, and listed with --all: {}.", counted(count - table.rows.size(), "endpoint")),
      Tone::kFaint);
}

// Empty for a skew of under a second, which may be only the way to that node.
Cell clock_cell(const Json& node) {
  const Json skew = node.value("clock_skew_s", Json());
  if (skew.is_null() || std::abs(skew.get<double>()) < 1) return "";
  return {say_span(from_seconds(std::abs(skew.get<double>()))) + (skew > 0 ? " ahead" : " behind"),
          Tone::kWarning};
}

Cell latency_map_cell(const Json& node, Time now) {
  const Json map = node.value("latency_map", Json());
  if (map.is_null()) return "";
  const bool lags = map.at("lags") == true;
  const std::string which =
      map.at("digest").is_null()
          ? "none"
          : fmt::format("{:.8}, {} old", text_at(map, "digest"),
                        say_span(std::max<Duration>(now - time_at(map, "built_at"), 0s)));
  return {which + (lags ? ", lags" : ""), lags ? Tone::kWarning : Tone::kPlain};
}

Table node_table(const Json& fleet, Time now) {
  Table table{{"NODE", "STATE", "VERSION", ">REVISION", ">SEES UP", ">SEES DOWN", "CLOCK",
               "LATENCY MAP", "NOTES"}};
  for (const Json& node : fleet.at("nodes")) {
    const bool is_this = node.at("name") == fleet.at("node");
    const bool voting = node.at("state") == "voting";
    const std::string state =
        is_this && fleet.at("alone") == true ? "alone" : text_at(node, "state");
    Cell notes = "";
    if (is_this) {
      const std::string etcd = text_at(fleet, "etcd");
      notes = {"this node" + (etcd.empty() ? "" : ", through " + etcd), Tone::kFaint};
    } else if (const auto parts = texts_at(node, "differs_in"); !parts.empty()) {
      notes = {"differs in " + join(parts, ", "), Tone::kWarning};
    }
    table.rows.push_back({text_at(node, "name"),
                          {state, state == "voting" ? Tone::kGood : Tone::kWarning},
                          text_at(node, "version"),
                          text_at(node, "revision") == "0" ? "" : text_at(node, "revision"),
                          voting ? text_at(node, "votes_up") : "",
                          voting ? text_at(node, "votes_down") : "",
                          clock_cell(node),
                          latency_map_cell(node, now),
                          notes});
  }
  return table;
}

std::string some_nodes(const Json& vote, const char* side, bool list_all) {
  const std::vector<std::string> names = texts_at(vote, side);
  return some_of(names, list_all ? names.size() : kMostVotersNamed);
}

// The endpoints' table already shows what all nodes agree on.
Table dispute_table(const Json& votes, bool list_all) {
  Table table{{"SERVICE", "REGION", "ENDPOINT", "ADDRESS", "VERDICT", "DOWN FOR", "UP FOR"}};
  for (const Json& vote : votes) {
    if (vote.at("up").empty() && !list_all) continue;
    const bool named = vote.at("endpoint") != vote.at("region");
    const std::string pool = pool_of(vote);
    const std::string probed = text_at(vote, "address") + " " + text_at(vote, "probe");
    table.rows.push_back({pool.empty() ? text_at(vote, "service") : "pool " + pool,
                          text_at(vote, "region"), named ? text_at(vote, "endpoint") : "",
                          std::string(trim(probed)), state_cell(text_at(vote, "verdict")),
                          some_nodes(vote, "down", list_all), some_nodes(vote, "up", list_all)});
  }
  return table;
}

void print_fleet(const Json& fleet, Time now, bool list_all, Screen& screen) {
  if (fleet.is_null()) return;
  screen.gap();
  screen.table(node_table(fleet, now));
  screen.gap();
  Table disputes = dispute_table(fleet.at("votes"), list_all);
  const size_t count = disputes.rows.size();
  if (!list_all) disputes.rows.resize(std::min(count, kMostEndpointsListed));
  screen.table(disputes);
  if (disputes.rows.size() == count) return;
  screen.line(fmt::format("Listed with --all: {} more.", count - disputes.rows.size()),
              Tone::kFaint);
}

void print_latency(const Json& latency, Screen& screen) {
  if (latency.is_null()) return;
  std::string about = "none yet";
  if (const Json& map = latency.at("map"); !map.is_null()) {
    about = fmt::format("{}, {} {}", text_at(map, "digest"), text_at(map, "entries"),
                        map.at("entries") == 1 ? "entry" : "entries");
    if (!map.at("age_s").is_null())
      about += ", " + say_span(from_seconds(map.at("age_s"))) + " old";
  }
  screen.gap();
  screen.line(fmt::format("Latency map ({}): {}{}", text_at(latency, "role"), about,
                          latency.at("in_use") == true ? "" : "; no service uses it"));
}

void print_status(const Json& status, bool list_all, Screen& screen) {
  const Time now = time_at(status, "now");
  screen.line(fmt::format("gslbd {}, running for {}, generation {}, {} queries answered",
                          text_at(status, "version"), say_span(now - time_at(status, "started_at")),
                          text_at(status, "generation"), text_at(status, "queries")),
              Tone::kStrong);
  print_alarms(status, screen);
  const Json fleet = status.value("fleet", Json());
  if (!fleet.is_null()) {
    for (const std::string& warning : texts_at(fleet, "warnings")) {
      screen.line(fmt::format("Fleet: {}.", warning), Tone::kWarning);
    }
  }
  screen.gap();
  screen.table(region_table(status.at("regions"), now));
  screen.gap();
  print_endpoints(owners_in(status), now, list_all, screen);
  screen.gap();
  screen.table(drain_table(status.at("drains"), now));
  screen.gap();
  screen.table(force_up_table(status.value("force_ups", Json::array()), now));
  screen.gap();
  screen.table(hold_table(status.value("holds", Json::array()), now));
  print_clusters(status, list_all, screen);
  print_latency(status.value("latency", Json()), screen);
  print_fleet(fleet, now, list_all, screen);
}

int run_status(Session& session) {
  return session.report(session.call({.path = "/v1/status"}),
                        [&](const Json& status, Screen& screen) {
                          print_status(status, session.flags.has("--all"), screen);
                        });
}

}  // namespace

Command status_command() {
  return {{"status",
           "The state of each region and endpoint, the drains, and the fleet",
           {{"--all", "", "List every endpoint and vote, however many there are"}}},
          run_status};
}

}  // namespace gslb::ctl
