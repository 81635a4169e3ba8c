#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/on_own_thread.h"
#include "server/sources/kubernetes/access.h"
#include "server/sources/kubernetes/settings.h"
#include "server/sources/kubernetes/update.h"

namespace gslb::kubernetes {

// Runs the Reflectors of all the clusters on a thread that exists only while there are any.
class Watcher : Pinned {
 public:
  using ReadKubeconfig = std::function<Result<Access>(const Connection&)>;

  // Both are called on that thread; `on_news` whenever take() has begun to have something.
  Watcher(ReadKubeconfig read_kubeconfig, Task on_news);
  ~Watcher();

  // Those whose names and connections are unchanged go on undisturbed.
  void follow(const std::vector<Cluster>& clusters);
  // In order. If there are none it waits for some, but not past `deadline`.
  std::vector<Update> take(Time deadline = {});

 private:
  class Clusters;

  void deliver(std::vector<Update> updates);

  ReadKubeconfig read_kubeconfig_;
  Task on_news_;
  std::mutex mutex_;
  std::condition_variable delivered_;
  std::vector<Update> updates_;
  std::unique_ptr<OnOwnThread<Clusters>> thread_;  // Last, since it uses the rest.
};

}  // namespace gslb::kubernetes
