#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// The syntax of each feed format. What the numbers mean is for FeedReader to say.
namespace gslb {

// The values that one field selects, by their labels; only Prometheus has more than one. Empty when
// the field is absent, and NaN for a value that is not a finite number.
using Series = std::map<std::string, double>;

struct Scrape {
  std::vector<Series> fields;  // In the order asked for.
  std::optional<Time> observed_at;
};

// Errors never quote the body, which may echo a secret.
Result<Scrape> scrape_json(std::string_view body, std::span<const std::string> fields);
Result<Scrape> scrape_prometheus(std::string_view body, std::span<const std::string> fields);
Result<Scrape> scrape_envoy(std::string_view body, std::span<const std::string> fields);

Status validate_json_field(std::string_view field);
Status validate_prometheus_field(std::string_view field);
Status validate_envoy_field(std::string_view field);

// Removes the first line from `text`, and returns it trimmed.
std::string_view take_feed_line(std::string_view& text);

// NaN unless `text` is a finite number.
double to_sample(std::string_view text);

}  // namespace gslb
