#include "server/net/cpu_quota.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/file.h"
#include "base/text.h"

namespace gslb::net {
namespace {

// Empty if it cannot be read.
std::string kernel_file(const std::string& path) {
  constexpr size_t kMostBytes = size_t{64} << 20;
  const Result<std::string> text = read_file(path, kMostBytes);
  return text ? std::string(trim(*text)) : "";
}

bool lists_cpu(std::string_view names) { return std::ranges::count(split(names, ','), "cpu") != 0; }

// Each line of /proc/self/cgroup is "ID:CONTROLLERS:PATH", and that of v2 names no controllers.
std::optional<std::string_view> own_group(std::string_view groups, bool v2) {
  for (const std::string_view line : split(groups, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() >= 3 && (v2 ? fields[1].empty() : lists_cpu(fields[1]))) {
      return line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  return std::nullopt;
}

// No quota is written as "max" in v2, and as -1 in v1.
std::optional<double> quota_in(const std::string& folder, bool v2) {
  const std::string text = v2 ? kernel_file(folder + "/cpu.max")
                              : kernel_file(folder + "/cpu.cfs_quota_us") + ' ' +
                                    kernel_file(folder + "/cpu.cfs_period_us");
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() != 2) return std::nullopt;
  const double time = parse_double(words[0]).value_or(0);
  const double period = parse_double(words[1]).value_or(0);
  return time > 0 && period > 0 ? std::optional(time / period) : std::nullopt;
}

// `mount` is a line of mountinfo, as in proc(5): "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE
// OPTIONS". In a container ROOT is often the container's own group.
std::vector<double> quotas_under(std::string_view mount, std::string_view groups,
                                 const std::string& root) {
  const std::vector<std::string_view> fields = split(mount, ' ');
  if (fields.size() < 10) return {};
  const std::string_view type = fields[fields.size() - 3];
  const bool v2 = type == "cgroup2";
  const auto group = own_group(groups, v2);
  if (!group || !(v2 || (type == "cgroup" && lists_cpu(fields.back())))) return {};

  const auto inside = std::filesystem::path(*group).lexically_relative(fields[3]);
  if (inside.empty() || *inside.begin() == "..") return {};
  std::vector<double> quotas;
  for (std::filesystem::path level = inside;; level = level.parent_path()) {
    const auto quota = quota_in(fmt::format("{}{}/{}", root, fields[4], level.string()), v2);
    if (quota) quotas.push_back(*quota);
    if (level.empty()) return quotas;
  }
}

}  // namespace

std::optional<double> cpu_quota(const std::string& root) {
  const std::string groups = kernel_file(root + "/proc/self/cgroup");
  const std::string mounts = kernel_file(root + "/proc/self/mountinfo");
  std::optional<double> least;
  for (const std::string_view mount : split(mounts, '\n')) {
    for (const double quota : quotas_under(mount, groups, root)) {
      least = std::min(least.value_or(quota), quota);
    }
  }
  return least;
}

}  // namespace gslb::net
