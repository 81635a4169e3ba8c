#pragma once

#include <optional>
#include <set>
#include <string>

#include "server/sources/config/guard_settings.h"
#include "server/sources/config/inputs.h"
#include "server/sources/config/source_files.h"
#include "server/sources/config/yaml_reader.h"

namespace gslb::config {

// Reads the files of one load, some perhaps in earlier versions, and notes what it has read.
struct FileReader {
  // As read_yaml_file().
  void read(const std::string& path, SourceFile::Kind kind, Diagnostics& diagnostics,
            const YamlReader& reader);
  // For when the main file has said. Without guards no text is kept.
  void note_guards(const std::optional<GuardSettings>& written);
  void note_input(const std::string& path) {
    if (is_watched) inputs.note(path);
  }

  FilesByKey stand_ins;            // Read in place of what is on disk.
  std::set<std::string> left_out;  // The keys of included files that are not read at all.
  bool is_all_stand_ins = false;   // So `include` matches nothing else.

  // These hold even after errors.
  SourceFiles seen;
  std::optional<GuardSettings> guards;
  bool is_watched = false;  // The main file has `reload_on_change`. If not, it is the only input.
  Inputs inputs;
};

// For ZoneFileOptions::open. It gives the file to `read`, even if it cannot be opened.
Result<RegularFile> open_zone_file(const std::string& path, size_t max_bytes,
                                   const FilesByKey& stand_ins, Time now, FilesByKey& read);

}  // namespace gslb::config
