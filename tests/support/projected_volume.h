#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tests/support/temp_folder.h"

namespace gslb::test {

// Fills the subfolder `volume` as the kubelet does for a ConfigMap or a Secret: each file is a link
// by way of `..data`, which is pointed at a new folder in one step.
inline void project_volume(const TempFolder& folder, const std::string& volume,
                           const std::map<std::string, std::string>& files) {
  namespace fs = std::filesystem;
  const fs::path root = folder.path(volume);
  std::error_code first_time;
  const fs::path before = fs::read_symlink(root / "..data", first_time);
  const fs::path after = before.empty() ? "..version" : before.string() + '+';
  for (const auto& [name, text] : files) folder.write((volume / after / name).string(), text);
  fs::create_symlink(after, root / "..data_tmp");
  fs::rename(root / "..data_tmp", root / "..data");
  for (const auto& [name, text] : files) {
    if (!fs::is_symlink(root / name)) fs::create_symlink("..data/" + name, root / name);
  }
  if (!before.empty()) fs::remove_all(root / before);
}

}  // namespace gslb::test
