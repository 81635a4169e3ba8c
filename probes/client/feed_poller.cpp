#include "probes/client/feed_poller.h"

#include "probes/feeds/feed_reader.h"

namespace gslb::probes {

class FeedPoller::Feed : Pinned {
 public:
  Feed(FeedPoller& poller, const RegionFeed& feed)
      : poller_(poller),
        region_(feed.region),
        reader_(feed.settings),
        timer_(poller.loop_, [this] { poll(); }) {
    poll();
  }
  ~Feed() { poller_.client_.cancel(request_); }

  [[nodiscard]] const FeedSettings& settings() const { return reader_.settings(); }

 private:
  void poll() {
    const Time next_poll = steady_now() + settings().interval;
    body_ = reader_.new_body();
    HttpRequest request{.url = settings().url,
                        .headers = settings().headers,
                        .tls = settings().tls,
                        .timeout = settings().timeout,
                        .on_data = [this](std::string_view piece) { return body_->take(piece); }};
    request_ = poller_.client_.start(std::move(request), [this, next_poll](const auto& response) {
      timer_.start(next_poll - steady_now());
      const Result<std::optional<LoadReport>> report = read(response);
      if (!report) {
        poller_.on_load_(region_, report.error());
      } else if (*report) {
        poller_.on_load_(region_, **report);
      }
    });
  }

  Result<std::optional<LoadReport>> read(const HttpResponse& response) {
    FeedBody body = *std::exchange(body_, std::nullopt);
    if (!response.answered()) return Error{response.cause};
    if (response.status / 100 != 2) return failure("HTTP {}", response.status);
    return reader_.read(std::move(body), steady_now());
  }

  FeedPoller& poller_;
  std::string region_;
  FeedReader reader_;
  std::optional<FeedBody> body_;  // Of the request in flight.
  Timer timer_;
  HttpClient::RequestId request_ = 0;
};

FeedPoller::FeedPoller(Loop& loop, Callback on_load)
    : loop_(loop), on_load_(std::move(on_load)), client_(loop) {}

FeedPoller::~FeedPoller() = default;

void FeedPoller::set_feeds(const std::vector<RegionFeed>& feeds) {
  auto former = std::exchange(feeds_, {});
  for (const RegionFeed& feed : feeds) {
    std::unique_ptr<Feed>& known = former[feed.region];
    const bool unchanged = known && known->settings() == feed.settings;
    feeds_[feed.region] = unchanged ? std::move(known) : std::make_unique<Feed>(*this, feed);
  }
}

}  // namespace gslb::probes
