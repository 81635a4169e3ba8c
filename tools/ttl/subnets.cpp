#include "tools/ttl/subnets.h"

#include <algorithm>
#include <set>

namespace gslb::ttl {
namespace {

// Long runs of addresses with nothing private or reserved in them. They are only ever named in
// queries, never sent to.
std::vector<Prefix> public_blocks() {
  std::vector<Prefix> blocks;
  for (const char* block : {"32.0.0.0/3", "64.0.0.0/3", "176.0.0.0/4", "208.0.0.0/4"}) {
    blocks.push_back(*Prefix::parse(block));
  }
  return blocks;
}

}  // namespace

std::vector<Prefix> sample_subnets(std::span<const Prefix> blocks, size_t count) {
  if (blocks.empty()) {
    std::vector<Prefix> subnets = sample_subnets(public_blocks(), count);
    subnets.resize(count);
    return subnets;
  }
  std::set<Prefix> subnets;
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Prefix& block = blocks[index];
    const uint8_t length = block.address.is_v4() ? 24 : 48;
    if (block.length >= length) {
      subnets.insert(block);
      continue;
    }
    const uint64_t available = uint64_t{1} << (length - block.length);
    const uint64_t wanted = std::max<uint64_t>((count + index) / blocks.size(), 1);
    for (uint64_t taken = 0; taken < wanted; ++taken) {
      const uint64_t offset = taken * available / wanted << (64 - length);
      subnets.insert(
          {IpAddress::from_bits(block.address.family(), block.address.high() + offset), length});
    }
  }
  return {subnets.begin(), subnets.end()};
}

}  // namespace gslb::ttl
