#include "tools/ctl/clusters.h"

#include <algorithm>

#include "base/text.h"

namespace gslb::ctl {
namespace {

constexpr size_t kMostProblemsListed = 20;

Row cluster_row(const Json& cluster) {
  std::vector<std::string> kinds;
  bool is_listing = false;
  for (const Json& kind : cluster.at("kinds")) {
    is_listing = is_listing || kind.at("state") == "listing";
    kinds.push_back(text_at(kind, "kind") + " " +
                    text_at(kind, kind.at("state") == "absent" ? "state" : "objects"));
  }
  Cell state = is_listing ? Cell("listing", Tone::kWarning) : Cell("watching", Tone::kGood);
  if (cluster.at("stale") == true) state = {"stale", Tone::kBad};
  return {text_at(cluster, "name"),
          text_at(cluster, "region"),
          state,
          text_at(cluster, "endpoints"),
          cluster.at("retained_count") == 0 ? "" : text_at(cluster, "retained_count"),
          join(kinds, ", ")};
}

}  // namespace

void print_cluster_alarms(const Json& status, Screen& screen) {
  const Time now = time_at(status, "now");
  for (const Json& cluster : status.value("kubernetes", Json::array())) {
    const std::string name = text_at(cluster, "name");
    if (cluster.at("stale") == true) {
      screen.line(fmt::format("Cluster {} is stale, and its last lists stay in force: {}.", name,
                              text_at(cluster, "error")),
                  Tone::kWarning);
    }
    if (cluster.at("retained_count") == 0) continue;
    screen.line(fmt::format("Cluster {} no longer gives {} whose probes pass, such as {}. They are "
                            "retained until {}; gslbctl reload --force lets them go.",
                            name, counted(cluster.at("retained_count"), "endpoint"),
                            cluster.at("retained").at(0).get<std::string>(),
                            moment_at(cluster, "retained_until", now)),
                Tone::kBad);
  }
}

void print_clusters(const Json& status, bool list_all, Screen& screen) {
  Table clusters{{"CLUSTER", "REGION", "STATE", ">ENDPOINTS", ">RETAINED", "OBJECTS"}};
  Table problems{{"CLUSTER", "OBJECT", "NAME", "PROBLEM"}};
  size_t count = 0;
  for (const Json& cluster : status.value("kubernetes", Json::array())) {
    clusters.rows.push_back(cluster_row(cluster));
    count += cluster.at("problem_count").get<size_t>();
    for (const Json& problem : cluster.at("problems")) {
      const std::string outcome = problem.at("skipped") == true ? "skipped: " : "";
      problems.rows.push_back({text_at(cluster, "name"),
                               text_at(problem, "object"),
                               text_at(problem, "name"),
                               {outcome + text_at(problem, "message"), Tone::kWarning}});
    }
  }
  if (!list_all) problems.rows.resize(std::min(problems.rows.size(), kMostProblemsListed));
  screen.gap();
  screen.table(clusters);
  screen.gap();
  screen.table(problems);
  if (problems.rows.size() == count) return;
  screen.line(fmt::format("{}: {} more.", list_all ? "Not listed" : "Listed with --all",
                          count - problems.rows.size()),
              Tone::kFaint);
}

}  // namespace gslb::ctl
