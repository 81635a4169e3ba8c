#include "server/daemon/file_watch.h"

#include <algorithm>

namespace gslb::daemon {

Duration look_period(size_t files) {
  // So that many files take no more than about 1% of a core.
  constexpr Duration kPerFile = 500us;
  return std::max<Duration>(1s, kPerFile * static_cast<int64_t>(files));
}

void FileWatch::watch(const config::Configuration& configuration) {
  comparison_ =
      std::make_shared<guards::DiskComparison>(configuration.settings.path, configuration.files);
  differing_.clear();
  for (const auto& [key, why] : configuration.files->held_back) differing_.push_back(key);
  period_ = look_period(configuration.files->by_key.size());
  timer_.start(0s);
}

void FileWatch::stop() {
  comparison_ = nullptr;
  timer_.stop();
}

void FileWatch::look() {
  const auto found = std::make_shared<std::vector<std::string>>();
  loop_.run_in_pool([comparison = comparison_, found] { *found = comparison->look(wall_now()); },
                    [this, comparison = comparison_, found] {
                      if (comparison != comparison_) return;
                      differing_ = std::move(*found);
                      timer_.start(period_);
                    });
}

}  // namespace gslb::daemon
