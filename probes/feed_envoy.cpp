#include "base/text.h"
#include "probes/feed_formats.h"

namespace gslb {

Result<Scrape> scrape_envoy(std::string_view body, std::span<const std::string> fields) {
  Scrape scrape{.fields = std::vector<Series>(fields.size())};
  while (!body.empty()) {
    const std::string_view line = take_feed_line(body);
    // The last colon, since the name of a listener or a cluster can hold some.
    const size_t colon = line.rfind(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view name = trim(line.substr(0, colon));
    for (size_t i = 0; i < fields.size(); ++i) {
      if (name == fields[i]) scrape.fields[i][""] = to_sample(line.substr(colon + 1));
    }
  }
  return scrape;
}

Status validate_envoy_field(std::string_view field) {
  if (field.find_first_of(" \t\r\n{}") == std::string_view::npos && !field.ends_with(':'))
    return {};
  return failure("expected the name of an Envoy statistic, as in server.total_connections");
}

}  // namespace gslb
