#include "probes/feeds/feed_formats.h"

#include <algorithm>
#include <limits>

#include "base/byte_order_mark.h"
#include "base/text.h"
#include "probes/feeds/feed_field.h"

namespace gslb::probes {

Status validate_field(FeedFormat format, std::string_view field) {
  if (field.empty()) return failure("the field is empty");
  if (format == FeedFormat::kJson) return validate_json_field(field);
  if (format == FeedFormat::kPrometheus) return validate_prometheus_field(field);
  return validate_envoy_field(field);
}

Status LineScraper::take(std::string_view piece) {
  while (true) {
    const size_t end = piece.find('\n');
    line_ += piece.substr(0, std::min(end, kLongestLine - line_.size()));
    if (end == std::string_view::npos) return {};
    if (Status status = end_line(); !status) return status;
    piece.remove_prefix(end + 1);
  }
}

Status LineScraper::end_line() {
  const Status status =
      read_line(trim(++line_number_ == 1 ? without_byte_order_mark(line_) : line_));
  line_.clear();
  if (!status) return failure("line {}: {}", line_number_, status.error().message);
  return {};
}

Result<Scrape> LineScraper::finish() {
  if (const Status status = end_line(); !status) return status.error();
  for (Series& series : scrape_.fields) {
    std::ranges::reverse(series);
    std::ranges::stable_sort(series, {}, &FeedSample::labels);
    const auto same = [](const FeedSample& a, const FeedSample& b) { return a.labels == b.labels; };
    series.erase(std::unique(series.begin(), series.end(), same), series.end());
    series.shrink_to_fit();
  }
  return std::move(scrape_);
}

double to_sample(std::string_view text) {
  return parse_double(trim(text)).value_or(std::numeric_limits<double>::quiet_NaN());
}

}  // namespace gslb::probes
