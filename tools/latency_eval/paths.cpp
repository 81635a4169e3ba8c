#include "tools/latency_eval/paths.h"

#include <map>

#include "base/file.h"
#include "base/text.h"

namespace gslb::latency_eval {
namespace {

constexpr size_t kMostPathBytes = 64 << 20;

// Its cells by the names of their columns.
using PathRow = std::map<std::string, std::string>;

Result<std::vector<PathRow>> read_path_rows(const std::string& path) {
  const auto text = read_file(path, kMostPathBytes);
  if (!text) return text.error();
  std::vector<std::string_view> header;
  std::vector<PathRow> rows;
  for (const std::string_view line : split(*text, '\n')) {
    if (trim(line).empty()) continue;
    const std::vector<std::string_view> cells = split(trim(line), ',');
    if (header.empty()) {
      header = cells;
      continue;
    }
    if (cells.size() != header.size()) return failure("{}: a row does not fit the header", path);
    PathRow& row = rows.emplace_back();
    for (size_t at = 0; at < cells.size(); ++at) row.emplace(header[at], cells[at]);
  }
  return rows;
}

}  // namespace

Result<Paths> Paths::read(const std::string& folder) {
  auto regions = read_path_rows(folder + "/regions.csv");
  if (!regions) return regions.error();
  auto clients = read_path_rows(folder + "/clients.csv");
  if (!clients) return clients.error();

  std::string lacking;
  const auto number = [&](PathRow& row, const std::string& column) {
    const std::optional<double> value = parse_double(row[column]);
    if (!value) lacking = column;
    return value.value_or(0);
  };
  Paths paths;
  for (PathRow& row : *regions) {
    paths.sites.push_back({row["region"], {number(row, "lat"), number(row, "lon")}});
  }
  for (PathRow& row : *clients) {
    Anchor anchor{row["country"],
                  {number(row, "lat"), number(row, "lon")},
                  {number(row, "centre_lat"), number(row, "centre_lon")}};
    for (const Site& site : paths.sites) anchor.ms.push_back(number(row, site.name));
    paths.anchors.push_back(std::move(anchor));
  }
  if (!lacking.empty()) return failure("{}: a row has no number for {}", folder, lacking);
  if (paths.anchors.empty()) return failure("{}/clients.csv has no rows", folder);
  return paths;
}

}  // namespace gslb::latency_eval
