#include "server/query/reply_writer.h"

#include <algorithm>
#include <array>

#include "server/query/edns.h"
#include "server/query/name_compressor.h"
#include "zones/wire/rdata.h"

namespace gslb::query {
namespace {

using SectionCounts = std::array<uint16_t, 3>;

// Writes the records that follow the question.
class SetWriter {
 public:
  SetWriter(const Query& query, zones::WireWriter& writer) noexcept
      : writer_(writer), names_(query.spelled), rotation_(query.client.nonce) {}

  // False when they do not fit.
  bool write_all(const Reply& reply, SectionCounts& counts) noexcept {
    for (const ReplySet& set : reply.sets) {
      const size_t start = writer_.size();
      records_ = 0;
      std::visit([&](const auto& data) { write_set(set, data); }, set.data);
      if (writer_.ok()) {
        counts[static_cast<size_t>(set.section)] += records_;
        continue;
      }
      if (!set.is_optional) return false;
      writer_.rewind(start);
      names_.forget_from(start);
    }
    return true;
  }

 private:
  template <typename WriteRdata>
  void write_record(const ReplySet& set, WriteRdata write_data) noexcept {
    names_.write(set.owner, writer_);
    writer_.numbers(static_cast<uint16_t>(set.type), zones::kClassIn, set.ttl);
    writer_.sized_by(write_data);
    ++records_;
  }

  // Signatures cover a set in canonical order (RFC 4034 §6.3), so they hold however it is rotated.
  [[nodiscard]] size_t first_of(size_t count) const noexcept { return (count * rotation_) >> 32; }

  void write_set(const ReplySet& set, const zones::RdataList& rdatas) noexcept {
    if (set.type != zones::RecordType::kA && set.type != zones::RecordType::kAaaa)
      return write_run(set, rdatas);
    // The records of an address set are all of one size.
    const zones::Bytes packed = rdatas.packed();
    const size_t start = first_of(rdatas.count()) * zones::RdataPacking::size(packed.data());
    write_run(set, zones::RdataList(packed.subspan(start)));
    write_run(set, zones::RdataList(packed.first(start)));
  }

  void write_run(const ReplySet& set, const zones::RdataList& rdatas) noexcept {
    const zones::RdataLayout layout = zones::layout_of(set.type);
    for (const zones::Bytes rdata : rdatas) {
      if (!writer_.ok()) return;
      write_record(set, [&] { write_rdata(layout, rdata); });
    }
  }

  void write_set(const ReplySet& set, zones::NameView target) noexcept {
    write_record(set, [&] { names_.write(target, writer_); });
  }

  void write_set(const ReplySet& set, Addresses addresses) noexcept {
    size_t at = first_of(addresses.size());
    for (size_t left = addresses.size(); left > 0; --left) {
      write_record(set, [&] { writer_.put(addresses[at].bytes()); });
      if (++at == addresses.size()) at = 0;
    }
  }

  void write_set(const ReplySet& set, const HintedBindings& bindings) noexcept {
    for (const zones::Bytes rdata : bindings.rdatas) {
      write_record(set, [&] { bindings.write(rdata, set.owner, writer_); });
    }
  }

  void write_rdata(zones::RdataLayout layout, zones::Bytes rdata) noexcept {
    zones::WireReader reader(rdata);
    if (layout.may_compress) {
      writer_.put(reader.take(layout.offset));
      for (int i = 0; i < layout.names; ++i) names_.write(zones::NameView::read(reader), writer_);
    }
    writer_.put(reader.rest());
  }

  zones::WireWriter& writer_;
  NameCompressor names_;
  uint64_t rotation_;
  uint16_t records_ = 0;  // Of the set in hand.
};

uint16_t header_flags(const Query& query, const Reply& reply, bool truncated) noexcept {
  // Other opcodes give these bits other meanings.
  const uint16_t echoed = query.opcode() == Opcode::kQuery
                              ? kFlagRecursionDesired | kFlagCheckingDisabled
                              : kOpcodeMask;
  return kFlagResponse | (query.flags & echoed) | (reply.authoritative ? kFlagAuthoritative : 0) |
         (truncated ? kFlagTruncated : 0) | (static_cast<uint16_t>(reply.rcode) & kRcodeMask);
}

}  // namespace

Outcome write_reply(const Catalog& catalog, const Query& query, const Reply& reply,
                    std::span<uint8_t> buffer) noexcept {
  CHECK(buffer.size() >= kMinUdpReplySize);
  const ReplyOpt opt(catalog, query, reply);
  zones::WireWriter writer(buffer.first(std::min(buffer.size(), query.reply_limit()) - opt.size()));
  writer.rewind(kHeaderSize);
  writer.put(query.question);

  SectionCounts counts{};
  const bool truncated = reply.truncated || !SetWriter(query, writer).write_all(reply, counts);
  if (truncated) {
    writer.rewind(kHeaderSize + query.question.size());
    counts = {};
  }
  opt.write(buffer.subspan(writer.size()));

  const uint16_t questions = query.question.empty() ? 0 : 1;
  const uint16_t additionals = counts[2] + (query.edns ? 1 : 0);
  zones::WireWriter(buffer).numbers(query.id, header_flags(query, reply, truncated), questions,
                                    counts[0], counts[1], additionals);
  return {.size = writer.size() + opt.size(),
          .rcode = reply.rcode,
          .truncated = truncated,
          .steered = truncated ? std::nullopt : reply.steered};
}

}  // namespace gslb::query
