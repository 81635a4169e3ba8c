#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/result.h"
#include "server/query/reply.h"
#include "zones/record.h"

// Queries and replies as a client sees them.
namespace gslb {

struct TextRecord {
  Section section = Section::kAnswer;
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

Result<TextReply> decode_reply(Bytes wire);

// The whole of the responder's reply, as over TCP.
Result<TextReply> ask_responder(const Snapshot& snapshot, NameView name, RecordType type,
                                const Client& client = {});

}  // namespace gslb
