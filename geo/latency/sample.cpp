#include "geo/latency/sample.h"

#include "base/text.h"
#include "geo/address_bits.h"

namespace gslb::geo {

Prefix subnet_of(const IpAddress& client) {
  const IpAddress plain = without_carrier(client);
  const uint8_t length = subnet_length(plain.family());
  return {plain.masked(length), length};
}

Prefix block_of(const Prefix& subnet) {
  const uint8_t length = block_length(subnet.address.family());
  return {subnet.address.masked(length), length};
}

std::optional<IpAddress> parse_client_subnet(std::string_view client) {
  const Result<Prefix> network = Prefix::parse(trim(client));
  if (!network || network->length < subnet_length(network->address.family())) return std::nullopt;
  const IpAddress subnet = subnet_of(network->address).address;
  return subnet.is_unspecified() ? std::nullopt : std::optional(subnet);
}

}  // namespace gslb::geo
