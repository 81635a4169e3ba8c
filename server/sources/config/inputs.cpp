#include "server/sources/config/inputs.h"

#include "server/sources/config/included_files.h"

namespace gslb::config {

void Inputs::note(const std::string& path) {
  const auto [entry, is_new] = stamps.try_emplace(path);
  if (!is_new) return;
  if (const Result<FileStamp> stamp = stamp_file(path)) entry->second = *stamp;
}

void Inputs::merge(Inputs later) {
  stamps.merge(later.stamps);
  patterns.merge(later.patterns);
  if (main_file.empty()) main_file = std::move(later.main_file);
}

Stamps Inputs::look() const {
  Inputs now;
  for (const auto& [path, stamp] : stamps) now.note(path);
  for (const std::string& pattern : patterns) {
    const Result<std::vector<std::string>> matches = expand_include(main_file, pattern);
    if (!matches) continue;
    for (const std::string& path : *matches) now.note(path);
  }
  return std::move(now.stamps);
}

}  // namespace gslb::config
