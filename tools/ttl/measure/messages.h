#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/time.h"

namespace gslb::ttl {

// Addresses, and the targets of aliases in lower case without a final dot.
using Targets = std::set<std::string>;

struct PollReply {
  uint16_t id = 0;
  Targets targets;
  std::chrono::seconds ttl{};  // The shortest among them.
  bool by_subnet = false;      // Its ECS scope was not zero.
  std::string refusal;         // Why there are no targets.
};

// Its id, the first two bytes, is left for the sender to set. `name` must be a valid name.
std::vector<uint8_t> encode_poll(const std::string& name, Family family, const Prefix& subnet);

// Nothing unless it is a DNS response.
std::optional<PollReply> decode_poll_reply(std::span<const uint8_t> wire);

}  // namespace gslb::ttl
