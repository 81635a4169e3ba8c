#include "server/query/responder.h"

#include "server/query/lookup.h"
#include "server/query/reply.h"
#include "server/query/reply_writer.h"

namespace gslb::query {

Outcome respond(const Snapshot& snapshot, const Request& request, std::span<uint8_t> reply,
                OnlineSigner* signer) noexcept {
  return respond(snapshot, Query(*snapshot.catalog, request), reply, signer);
}

Outcome respond(const Snapshot& snapshot, const Query& query, std::span<uint8_t> reply,
                OnlineSigner* signer) noexcept {
  if (!query.deserves_reply) return {};
  // The client's place in the atlas is rarely cached, and can arrive while the name is looked up.
  if (!query.lead.match) snapshot.catalog->atlas->prefetch(query.client.address());
  Reply content(query.rcode, query.extended_error);
  if (query.needs_lookup()) look_up(snapshot, query, signer, content);
  return write_reply(*snapshot.catalog, query, content, reply);
}

Outcome respond_truncated(const Catalog& catalog, const Query& query,
                          std::span<uint8_t> reply) noexcept {
  if (!query.deserves_reply) return {};
  Reply content(query.rcode, query.extended_error);
  content.truncated = true;
  return write_reply(catalog, query, content, reply);
}

QueryClass classify(const Catalog& catalog, const Query& query) noexcept {
  if (!query.needs_lookup()) return QueryClass::kInvalid;
  const zones::Zone* zone = catalog.zones.find(query.name);
  if (zone == nullptr) return QueryClass::kForeignZone;
  const bool is_absent = zone->match(query.name).kind == zones::Match::Kind::kAbsent;
  return is_absent ? QueryClass::kAbsentName : QueryClass::kRealName;
}

}  // namespace gslb::query
