#include "server/insight/explain.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "server/insight/exchange.h"
#include "server/insight/explain_steering.h"
#include "zones/file/record_format.h"

namespace gslb::insight {
namespace {

using nlohmann::json;

constexpr std::array kSectionNames{"answer", "authority", "additional"};

// Bits past the length are dropped, as a resolver would drop them.
Result<Prefix> parse_client(std::string_view text) {
  const size_t slash = text.find('/');
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address) return failure("\"{}\" is not an address or a subnet such as 49.36.100.0/24", text);
  const uint64_t bits = address_bits(address->family());
  const auto length =
      slash == std::string_view::npos ? bits : parse_unsigned(text.substr(slash + 1));
  if (!length || *length > bits) return failure("\"{}\" needs a length from 0 to {}", text, bits);

  Prefix subnet{address->masked(static_cast<int>(*length)), static_cast<uint8_t>(*length)};
  if (!subnet.address.is_v4() && subnet.address.is_v4_mapped()) {
    subnet = {subnet.address.unmapped(), static_cast<uint8_t>(subnet.length - 96)};
  }
  return subnet;
}

Result<zones::RecordType> parse_question_type(std::string_view text) {
  if (text.empty()) return zones::RecordType::kA;
  const auto type =
      equal_ignoring_case(text, "ANY") ? zones::RecordType::kAny : zones::parse_record_type(text);
  if (!type) return failure("\"{}\" is not a record type such as A, AAAA or MX", text);
  return *type;
}

std::string without_final_dot(zones::NameView name) {
  std::string text = name.to_string();
  if (!name.is_root()) text.pop_back();
  return text;
}

// Where a question leads within its zone.
struct Terminus {
  std::optional<zones::RRset> steered;
  std::string wildcard;
};

// The reply does not say which service had a part in it, least of all when it is SERVFAIL.
Terminus follow_aliases(const zones::Zone& zone, zones::Name name, zones::RecordType type) {
  Terminus end;
  // A signed zone answers these at the name itself, even at an alias.
  if (zone.keys() != nullptr &&
      (type == zones::RecordType::kRrsig || type == zones::RecordType::kNsec))
    return end;
  for (size_t length = 0; length < query::kMaxChainLength && name.view().is_within(zone.origin());
       ++length) {
    const zones::Match match = zone.match(name);
    if (match.kind == zones::Match::Kind::kAbsent || match.node.is_cut()) break;
    if (match.kind == zones::Match::Kind::kBelowDname) {
      const auto target = zones::Name::join(
          name.view().labels_before(match.encloser_size),
          zones::NameView(match.node.get(zones::RecordType::kDname).rdatas.front()));
      if (!target || type == zones::RecordType::kCname || type == zones::RecordType::kAny) break;
      name = zones::Name::folded(*target);
      continue;
    }
    if (match.kind == zones::Match::Kind::kWildcard) {
      end.wildcard = "*." + without_final_dot(name.view().suffix(match.encloser_size));
    }
    const zones::RRsetList all = match.node.rrsets();
    const bool any = type == zones::RecordType::kAny && !all.empty();
    const std::optional<zones::RRset> asked = any ? all.front() : match.node.find(type);
    const std::optional<zones::RRset> rrset =
        asked ? asked : match.node.find(zones::RecordType::kCname);
    if (rrset && rrset->is_steered()) end.steered = rrset;
    if (!rrset || asked || end.steered) break;
    name = zones::Name::folded(zones::NameView(rrset->rdatas.front()));
  }
  return end;
}

// Address hints come from both families; the first that the service has is the one explained.
Family family_behind(const zones::RRset& rrset, const model::Service& service) {
  const bool ipv6 = rrset.type == zones::RecordType::kAaaa || !service.pool->serves(Family::kIpv4);
  return ipv6 ? Family::kIpv6 : Family::kIpv4;
}

std::string summarise_unsteered(const TextReply& reply, const zones::Zone* zone,
                                zones::RecordType type) {
  if (zone == nullptr) return "the name is in no zone that is served here";
  const auto has = [&](query::Section section, std::string_view kind) {
    return std::ranges::any_of(reply.records, [&](const TextRecord& record) {
      return record.section == section && record.type == kind;
    });
  };
  const char* subject = has(query::Section::kAnswer, "CNAME") ? "the alias's target" : "the name";
  if (reply.rcode == "NXDOMAIN") return fmt::format("{} does not exist", subject);
  if (reply.rcode != "NOERROR") return "the question is answered with " + reply.rcode;
  if (has(query::Section::kAuthority, "SOA")) {
    return fmt::format("{} exists, but has no {} record", subject, to_string(type));
  }
  if (has(query::Section::kAuthority, "NS"))
    return fmt::format("{} is delegated to other servers", subject);
  return "this answer is not steered: every client gets it";
}

std::string summarise_steered(const json& steering) {
  const std::string reason = steering["reason"];
  const json& region = steering["region"];
  return region.is_null() ? reason
                          : fmt::format("sent to {}: {}", region.get<std::string>(), reason);
}

// Those of the name that was asked for, or else of the service that a CNAME led to.
std::vector<std::string> objects_behind(const ServerState& state, zones::NameView name,
                                        const Terminus& end) {
  if (!state.objects_behind) return {};
  std::vector<std::string> sentences = state.objects_behind(without_final_dot(name));
  if (!sentences.empty() || !end.steered) return sentences;
  return state.objects_behind(state.model->services[end.steered->service].name);
}

// `answer` and `ttl` are those of the last RRset, the one that a client acts on.
void add_records(json& explanation, const TextReply& reply) {
  const TextRecord* previous = nullptr;
  for (const TextRecord& record : reply.records) {
    explanation["records"].push_back(
        {{"section", kSectionNames.at(static_cast<size_t>(record.section))},
         {"name", record.name},
         {"type", record.type},
         {"ttl", record.ttl},
         {"data", record.data}});
    if (record.section != query::Section::kAnswer) continue;
    if (previous != nullptr && (previous->name != record.name || previous->type != record.type)) {
      explanation["answer"].clear();
    }
    explanation["answer"].push_back(record.data);
    explanation["ttl"] = record.ttl;
    previous = &record;
  }
}

}  // namespace

Result<ExplainQuestion> ExplainQuestion::parse(std::string_view name, std::string_view client,
                                               std::string_view type, std::string_view resolver) {
  if (trim(name).empty()) return failure("name: a domain name is needed");
  const auto parsed_name = zones::Name::parse(trim(name));
  if (!parsed_name) return failure("name: {}", parsed_name.error().message);
  const auto parsed_type = parse_question_type(trim(type));
  if (!parsed_type) return failure("type: {}", parsed_type.error().message);

  ExplainQuestion question{.name = zones::Name::folded(*parsed_name), .type = *parsed_type};
  if (!trim(client).empty()) {
    const auto subnet = parse_client(trim(client));
    if (!subnet) return failure("client: {}", subnet.error().message);
    question.subnet = *subnet;
  }
  if (!trim(resolver).empty()) {
    const auto address = IpAddress::parse(trim(resolver));
    if (!address) return failure("resolver: {}", address.error().message);
    question.resolver = address->unmapped();
  }
  return question;
}

json explain_answer(const ServerState& state, const ExplainQuestion& question,
                    const geo::GeoDatabases* places) {
  steering::Client client{.resolver = question.resolver.value_or(IpAddress())};
  if (question.subnet && question.subnet->length > 0) client.subnet = question.subnet;
  const auto decoded = ask_responder(state.snapshot(), question.name, question.type, client);
  const TextReply reply = decoded ? *decoded : TextReply{.rcode = decoded.error().message};
  const zones::Zone* zone = state.catalog->zones.find(question.name);
  const Terminus end =
      zone != nullptr ? follow_aliases(*zone, question.name, question.type) : Terminus();

  json explanation{{"name", without_final_dot(question.name)},
                   {"type", to_string(question.type)},
                   {"client", question.subnet ? json(question.subnet->to_string()) : json()},
                   {"resolver", question.resolver ? json(question.resolver->to_string()) : json()},
                   {"live", !state.presumed_healthy},
                   {"zone", zone != nullptr ? json(without_final_dot(zone->origin())) : json()},
                   {"wildcard", end.wildcard.empty() ? json() : json(end.wildcard)},
                   {"rcode", reply.rcode},
                   {"answer", json::array()},
                   {"ttl", nullptr},
                   {"scope", reply.scope},
                   {"records", json::array()},
                   {"steering", nullptr}};
  add_records(explanation, reply);
  if (end.steered) {
    const model::ServiceId id = end.steered->service;
    const Family family = family_behind(*end.steered, state.model->services[id]);
    explanation["steering"] = explain_steering(state, id, family, client, places);
  }
  explanation["summary"] = end.steered ? summarise_steered(explanation["steering"])
                                       : summarise_unsteered(reply, zone, question.type);
  explanation["kubernetes"] = objects_behind(state, question.name, end);
  return explanation;
}

}  // namespace gslb::insight
