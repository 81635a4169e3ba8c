#include "tests/query/exchange.h"

#include "base/text.h"
#include "server/query/look_ahead.h"
#include "tests/support/must.h"

namespace gslb::test {
namespace {

void require(bool condition, const char* fault) {
  if (!condition) throw std::runtime_error(fault);
}

void pass_name(zones::WireReader& reader) {
  for (uint8_t length = reader.u8(); length != 0; length = reader.u8()) {
    reader.take(length >= 0xc0 ? 1 : length);
    if (length >= 0xc0) return;
  }
}

void read_opt_fields(uint16_t udp_size, uint32_t ttl, zones::Bytes options, Exchange& reply) {
  require(!std::exchange(reply.has_opt, true), "two OPT records");
  reply.udp_size = udp_size;
  reply.version = ttl >> 16;
  reply.opt_flags = ttl;
  for (zones::WireReader reader(options); !reader.at_end();) {
    const uint16_t code = reader.u16();
    const bool is_new = reply.options.emplace(code, to_hex(zones::to_chars(reader.sized()))).second;
    require(is_new && reader.ok(), "a repeated or malformed option");
  }
}

// Also checks what ldns lets pass.
void read_raw_fields(Exchange& reply) {
  zones::WireReader reader(zones::to_bytes(reply.wire).subspan(2));
  reply.flags = reader.u16();
  reply.questions = reader.u16();
  int records = 0;
  for (int section = 0; section < 3; ++section) records += reader.u16();
  for (int i = 0; i < reply.questions + records; ++i) {
    pass_name(reader);
    const zones::RecordType type{reader.u16()};
    const uint16_t record_class = reader.u16();
    if (i < reply.questions) continue;
    const uint32_t ttl = reader.u32();
    const zones::Bytes rdata = reader.sized();
    if (type == zones::RecordType::kOpt) read_opt_fields(record_class, ttl, rdata, reply);
  }
  require(reader.ok() && reader.at_end(), "the counts do not match the records");
}

std::string shorten(std::string text) {
  constexpr std::string_view kOrigin = ".example.com.";
  for (size_t at = 0; (at = text.find(kOrigin)) != std::string::npos;)
    text.erase(at, kOrigin.size());
  return text == kOrigin.substr(1) ? "@" : text;
}

std::string brief_section(const std::vector<ReplyRecord>& records) {
  std::string text;
  for (const ReplyRecord& record : records) {
    text += fmt::format("{} {} {}", text.empty() ? "" : ",", shorten(record.name), record.type);
    if (record.type != "SOA") text += " " + shorten(std::string(trim(record.data)));
  }
  return text;
}

}  // namespace

query::Request Asker::request(std::string_view message) const {
  return {zones::to_bytes(message), must(IpAddress::parse(address)), transport, now, rotation};
}

std::string Exchange::brief() const {
  return fmt::format("{}{}{} |{} |{} |{}", rcode, authoritative ? " aa" : "",
                     truncated ? " tc" : "", brief_section(answer), brief_section(authority),
                     brief_section(additional));
}

Exchange read_reply(const query::Outcome& outcome, std::span<const uint8_t> buffer) {
  if (outcome.size == 0) return {};
  const std::string wire(zones::to_chars(buffer.first(outcome.size)));
  Exchange reply{decode_reply(wire), outcome, wire};
  read_raw_fields(reply);
  return reply;
}

Exchange send_bytes(const query::Snapshot& snapshot, std::string_view message, const Asker& asker) {
  std::array<uint8_t, query::kMaxTcpReplySize> buffer;
  const query::Query query(*snapshot.catalog, asker.request(message));
  Exchange exchange = read_reply(query::respond(snapshot, query, buffer, asker.signer), buffer);
  exchange.had_valid_cookie = query.has_valid_cookie();
  // A second answer would count against a signer's budgets.
  if (asker.signer == nullptr) {
    std::array batch{query, query};
    query::look_ahead(snapshot, batch);
    const size_t size = query::respond(snapshot, batch[0], buffer).size;
    require(zones::to_chars(std::span(buffer).first(size)) == exchange.wire,
            "the reply is another in a batch");
  }
  return exchange;
}

Exchange ask(const query::Snapshot& snapshot, const RawQuery& query, const Asker& asker) {
  return send_bytes(snapshot, query.wire(), asker);
}

Exchange ask_for(const query::Snapshot& snapshot, std::string_view subnet, RawQuery query,
                 const Asker& asker) {
  if (!query.opt) query.opt.emplace();
  query.opt->options.push_back(subnet_option(subnet));
  return ask(snapshot, query, asker);
}

const query::Snapshot& sample() {
  static const query::Snapshot snapshot = snapshot_of(sample_site());
  return snapshot;
}

query::Snapshot example_zone(std::string lines, std::vector<model::Service> services) {
  return snapshot_of({{{"example.com", std::move(lines)}}, std::move(services)});
}

}  // namespace gslb::test
