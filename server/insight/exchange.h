#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/result.h"
#include "server/query/reply.h"
#include "zones/wire/record.h"

// Queries and replies as a client sees them.
namespace gslb::insight {

struct TextRecord {
  query::Section section = query::Section::kAnswer;
  std::string name;
  std::string type;
  uint32_t ttl = 0;
  std::string data;
};

struct TextReply {
  std::string rcode;
  bool authoritative = false;
  int scope = 0;  // Of EDNS Client Subnet.
  std::vector<TextRecord> records;
};

Result<TextReply> decode_reply(zones::Bytes wire);

// The whole of the responder's reply, as over TCP.
Result<TextReply> ask_responder(const query::Snapshot& snapshot, zones::NameView name,
                                zones::RecordType type, const steering::Client& client = {});

}  // namespace gslb::insight
