#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "geo/latency/builder.h"
#include "geo/latency/replay.h"
#include "server/model/geography.h"
#include "server/sources/config/latency_section.h"
#include "tools/ctl/command.h"
#include "tools/ctl/sample_csv.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

Result<geo::Geography> open_geography(const config::Settings& settings) {
  geo::AtlasSpec spec = model::atlas_spec(*settings.model);
  for (const config::GeoDatabase& database : settings.databases) {
    spec.databases.push_back(database.path);
  }
  return geo::Geography::open(spec);
}

Result<SampleFile> read_samples(const std::string& path, const std::vector<std::string>& regions) {
  const auto text = read_file(path, SampleFile::kMaxBytes);
  if (!text) return text.error();
  auto file = read_sample_csv(*text, path, regions);
  if (!file || !file->samples.empty()) return file;
  std::vector<std::string> lines = file->first_bad_rows;
  lines.push_back(fmt::format("{} has no good samples, so no map was written", path));
  return Error{join(lines, "\n")};
}

void print_built(const Json& built, Screen& screen) {
  for (const std::string& row : texts_at(built, "first_bad_rows")) screen.line(row, Tone::kWarning);
  const auto mention = [&](const char* key, std::string_view noun, std::string_view why) {
    if (built.at(key) == 0) return;
    screen.line(fmt::format("{} {}.", counted(built.at(key), noun), why), Tone::kWarning);
  };
  mention("bad_rows", "bad row", "skipped");
  mention("too_soon", "sample", "left out: a subnet gives one a minute for each region");
  mention("without_room", "sample", "left out, for lack of room in the table or in a block");
  mention(
      "outlived", "sample",
      fmt::format("from over 30 days before the newest, which is of {}", text_at(built, "built")));
  screen.line(
      fmt::format("Wrote {}: {} {} from {} of {}.", text_at(built, "path"),
                  text_at(built, "entries"), built.at("entries") == 1 ? "entry" : "entries",
                  counted(built.at("samples"), "sample"), counted(built.at("subnets"), "subnet")),
      Tone::kStrong);
  screen.line(
      fmt::format("Against distance it moves {} of their traffic, and saves {:.1f} ms on "
                  "average over all of it.",
                  percent_at(built, "moved_share"), built.at("mean_gain_ms").get<double>()));
}

int run_latency_build(Session& session) {
  const std::string input = session.flag("SAMPLES");
  const std::string output = session.flag("--output");
  if (std::error_code missing; std::filesystem::equivalent(input, output, missing)) {
    session.flags.refuse("--output", "is the file of samples, which would be lost");
    return session.bad_usage();
  }
  const auto settings = load_settings(session.config_path());
  if (!settings) return session.fail(settings.error());
  const auto geography = open_geography(*settings);
  if (!geography) return session.fail(geography.error());
  const std::vector<std::string> regions = config::latency_regions(*settings->model);

  auto file = read_samples(input, regions);
  if (!file) return session.fail(file.error());
  const size_t samples = file->samples.size();
  const geo::Replay replay = geo::replay_samples(std::move(file->samples), regions);
  const geo::MapBuild built = geo::build_settled_map(replay.table, *geography, replay.now);
  const geo::LatencyReport& found = built.report;
  if (replay.outlived > 0 && found.covered_share == 0) {
    return session.fail(failure(
        "no map was written: too few samples lie within 30 days of the newest, which is of {}",
        format_rfc3339(replay.now)));
  }
  std::error_code absent;
  const std::filesystem::path earlier = std::filesystem::canonical(output, absent);
  if (found.covered_share == 0 && !absent) {
    return session.fail(
        failure("{} is left as it is: no subnet, block or country has 3 samples of two regions ({} "
                "skipped)",
                output, counted(file->bad_rows, "bad row")));
  }
  // A link stays one.
  const std::string target = absent ? output : earlier.string();
  if (const Status written = replace_file(target, geo::to_text(*built.map)); !written) {
    return session.fail(written.error());
  }
  return session.report(Json{{"path", output},
                             {"built", format_rfc3339(replay.now)},
                             {"entries", built.map->entries.size()},
                             {"samples", samples},
                             {"subnets", found.subnets},
                             {"bad_rows", file->bad_rows},
                             {"first_bad_rows", file->first_bad_rows},
                             {"too_soon", replay.too_soon},
                             {"without_room", replay.without_room},
                             {"outlived", replay.outlived},
                             {"moved_share", found.moved_share},
                             {"mean_gain_ms", found.mean_gain_ms}},
                        print_built);
}

}  // namespace

Command latency_build_command() {
  return {
      {"latency build",
       "Make a latency map from a file of samples, without a server",
       {{"SAMPLES", "FILE", "CSV with the columns time, client, region and ms", Count::kRequired},
        {"-o,--output", "FILE", "Where to write the map", Count::kRequired}}},
      run_latency_build};
}

}  // namespace gslb::ctl
