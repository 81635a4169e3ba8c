#include "tests/config/reading.h"

#include <stdexcept>

#include "base/text.h"

namespace gslb::test {

std::string with_service(std::string_view keys) {
  return fmt::format("{}services: {{app.a.test: {{\n{}}}}}\n", kZoneAndRegions, keys);
}

config::Settings settings_of(std::string_view text, const std::string& path) {
  Diagnostics diagnostics;
  auto settings = config::parse_settings(text, path, diagnostics);
  if (!settings) throw std::runtime_error(diagnostics.to_string());
  return std::move(*settings);
}

std::string messages_of(std::string_view text) {
  Diagnostics diagnostics;
  const bool accepted = config::parse_settings(text, "c", diagnostics).has_value();
  CHECK(accepted == (diagnostics.error_count() == 0));
  return std::string(trim(diagnostics.to_string()));
}

}  // namespace gslb::test
