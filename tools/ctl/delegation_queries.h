#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/insight/exchange.h"
#include "zones/wire/name.h"

// What resolvers and other people's nameservers say of a zone. Names are in lower case, with a
// final dot.
namespace gslb::ctl {

using Answers = std::set<std::string>;

enum class Asking : uint8_t { kAuthority, kResolver, kResolverWithoutValidation };

Result<insight::TextReply> ask_server(const SocketAddress& server, zones::NameView name,
                                      zones::RecordType type, Asking asking);

// The data of the answer's records of this type. It is an error if there are none.
Result<Answers> answers_in(const Result<insight::TextReply>& reply, zones::RecordType type);

// Of both families.
Answers resolve_addresses(const SocketAddress& resolver, zones::NameView name);

// Each nameserver of a delegation, with its glue.
using Referral = std::map<std::string, Answers>;

struct ParentReply {
  std::string server;
  enum class Kind : uint8_t { kReferral, kNoDelegation, kServesTheZoneToo, kUnusable } kind;
  Referral referral;
  std::string trouble;
};

// Finds the zone above `zone` through the resolver, and asks each of its nameservers. A resolver
// cannot say what they would: it prefers the zone's own records (RFC 2181 §5.4.1).
Result<std::vector<ParentReply>> ask_parent(const SocketAddress& resolver, zones::NameView zone);

}  // namespace gslb::ctl
