#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/time.h"
#include "probes/feeds/feed_formats.h"
#include "probes/reports.h"
#include "probes/settings.h"

namespace gslb::probes {

// JSON is held as a tree, at many times its size, while the other formats are only scanned.
constexpr size_t max_feed_bytes(FeedFormat format) {
  return size_t{format == FeedFormat::kJson ? 1U : 16U} << 20;
}

// One body of a feed, read as it arrives, so that a large one is never held whole.
class FeedBody {
 public:
  // The fields must outlive it.
  FeedBody(FeedFormat format, std::span<const std::string> fields);

  // False once the body is known to be bad, and no more of it is wanted.
  bool take(std::string_view piece);
  Result<Scrape> finish();

 private:
  Result<std::unique_ptr<Scraper>> scraper_;  // Or what is wrong.
  size_t limit_;
  size_t size_ = 0;
};

// Turns the successive bodies of one region's feed, polled or pushed, into load reports.
class FeedReader {
 public:
  explicit FeedReader(FeedSettings settings);

  // An error says what is wrong with the body, and changes nothing. A sound body yields no report
  // when it repeats the last timestamped one, or when a counter is new or has just been reset.
  Result<std::optional<LoadReport>> read(std::string_view body, Time now);
  // The same for a body that came in pieces, begun with new_body().
  Result<std::optional<LoadReport>> read(FeedBody body, Time now);
  [[nodiscard]] FeedBody new_body() const { return {settings_.format, fields_}; }

  [[nodiscard]] const FeedSettings& settings() const { return settings_; }

 private:
  struct Reading {
    Scrape scrape;
    Time at;
  };

  [[nodiscard]] Result<Reading> take_reading(FeedBody& body, Time now) const;
  [[nodiscard]] std::optional<LoadReport> compare_with_last(const Reading& reading) const;
  [[nodiscard]] std::optional<double> signal_value(size_t field, const Reading& reading) const;
  [[nodiscard]] std::optional<double> increase(size_t field, const Reading& reading) const;
  void add_counts(const Reading& reading, LoadReport& report) const;

  FeedSettings settings_;
  std::vector<std::string> fields_;  // The signals', then ejection's errors and requests.
  std::optional<Reading> last_;
  Duration clock_step_ = clock_step();
};

}  // namespace gslb::probes
