#include "tools/bench/generator.h"

#include <cstring>

#include "server/query/protocol.h"
#include "zones/wire/record.h"

namespace gslb::bench {
namespace {

// After this long without a reply, what is outstanding is taken to be lost.
constexpr Duration kSilence = 200ms;
constexpr uint16_t kSubnetOptionCode = 8;

struct SteeredReply {
  zones::Bytes address;
  uint8_t scope = 0;
};

void skip_name(zones::WireReader& reader) {
  for (uint8_t length = reader.u8(); length != 0; length = reader.u8()) {
    reader.take(length >= 0xc0 ? 1 : length);
    if (length >= 0xc0) return;
  }
}

uint8_t scope_in(zones::Bytes options) {
  for (zones::WireReader reader(options); reader.ok();) {
    const uint16_t code = reader.u16();
    const zones::Bytes value = reader.take(reader.u16());
    if (code == kSubnetOptionCode && value.size() >= 4) return value[3];
  }
  return 0;
}

// The address is empty unless this is an authoritative NOERROR with one answer, of type A,
// and an RRSIG record after it exactly if one is wanted.
SteeredReply read_reply(zones::Bytes reply, bool wants_signature) {
  zones::WireReader reader(reply);
  reader.u16();
  const uint16_t flags = reader.u16();
  const uint16_t questions = reader.u16();
  const uint16_t answers = reader.u16();
  const int records = answers + reader.u16() + reader.u16();
  if (flags != (query::kFlagResponse | query::kFlagAuthoritative) || questions != 1 ||
      answers != (wants_signature ? 2 : 1))
    return {};
  skip_name(reader);
  reader.take(4);

  SteeredReply steered;
  for (int i = 0; i < records; ++i) {
    skip_name(reader);
    const auto type = static_cast<zones::RecordType>(reader.u16());
    reader.take(6);
    const zones::Bytes data = reader.take(reader.u16());
    if (i == 0 && type == zones::RecordType::kA) steered.address = data;
    if (i == 1 && wants_signature && type != zones::RecordType::kRrsig) return {};
    if (type == zones::RecordType::kOpt) steered.scope = scope_in(data);
  }
  return reader.ok() ? steered : SteeredReply{};
}

bool is_echo_of(const std::string& query, zones::Bytes reply) {
  return reply.size() == query.size() && std::memcmp(&reply[2], &query[2], query.size() - 2) == 0;
}

}  // namespace

Generator::Generator(Wire& wire, const SocketAddress& server, const Workload& workload)
    : wire_(wire), server_(server), workload_(workload), pending_(UINT16_MAX + 1) {}

Score Generator::saturate(Duration length, size_t in_flight) {
  timing_ = false;
  uint64_t lost = 0;
  Time last_send = steady_now();
  for (const Time end = last_send + length; steady_now() < end; collect()) {
    if (score_.sent + Wire::kBurst <= score_.replies + lost + in_flight) {
      send(Wire::kBurst);
      last_send = steady_now();
    } else if (steady_now() - last_send > kSilence) {
      lost = score_.sent - score_.replies;
    }
  }
  return finish();
}

Score Generator::pace(Duration length, double per_second) {
  timing_ = true;
  const Time began = steady_now();
  for (Duration elapsed{}; elapsed < length; elapsed = steady_now() - began) {
    send_due(elapsed, per_second, 1);
    collect();
  }
  return finish();
}

void Generator::send_due(Duration elapsed, double per_second, size_t burst) {
  const auto due = static_cast<uint64_t>(to_seconds(elapsed) * per_second);
  if (score_.sent <= due) send(burst);
}

void Generator::collect() {
  wire_.receive([this](zones::Bytes reply) { check(reply); });
}

void Generator::send(size_t count) {
  const Time now = steady_now();
  for (std::string& message : std::span(outgoing_).first(count)) {
    const auto id = static_cast<uint16_t>(next_);
    pending_[id] = {&workload_[next_++ % workload_.size()], now};
    message = pending_[id].query->wire;
    message[0] = static_cast<char>(id >> 8);
    message[1] = static_cast<char>(id);
  }
  wire_.send(server_, std::span(outgoing_).first(count));
  score_.sent += count;
}

void Generator::check(zones::Bytes reply) {
  const Pending pending = std::exchange(pending_[zones::WireReader(reply).u16()], {});
  if (pending.query == nullptr) return;
  ++score_.replies;
  const auto [address, scope] = read_reply(reply, pending.query->wants_signature);
  if (address.size() == 4 && address[0] == 10 &&
      (address[2] << 8 | address[3]) == pending.query->service) {
    score_.nearest += address[1] == pending.query->nearest_region;
    score_.scope_bits += scope;
  } else if (!is_echo_of(pending.query->wire, reply)) {
    return;
  }
  ++score_.correct;
  if (timing_) score_.latencies_us.push_back(to_seconds(steady_now() - pending.sent) * 1e6);
}

Score Generator::finish() {
  for (const Time end = steady_now() + kSilence;
       score_.replies < score_.sent && steady_now() < end;) {
    collect();
  }
  return take_score();
}

}  // namespace gslb::bench
