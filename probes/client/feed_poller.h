#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/loop.h"
#include "probes/client/http_client.h"
#include "probes/client/prober.h"

namespace gslb::probes {

// Polls each region's feed at its interval, one request at a time.
class FeedPoller : Pinned {
 public:
  using Callback = std::function<void(std::string region, Result<LoadReport>)>;

  FeedPoller(Loop& loop, Callback on_load);
  ~FeedPoller();

  void set_feeds(const std::vector<RegionFeed>& feeds);

 private:
  class Feed;

  Loop& loop_;
  Callback on_load_;
  HttpClient client_;
  std::map<std::string, std::unique_ptr<Feed>> feeds_;
};

}  // namespace gslb::probes
