#include "probes/feed_formats.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "probes/feed_field.h"

namespace gslb {

Status validate_field(FeedFormat format, std::string_view field) {
  if (field.empty()) return failure("the field is empty");
  if (format == FeedFormat::kJson) return validate_json_field(field);
  if (format == FeedFormat::kPrometheus) return validate_prometheus_field(field);
  return validate_envoy_field(field);
}

std::string_view take_feed_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return trim(line);
}

double to_sample(std::string_view text) {
  return parse_double(trim(text)).value_or(std::numeric_limits<double>::quiet_NaN());
}

}  // namespace gslb
