#include "probes/client/http.h"

#include <fmt/format.h>

#include "base/text.h"

namespace gslb::probes {

std::optional<std::string_view> find_header(std::span<const HttpHeader> headers,
                                            std::string_view name) {
  for (const HttpHeader& candidate : headers) {
    if (equal_ignoring_case(candidate.name, name)) return candidate.value;
  }
  return std::nullopt;
}

std::string to_authority(const Destination& destination) {
  const auto& [host, port] = destination;
  if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

}  // namespace gslb::probes
