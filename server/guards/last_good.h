#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "server/sources/config/source_files.h"

// The copy of the files that were last served, in `last_good` within state_dir. Each file is stored
// under its digest, and `index` lists them, so that replacing it changes the copy all at once.
namespace gslb::guards {

// By the digest of a file, why a reload refused it, where a start could not tell: it tries no
// probes, and reads the files before the API's objects.
using Refusals = std::map<std::string, std::string>;

struct LastGood {
  config::SourceFiles files;  // Fit to be stand-ins.
  Refusals refusals;
};

// Nothing if `state_dir` has no copy of the configuration at `path`.
Result<std::optional<LastGood>> read_last_good(const std::string& state_dir,
                                               const std::string& path);

// Where the copy may be when the file at `path` is too broken to say, the likeliest first.
std::vector<std::string> likely_state_dirs(const std::string& path);

// For the holder of `state_dir`. Its methods block.
class LastGoodWriter {
 public:
  LastGoodWriter(std::string state_dir, std::string path);

  // After an error the earlier copy is whole.
  Status keep(const config::SourceFiles& files, const Refusals& refusals);
  Status discard();

 private:
  Status store(const config::SourceFile& file, bool sync);
  void remove_all_but(const std::set<std::string>& digests);
  void leave_pointer() const;

  const std::string state_dir_;
  const std::string folder_;
  const std::string path_;
  std::set<std::string> stored_;  // The digests that are known to be there, and sound.
  std::string index_;
};

}  // namespace gslb::guards
