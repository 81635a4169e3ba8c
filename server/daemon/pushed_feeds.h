#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "probes/feeds/feed_reader.h"
#include "server/model/model.h"

namespace gslb::daemon {

// Reads the load reports that regions push, keeping what each needs for its rates and timestamps.
class PushedFeeds {
 public:
  // As FeedReader::read. The region must have a feed.
  Result<std::optional<probes::LoadReport>> read(const model::Region& region, std::string_view body,
                                                 Time now) {
    const auto known = readers_.find(region.name);
    if (known != readers_.end() && known->second.settings() != *region.load) readers_.erase(known);
    return readers_.try_emplace(region.name, *region.load).first->second.read(body, now);
  }

 private:
  std::map<std::string, probes::FeedReader> readers_;
};

}  // namespace gslb::daemon
