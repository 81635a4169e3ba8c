#include "server/sources/kubernetes/watcher.h"

#include <algorithm>
#include <list>
#include <map>
#include <random>

#include "probes/client/http_client.h"
#include "server/sources/kubernetes/authenticator.h"
#include "server/sources/kubernetes/reflector.h"

namespace gslb::kubernetes {
namespace {

using Deliver = std::function<void(std::vector<Update>)>;

// Carries out what one Reflector asks for.
class Stream : Pinned {
 public:
  Stream(Loop& loop, probes::HttpClient& http, Authenticator& authenticator, Reflector reflector,
         Deliver deliver)
      : http_(http),
        authenticator_(authenticator),
        reflector_(std::move(reflector)),
        deliver_(std::move(deliver)),
        timer_(loop, [this] {
          reflector_.tick(steady_now());
          advance();
        }) {
    timer_.start(0s);
  }
  ~Stream() { http_.cancel(exchange_); }

 private:
  void advance() {
    deliver_(reflector_.take_updates());
    timer_.start(reflector_.deadline() - steady_now());
    const uint64_t number = reflector_.request() ? reflector_.request()->number : 0;
    if (std::exchange(number_, number) == number) return;
    http_.cancel(exchange_);
    if (number == 0) return;
    authenticator_.get([this, number](const Result<Access>& access) {
      if (number == number_) send(access);
    });
  }

  void send(const Result<Access>& access) {
    const Reflector::Request& wanted = *reflector_.request();
    Result<probes::HttpRequest> request =
        access ? request_for(*access, wanted.target) : access.error();
    if (!request) {
      return finish(
          {.outcome = probes::TransferOutcome::kLocalFault, .cause = request.error().message});
    }
    // One cluster's versions mean nothing to another.
    const bool has_moved = std::exchange(server_, access->url()) != access->url();
    if (has_moved && wanted.is_watch) return finish({.status = Reflector::kGone});

    request->timeout = {};
    request->reuse_connection = wanted.may_share_connection;
    request->max_body = kMostPageBytes;
    if (wanted.is_watch) {
      request->on_data = [this](std::string_view piece) {
        const bool wants_more = reflector_.receive(piece);
        deliver_(reflector_.take_updates());
        return wants_more;
      };
    }
    exchange_ = http_.start(*std::move(request), std::bind_front(&Stream::finish, this));
  }

  void finish(const probes::HttpResponse& response) {
    constexpr int kUnauthorized = 401;
    if (response.status == kUnauthorized) authenticator_.note_refusal();
    reflector_.finish(response, steady_now());
    advance();
  }

  probes::HttpClient& http_;
  Authenticator& authenticator_;
  Reflector reflector_;
  Deliver deliver_;
  Timer timer_;
  uint64_t number_ = 0;  // Of the request that is under way.
  probes::HttpClient::RequestId exchange_ = 0;
  std::string server_;  // Of the last request.
};

struct ClusterWatch {
  ClusterWatch(Loop& loop, Connection watched, Authenticator::ReadAccess read)
      : connection(std::move(watched)), authenticator(loop, std::move(read)) {}

  Connection connection;
  Authenticator authenticator;
  std::list<Stream> streams;
};

}  // namespace

class Watcher::Clusters {
 public:
  Clusters(Loop& loop, Watcher* owner) : loop_(loop), owner_(*owner), http_(loop) {}

  void follow(const std::vector<Cluster>& clusters) {
    std::erase_if(watches_, [&](const auto& entry) {
      const auto wanted = std::ranges::find(clusters, entry.first, &Cluster::name);
      return wanted == clusters.end() || wanted->connection != entry.second.connection;
    });
    for (const Cluster& cluster : clusters) {
      if (!watches_.contains(cluster.name)) start(cluster);
    }
  }

 private:
  void start(const Cluster& cluster) {
    const Connection& connection = cluster.connection;
    const auto read = [this, connection] {
      return connection.kubeconfig.empty() ? read_pod_access()
                                           : owner_.read_kubeconfig_(connection);
    };
    ClusterWatch& watch = watches_.try_emplace(cluster.name, loop_, connection, read).first->second;
    const uint64_t seed = std::random_device()();
    const Time now = steady_now();
    for (const Kind kind : kKinds) {
      if (connection.kinds[kind] == Interest::kNone) continue;
      watch.streams.emplace_back(loop_, http_, watch.authenticator,
                                 Reflector(cluster.name, kind, connection.kinds[kind], seed, now),
                                 std::bind_front(&Watcher::deliver, &owner_));
    }
  }

  Loop& loop_;
  Watcher& owner_;
  probes::HttpClient http_;
  std::map<std::string, ClusterWatch> watches_;
};

Watcher::Watcher(ReadKubeconfig read_kubeconfig, Task on_news)
    : read_kubeconfig_(std::move(read_kubeconfig)), on_news_(std::move(on_news)) {}

Watcher::~Watcher() = default;

void Watcher::follow(const std::vector<Cluster>& clusters) {
  if (clusters.empty()) return thread_.reset();
  if (!thread_) thread_ = std::make_unique<OnOwnThread<Clusters>>("gslb-kubernetes", this);
  thread_->post([clusters](Clusters& running) { running.follow(clusters); });
}

void Watcher::deliver(std::vector<Update> updates) {
  if (updates.empty()) return;
  const std::lock_guard lock(mutex_);
  if (updates_.empty()) on_news_();
  std::ranges::move(updates, std::back_inserter(updates_));
  delivered_.notify_one();
}

std::vector<Update> Watcher::take(Time deadline) {
  std::unique_lock lock(mutex_);
  if (const Time now = steady_now(); now < deadline) {
    delivered_.wait_for(lock, deadline - now, [this] { return !updates_.empty(); });
  }
  return std::exchange(updates_, {});
}

}  // namespace gslb::kubernetes
