#include "probes/feeds/feed_reader.h"

#include <algorithm>
#include <cmath>

namespace gslb::probes {
namespace {

constexpr Duration kMaxClockSkew = 1min;

Result<std::unique_ptr<Scraper>> scraper_for(FeedFormat format,
                                             std::span<const std::string> fields) {
  if (format == FeedFormat::kJson) return json_scraper(fields);
  if (format == FeedFormat::kPrometheus) return prometheus_scraper(fields);
  return envoy_scraper(fields);
}

Status check_series(std::string_view field, const Series& series) {
  if (series.empty()) return failure("{} is missing", field);
  for (const auto& [labels, value] : series) {
    if (std::isnan(value)) return failure("{} is not a finite number", field);
    if (value < 0) return failure("{} is negative", field);
  }
  return {};
}

}  // namespace

FeedBody::FeedBody(FeedFormat format, std::span<const std::string> fields)
    : scraper_(scraper_for(format, fields)), limit_(max_feed_bytes(format)) {}

bool FeedBody::take(std::string_view piece) {
  if (!scraper_) return false;
  size_ += piece.size();
  const Status status = size_ <= limit_ ? (*scraper_)->take(piece)
                                        : failure("the body is larger than {} bytes", limit_);
  if (!status) scraper_ = status.error();
  return static_cast<bool>(status);
}

Result<Scrape> FeedBody::finish() {
  if (!scraper_) return scraper_.error();
  return (*scraper_)->finish();
}

FeedReader::FeedReader(FeedSettings settings) : settings_(std::move(settings)) {
  for (const Signal& signal : settings_.signals) fields_.push_back(signal.field);
  if (settings_.ejection) {
    fields_.push_back(settings_.ejection->errors);
    fields_.push_back(settings_.ejection->requests);
  }
}

Result<std::optional<LoadReport>> FeedReader::read(std::string_view body, Time now) {
  FeedBody whole = new_body();
  whole.take(body);
  return read(std::move(whole), now);
}

Result<std::optional<LoadReport>> FeedReader::read(FeedBody body, Time now) {
  // Stamps from before a step of our clock cannot be compared with those after it.
  if (const Duration step = clock_step(); std::exchange(clock_step_, step) != step) last_.reset();
  Result<Reading> reading = take_reading(body, now);
  if (!reading) return reading.error();

  if (reading->scrape.observed_at && last_) {
    if (reading->at < last_->at) {
      return failure("observed_at is before that of the last report, {}",
                     format_rfc3339(to_wall(last_->at)));
    }
    // Acting on one measurement again and again would drain the region.
    if (reading->at == last_->at && reading->scrape.fields == last_->scrape.fields) {
      return std::optional<LoadReport>();
    }
  }
  std::optional<LoadReport> report = compare_with_last(*reading);
  if (report) {
    if (!std::isfinite(report->utilization)) return failure("{} is too large", report->binding);
    report->observed_at = std::min(reading->at, now);
    if (settings_.ejection) add_counts(*reading, *report);
  }
  last_ = *std::move(reading);
  return report;
}

Result<FeedReader::Reading> FeedReader::take_reading(FeedBody& body, Time now) const {
  Result<Scrape> scrape = body.finish();
  if (!scrape) return scrape.error();
  for (size_t i = 0; i < settings_.signals.size(); ++i) {
    const Status usable = check_series(fields_[i], scrape->fields[i]);
    if (!usable) return usable.error();
  }
  const Time at = scrape->observed_at.value_or(now);
  if (at > now + kMaxClockSkew) {
    return failure("observed_at is {} in the future; check the clocks", format_duration(at - now));
  }
  return Reading{*std::move(scrape), at};
}

std::optional<LoadReport> FeedReader::compare_with_last(const Reading& reading) const {
  std::optional<LoadReport> worst;
  for (size_t i = 0; i < settings_.signals.size(); ++i) {
    const std::optional<double> value = signal_value(i, reading);
    // The signal that cannot be read yet might be the one that binds.
    if (!value) return std::nullopt;
    const double utilization = *value / settings_.signals[i].limit;
    if (!worst || utilization > worst->utilization) {
      worst = LoadReport{.utilization = utilization, .binding = fields_[i]};
    }
  }
  return worst;
}

std::optional<double> FeedReader::signal_value(size_t field, const Reading& reading) const {
  if (settings_.signals[field].rate) {
    const std::optional<double> grown = increase(field, reading);
    if (!grown || reading.at <= last_->at) return std::nullopt;
    return *grown / to_seconds(reading.at - last_->at);
  }
  double sum = 0;
  for (const auto& [labels, value] : reading.scrape.fields[field]) sum += value;
  return sum;
}

// Series by series, so that one which comes, goes or restarts cannot pass for a change in load.
// What a counter did before a reset is lost, and guessing it would understate the load.
std::optional<double> FeedReader::increase(size_t field, const Reading& reading) const {
  if (!last_) return std::nullopt;
  const Series& before = last_->scrape.fields[field];
  if (!check_series(fields_[field], before)) return std::nullopt;
  std::optional<double> sum;
  auto earlier = before.begin();
  for (const auto& [labels, value] : reading.scrape.fields[field]) {
    while (earlier != before.end() && earlier->labels < labels) ++earlier;
    if (earlier == before.end() || earlier->labels != labels) continue;
    if (value < earlier->value) return std::nullopt;
    sum = sum.value_or(0) + (value - earlier->value);
  }
  return sum;
}

// Many servers have no error counter until their first error, so its absence spares the report.
void FeedReader::add_counts(const Reading& reading, LoadReport& report) const {
  const size_t first = settings_.signals.size();
  for (const size_t field : {first, first + 1}) {
    const Status usable = check_series(fields_[field], reading.scrape.fields[field]);
    if (usable) continue;
    report.warning = usable.error().message;
    return;
  }
  const std::optional<double> errors = increase(first, reading);
  const std::optional<double> requests = increase(first + 1, reading);
  if (errors && requests) report.counts = RequestCounts{*errors, *requests};
}

}  // namespace gslb::probes
