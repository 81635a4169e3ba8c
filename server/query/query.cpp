#include "server/query/query.h"

#include "server/query/cookie.h"
#include "server/query/edns.h"
#include "zones/wire/message.h"

namespace gslb::query {
namespace {

// Pointers are not followed: nothing that we need of a query lies behind one.
void skip_name(zones::WireReader& reader) noexcept {
  for (uint8_t length = reader.u8(); length != 0; length = reader.u8()) {
    if (length >= kPointerMark >> 8) {
      reader.u8();
      return;
    }
    if (length > zones::kMaxLabelSize) reader.fail();
    reader.take(length);
  }
}

class QueryParser {
 public:
  QueryParser(zones::Bytes message, Query& query) noexcept : reader_(message), query_(query) {}

  void parse() noexcept {
    uint16_t answers = 0;
    uint16_t authorities = 0;
    uint16_t additionals = 0;
    reader_.numbers(query_.id, query_.flags, questions_, answers, authorities, additionals);
    query_.deserves_reply = reader_.ok() && (query_.flags & kFlagResponse) == 0;
    if (!query_.deserves_reply) return;

    read_questions();
    for (int i = 0; i < answers + authorities + additionals && reader_.ok(); ++i) {
      read_record(i >= answers + authorities);
    }
  }

  // Needs the cookie to have been checked.
  void judge() noexcept {
    const Opcode opcode = query_.opcode();
    if (opt_rcode_ == Rcode::kBadVers) {
      reject(Rcode::kBadVers);
    } else if (opcode != Opcode::kQuery && opcode != Opcode::kNotify && opcode != Opcode::kUpdate) {
      query_.question = {};
      reject(Rcode::kNotImp, ExtendedError::kNotSupported);
    } else if (opt_rcode_ != Rcode::kNoError || !reader_.ok() || !reader_.at_end() ||
               questions_ > 1) {
      reject(Rcode::kFormErr);
    } else if (opcode != Opcode::kQuery) {
      query_.is_errand = questions_ == 1;
      reject(Rcode::kRefused, ExtendedError::kNotSupported);
    } else if (questions_ == 0) {
      judge_cookie_request();
    } else {
      judge_question();
    }
  }

 private:
  void read_questions() noexcept {
    if (questions_ != 1) {
      for (int i = 0; i < questions_ && reader_.ok(); ++i) {
        skip_name(reader_);
        reader_.u32();
      }
      return;
    }
    const zones::Bytes start = reader_.rest();
    query_.spelled = zones::NameView::read(reader_);
    query_.type = zones::RecordType{reader_.u16()};
    class_ = reader_.u16();
    if (!reader_.ok()) return;
    query_.question = start.first(start.size() - reader_.rest().size());
    query_.name.assign_folded(query_.spelled);
  }

  void read_record(bool is_additional) noexcept {
    const size_t size_before = reader_.rest().size();
    skip_name(reader_);
    const bool owner_is_root = size_before - reader_.rest().size() == 1;
    uint16_t type = 0;
    uint16_t record_class = 0;
    uint32_t ttl = 0;
    reader_.numbers(type, record_class, ttl);
    const zones::Bytes rdata = reader_.sized();
    if (zones::RecordType{type} != zones::RecordType::kOpt) {
      if (zones::RecordType{type} == zones::RecordType::kTsig) query_.is_signed = true;
      return;
    }

    // RFC 6891 §6.1.1 and §6.1.2.
    const bool is_proper = is_additional && owner_is_root && !query_.edns;
    if (!query_.edns) opt_rcode_ = read_opt(record_class, ttl, rdata, query_.edns.emplace());
    if (!is_proper) opt_rcode_ = Rcode::kFormErr;
  }

  // RFC 7873 §5.4.
  void judge_cookie_request() noexcept {
    const CookieStatus status = query_.edns ? query_.edns->cookie_status : CookieStatus::kAbsent;
    if (status == CookieStatus::kAbsent) reject(Rcode::kFormErr);
    if (status == CookieStatus::kInvalid) reject(Rcode::kBadCookie);
  }

  void judge_question() noexcept {
    using enum zones::RecordType;
    const zones::RecordType type = query_.type;
    if (type == kOpt || type == kTsig || type == kNxname) {
      reject(Rcode::kFormErr, ExtendedError::kInvalidQueryType);
    } else if (type == kTkey || type == kMaila || type == kMailb) {
      reject(Rcode::kNotImp, ExtendedError::kNotSupported);
    } else if (type == kAxfr || type == kIxfr ||
               (class_ != zones::kClassIn && class_ != zones::kClassAny)) {
      query_.is_errand = class_ == zones::kClassIn;
      reject(Rcode::kRefused, ExtendedError::kNotSupported);
    }
  }

  void reject(Rcode rcode, std::optional<ExtendedError> reason = std::nullopt) noexcept {
    query_.rcode = rcode;
    query_.extended_error = reason;
  }

  zones::WireReader reader_;
  Query& query_;
  uint16_t questions_ = 0;
  uint16_t class_ = 0;
  Rcode opt_rcode_ = Rcode::kNoError;
};

// A subnet of length 0, in either form, leaves the client to be steered by its resolver.
void take_subnet(const Prefix& subnet, steering::Client& client) noexcept {
  if (!is_mapped(subnet)) {
    if (subnet.length > 0) client.subnet = subnet;
  } else if (subnet.length > kMappedPrefixLength) {
    client.subnet = {subnet.address.unmapped(),
                     static_cast<uint8_t>(subnet.length - kMappedPrefixLength)};
  }
}

}  // namespace

Query::Query(const Catalog& catalog, const Request& request) noexcept
    : message(request.message),
      source(request.source.unmapped()),
      transport(request.transport),
      now(request.now),
      client{.resolver = source, .nonce = request.rotation} {
  QueryParser parser(request.message, *this);
  parser.parse();
  if (!deserves_reply) return;
  if (edns && !edns->cookie.empty() && !catalog.cookie_secrets.empty()) {
    edns->cookie_status = check_cookie(catalog.cookie_secrets, edns->cookie, source, now);
  }
  if (edns && edns->subnet) take_subnet(*edns->subnet, client);
  parser.judge();
}

}  // namespace gslb::query
