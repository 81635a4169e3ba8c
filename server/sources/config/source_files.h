#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/regular_file.h"
#include "server/sources/config/file_stamp.h"

// The files in which a configuration is written. Secrets, keys and geo databases are not among
// them: those are replaced in their own time, and are always read as they then are.
namespace gslb::config {

// The owner of all that the configuration file and those it includes declare.
inline constexpr const char* kFileSource = "the configuration file";

// The contents of files that hold secrets, by path.
using SecretTexts = std::map<std::string, std::shared_ptr<const std::string>>;

// One version of one file.
struct SourceFile {
  enum class Kind : uint8_t { kMain, kIncluded, kZone };

  Kind kind = Kind::kMain;
  std::string path;
  std::string digest;  // Empty if it could not be read.
  size_t size = 0;
  std::optional<FileStamp> stamp;           // If it was read from `path`, and had settled.
  std::shared_ptr<const std::string> text;  // Of YAML, while `guards` is set.
  std::string copy;                         // Of a zone file: what is read in place of `path`.
  bool has_services = false;                // It has `services`, with a map, if only an empty one.
  SecretTexts secrets;  // Those that an included file names, while `guards` is set. Never stored.
};

// The same for the spellings that one path gets from different working folders.
std::string file_key(const std::string& path);
using FilesByKey = std::map<std::string, SourceFile>;

struct SourceFiles {
  // Null if there is none.
  [[nodiscard]] const SourceFile* find(const std::string& key) const;

  FilesByKey by_key;
  std::vector<std::string> patterns;  // Of `include`, ready for expand_include().
  std::set<std::string> repeats;      // The keys of their matches that were read by another name.
  // By key, a sentence for each included file that is not taken as it is on disk.
  std::map<std::string, std::string> held_back;
  // The words with a dot that those files have gained on disk, in lower case, each with such a key.
  std::map<std::string, std::string> held_names;
  // By the digest of one of those, how it clashes with the API's objects, which a start cannot see.
  std::map<std::string, std::string> clashes;
  // They were sound by themselves, but did not fit what the model already had.
  bool did_not_fit = false;
  // Why they are all the last good configuration's; empty unless they are.
  std::string why_last_good;
};

std::string digest_text(std::string_view text);
// It leaves the file's position alone.
Result<std::string> digest_file(const RegularFile& file);

}  // namespace gslb::config
