#include "base/text.h"
#include "probes/feeds/feed_formats.h"

namespace gslb::probes {
namespace {

class EnvoyScraper final : public LineScraper {
 public:
  explicit EnvoyScraper(std::span<const std::string> fields)
      : LineScraper(fields.size()), fields_(fields) {}

 private:
  Status read_line(std::string_view line) override {
    // The last colon, since the name of a listener or a cluster can hold some.
    const size_t colon = line.rfind(':');
    if (colon == std::string_view::npos) return {};
    const std::string_view name = trim(line.substr(0, colon));
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (name == fields_[i]) add(i, {.value = to_sample(line.substr(colon + 1))});
    }
    return {};
  }

  std::span<const std::string> fields_;
};

}  // namespace

std::unique_ptr<Scraper> envoy_scraper(std::span<const std::string> fields) {
  return std::make_unique<EnvoyScraper>(fields);
}

Status validate_envoy_field(std::string_view field) {
  if (field.find_first_of(" \t\r\n{}") == std::string_view::npos && !field.ends_with(':'))
    return {};
  return failure("expected the name of an Envoy statistic, as in server.total_connections");
}

}  // namespace gslb::probes
