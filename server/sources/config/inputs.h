#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "server/sources/config/file_stamp.h"

namespace gslb::config {

// By path. Nothing for a file that is missing.
using Stamps = std::map<std::string, std::optional<FileStamp>>;

// Every file that a load read or looked for, whether or not it succeeded, as that file stood just
// before. Unlike SourceFiles it has secrets and keys too.
struct Inputs {
  // The first note of a path stands.
  void note(const std::string& path);
  void merge(Inputs later);
  // How they stand now, with whatever else the patterns have come to match. It blocks.
  [[nodiscard]] Stamps look() const;

  Stamps stamps;
  std::string main_file;
  std::set<std::string> patterns;  // Of its `include`.
  // One was being written, so the same files may well give another outcome.
  bool were_changing = false;
};

}  // namespace gslb::config
