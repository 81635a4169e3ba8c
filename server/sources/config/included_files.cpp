#include "server/sources/config/included_files.h"

#include <glob.h>

#include <filesystem>
#include <memory>
#include <set>

#include "base/regular_file.h"
#include "server/sources/config/limits.h"

namespace gslb::config {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWildcards = "*?[";

std::string escape_wildcards(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    if (c == '\\' || kWildcards.find(c) != kWildcards.npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

fs::path identity_of(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? fs::path(path) : real;
}

// Whether a match that is no repeat is to be read.
bool is_to_be_read(const std::string& path, const YamlValue& item, FileReader& reader) {
  const std::string key = file_key(path);
  if (reader.left_out.contains(key)) return false;
  reader.seen.by_key[key] = {SourceFile::Kind::kIncluded, path};
  if (reader.stand_ins.contains(key)) return true;
  const auto file = open_regular_file(path, SIZE_MAX);
  if (!file) item.error(file.error().message);
  if (file && file->size == 0) {
    item.warning(path + " is empty; if that is meant, write `services: {}` in it");
  }
  return file.ok();
}

}  // namespace

// A folder that is missing or unreadable is an error, and not one without files: taking it for that
// would remove all of its services.
Result<std::vector<std::string>> expand_include(const std::string& main_file,
                                                const std::string& pattern) {
  const fs::path folder = fs::path(main_file).parent_path();
  const size_t first_wildcard = pattern.find_first_of(kWildcards);
  if (first_wildcard == pattern.npos) return std::vector{(folder / pattern).string()};
  const fs::path fixed = (folder / pattern.substr(0, first_wildcard)).parent_path();
  if (std::error_code error; !fs::is_directory(fixed.empty() ? "." : fixed, error)) {
    return failure("there is no folder {}", fixed.string());
  }

  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  const std::string whole = fs::path(escape_wildcards(folder.string())) / pattern;
  const auto stop_unless_absent = [](const char* /*path*/, int error) {
    return static_cast<int>(error != ENOENT && error != ENOTDIR);
  };
  const int outcome = glob(whole.c_str(), 0, stop_unless_absent, &found);
  if (outcome != 0 && outcome != GLOB_NOMATCH) return system_failure("cannot list " + pattern);
  return std::vector<std::string>(found.gl_pathv, found.gl_pathv + found.gl_pathc);
}

std::vector<std::string> list_included_files(const YamlValue& include, const std::string& main_file,
                                             FileReader& reader) {
  std::vector<std::string> files;
  std::set<fs::path> seen{identity_of(main_file)};
  for (const YamlValue& item : include.items(limit::kIncludedFiles)) {
    const auto matches =
        item.parse([&](std::string_view pattern) -> Result<std::vector<std::string>> {
          reader.seen.patterns.emplace_back(pattern);
          if (reader.is_watched) reader.inputs.patterns.emplace(pattern);
          if (reader.is_all_stand_ins) return std::vector<std::string>();
          return expand_include(main_file, reader.seen.patterns.back());
        });
    if (!matches || reader.is_all_stand_ins) continue;
    if (matches->empty()) item.warning("matches no file");
    for (const std::string& path : *matches) {
      reader.note_input(path);
      if (!seen.insert(identity_of(path)).second) {
        reader.seen.repeats.insert(file_key(path));
      } else if (is_to_be_read(path, item, reader)) {
        files.push_back(path);
      }
    }
    if (files.size() > limit::kIncludedFiles) {
      item.error(fmt::format("at most {} files can be included", limit::kIncludedFiles));
      return {};
    }
  }
  for (const auto& [key, file] : reader.stand_ins) {
    if (file.kind == SourceFile::Kind::kIncluded && !reader.seen.by_key.contains(key)) {
      files.push_back(file.path);
    }
  }
  return files;
}

}  // namespace gslb::config
