#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "base/loop.h"
#include "server/sources/config/configuration.h"
#include "server/sources/config/inputs.h"

namespace gslb::daemon {

class OpenWriters;

// How a set of files stood at one look.
struct FilesSeen {
  // Fails if a load that read `inputs` afterwards may have met one half-written. It blocks.
  [[nodiscard]] Status vouch_for(const config::Inputs& inputs) const;

  config::Stamps stamps;
  std::set<std::string> being_written;  // By real_path(), with others of the same folders.
  bool has_writer = false;              // One of `stamps` is among those.
};

// When files that have changed are ready to be read.
struct Patience {
  int quiet_looks = 1;  // For which they must stay the same. Looks are a second or more apart.
  bool awaits_missing = false;
  bool awaits_writers = false;
};
inline constexpr Patience kGeoPatience{.quiet_looks = 1, .awaits_missing = true};
inline constexpr Patience kConfigurationPatience{.quiet_looks = 2, .awaits_writers = true};

// Notices files being changed, whether in place, by rename or by way of a symbolic link. It waits
// for them to stop changing, and reports each new state of them once.
class ChangeWatch : Pinned {
 public:
  using OnChanged = std::function<void(std::shared_ptr<const FilesSeen>)>;

  // The loop's pool work must be finished before this is destroyed.
  ChangeWatch(Loop& loop, Patience patience, OnChanged on_changed);

  // Call after each load, with what it read. With no files, the watch is idle.
  void watch(config::Inputs inputs);

 private:
  void look();
  void compare(const std::shared_ptr<const FilesSeen>& seen);
  [[nodiscard]] bool has_settled() const;

  Loop& loop_;
  const Patience patience_;
  OnChanged on_changed_;
  std::shared_ptr<const config::Inputs> inputs_;
  std::shared_ptr<OpenWriters> writers_;
  std::shared_ptr<const FilesSeen> reported_;  // Since the load.
  std::shared_ptr<const FilesSeen> last_seen_;
  int quiet_looks_ = 0;
  bool looking_ = false;
  Timer timer_;
};

config::Inputs geo_databases_of(const config::Configuration& configuration);

}  // namespace gslb::daemon
