#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// The syntax of each feed format. What the numbers mean is for FeedReader to say.
namespace gslb::probes {

struct FeedSample {
  uint64_t labels = 0;  // Their hash; only Prometheus has any.
  double value = 0;     // NaN for one that is not a finite number.

  bool operator==(const FeedSample&) const = default;
};

// The samples that one field selects, in order of `labels` and one for each. Empty when the field
// is absent.
using Series = std::vector<FeedSample>;

struct Scrape {
  std::vector<Series> fields;  // In the order asked for.
  std::optional<Time> observed_at;
};

// Reads one body, in pieces that may end anywhere. Errors never quote the body, which may echo a
// secret.
class Scraper {
 public:
  virtual ~Scraper() = default;

  virtual Status take(std::string_view piece) = 0;
  virtual Result<Scrape> finish() = 0;
};

// For the formats that have a sample on each line. It holds no more of the body than one line.
class LineScraper : public Scraper {
 public:
  // The rest of a longer line is dropped.
  static constexpr size_t kLongestLine = size_t{1} << 20;

  explicit LineScraper(size_t fields) : scrape_{.fields = std::vector<Series>(fields)} {}

  Status take(std::string_view piece) final;
  Result<Scrape> finish() final;

 protected:
  // The line has been trimmed.
  virtual Status read_line(std::string_view line) = 0;
  // A later sample replaces one with the same labels.
  void add(size_t field, FeedSample sample) { scrape_.fields[field].push_back(sample); }

 private:
  Status end_line();

  Scrape scrape_;
  std::string line_;
  int line_number_ = 0;
};

// The fields must outlive the scraper.
std::unique_ptr<Scraper> json_scraper(std::span<const std::string> fields);
Result<std::unique_ptr<Scraper>> prometheus_scraper(std::span<const std::string> fields);
std::unique_ptr<Scraper> envoy_scraper(std::span<const std::string> fields);

Status validate_json_field(std::string_view field);
Status validate_prometheus_field(std::string_view field);
Status validate_envoy_field(std::string_view field);

// NaN unless `text` is a finite number.
double to_sample(std::string_view text);

}  // namespace gslb::probes
