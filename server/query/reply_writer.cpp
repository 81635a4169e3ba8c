#include "server/query/reply_writer.h"

#include <algorithm>
#include <array>

#include "server/query/edns.h"
#include "server/query/name_compressor.h"
#include "zones/rdata.h"

namespace gslb {
namespace {

using SectionCounts = std::array<uint16_t, 3>;

size_t size_limit(const Query& query) noexcept {
  if (query.transport == Transport::kTcp) return kMaxTcpReplySize;
  return std::clamp<size_t>(query.edns ? query.edns->udp_size : 0, kMinUdpReplySize,
                            kMaxUdpReplySize);
}

// Writes the records that follow the question.
class SetWriter {
 public:
  SetWriter(const Query& query, WireWriter& writer) noexcept
      : writer_(writer), names_(query.spelled) {}

  // Nothing when they do not fit.
  std::optional<SectionCounts> write_all(const Reply& reply) noexcept {
    SectionCounts counts{};
    for (const ReplySet& set : reply.sets) {
      const size_t start = writer_.size();
      records_ = 0;
      std::visit([&](const auto& data) { write_set(set, data); }, set.data);
      if (writer_.ok()) {
        counts[static_cast<size_t>(set.section)] += records_;
        continue;
      }
      if (!set.is_optional) return std::nullopt;
      writer_.rewind(start);
      names_.forget_from(start);
    }
    return counts;
  }

 private:
  template <typename WriteRdata>
  void write_record(const ReplySet& set, WriteRdata write_data) noexcept {
    names_.write(set.owner, writer_);
    writer_.u32(static_cast<uint32_t>(set.type) << 16 | kClassIn);
    writer_.u32(set.ttl);
    writer_.sized_by(write_data);
    ++records_;
  }

  void write_set(const ReplySet& set, const RdataList& rdatas) noexcept {
    const RdataLayout layout = layout_of(set.type);
    for (const Bytes rdata : rdatas) {
      if (!writer_.ok()) return;
      write_record(set, [&] { write_rdata(layout, rdata); });
    }
  }

  void write_set(const ReplySet& set, NameView target) noexcept {
    write_record(set, [&] { names_.write(target, writer_); });
  }

  void write_set(const ReplySet& set, Addresses addresses) noexcept {
    for (const IpAddress& address : addresses) {
      write_record(set, [&] { writer_.put(address.bytes()); });
    }
  }

  void write_set(const ReplySet& set, const HintedBindings& bindings) noexcept {
    for (const Bytes rdata : bindings.rdatas) {
      const ServiceBinding binding(rdata);
      write_record(set, [&] {
        if (!binding.points_at(set.owner)) return writer_.put(rdata);
        writer_.put(rdata.first(rdata.size() - binding.parameters.size()));
        write_parameters(binding.parameters, bindings);
      });
    }
  }

  void write_rdata(RdataLayout layout, Bytes rdata) noexcept {
    WireReader reader(rdata);
    if (layout.may_compress) {
      writer_.put(reader.take(layout.offset));
      for (int i = 0; i < layout.names; ++i) names_.write(NameView::read(reader), writer_);
    }
    writer_.put(reader.rest());
  }

  // Keys must ascend (RFC 9460 §2.2), so each hint goes in its place, instead of any written there.
  void write_parameters(Bytes parameters, const HintedBindings& bindings) noexcept {
    for (const Family family : kFamilies) {
      const std::optional<Addresses>& hint = bindings.hints[static_cast<size_t>(family)];
      if (!hint) continue;
      const uint16_t key = ServiceBinding::hint_key(family);
      writer_.put(take_parameters_below(key, parameters));
      take_parameters_below(key + 1, parameters);
      if (hint->empty()) continue;
      writer_.u16(key);
      writer_.sized_by([&] {
        for (const IpAddress& address : *hint) writer_.put(address.bytes());
      });
    }
    writer_.put(parameters);
  }

  static Bytes take_parameters_below(uint16_t key, Bytes& parameters) noexcept {
    const Bytes all = parameters;
    for (WireReader reader(all); !reader.at_end() && reader.u16() < key;) {
      reader.sized();
      parameters = reader.rest();
    }
    return all.first(all.size() - parameters.size());
  }

  WireWriter& writer_;
  NameCompressor names_;
  uint16_t records_ = 0;  // Of the set in hand.
};

void write_header(const Query& query, const Reply& reply, std::optional<SectionCounts> counts,
                  WireWriter writer) noexcept {
  // Other opcodes give these bits other meanings.
  const uint16_t echoed = query.opcode() == Opcode::kQuery
                              ? kFlagRecursionDesired | kFlagCheckingDisabled
                              : kOpcodeMask;
  const auto [answers, authorities, additionals] = counts.value_or(SectionCounts{});
  writer.u16(query.id);
  writer.u16(kFlagResponse | (query.flags & echoed) |
             (reply.authoritative ? kFlagAuthoritative : 0) | (counts ? 0 : kFlagTruncated) |
             (static_cast<uint16_t>(reply.rcode) & kRcodeMask));
  writer.u16(query.question.empty() ? 0 : 1);
  writer.u16(answers);
  writer.u16(authorities);
  writer.u16(additionals + (query.edns ? 1 : 0));
}

}  // namespace

Outcome write_reply(const Catalog& catalog, const Query& query, const Reply& reply,
                    std::span<uint8_t> buffer) noexcept {
  CHECK(buffer.size() >= kMinUdpReplySize);
  const ReplyOpt opt(catalog, query, reply);
  const size_t opt_size = opt.size();
  WireWriter writer(buffer.first(std::min(buffer.size(), size_limit(query)) - opt_size));
  writer.rewind(kHeaderSize);
  writer.put(query.question);

  const auto counts = reply.truncated ? std::nullopt : SetWriter(query, writer).write_all(reply);
  if (!counts) writer.rewind(kHeaderSize + query.question.size());
  write_header(query, reply, counts, WireWriter(buffer));

  WireWriter opt_writer(buffer.subspan(writer.size(), opt_size));
  opt.write(opt_writer);
  CHECK(opt_writer.ok() && opt_writer.size() == opt_size);
  return {.size = writer.size() + opt_size,
          .rcode = reply.rcode,
          .truncated = !counts,
          .valid_cookie = query.has_valid_cookie(),
          .steered = counts ? reply.steered : std::nullopt};
}

}  // namespace gslb
