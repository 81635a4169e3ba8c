#include "server/fleet/encoding.h"

namespace gslb::fleet {

std::string from_base64(std::string_view text) {
  std::optional<std::string> bytes = parse_base64(text);
  if (!bytes) throw std::invalid_argument("it holds bad base64");
  return *std::move(bytes);
}

}  // namespace gslb::fleet
