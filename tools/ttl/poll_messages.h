#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/ttl/model/drill.h"

namespace gslb::ttl {

// Its id, the first two bytes, is left for the sender to set. `name` must be a valid name.
std::vector<uint8_t> encode_poll(const std::string& name, Family family, const Prefix& subnet);

// Nothing unless it is a DNS response.
std::optional<PollReply> decode_poll_reply(std::span<const uint8_t> wire);

}  // namespace gslb::ttl
