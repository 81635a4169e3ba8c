#include "tools/importer/route53/record_set.h"

#include <algorithm>

#include "base/text.h"
#include "tools/importer/record_text.h"
#include "zones/file/field_reader.h"

namespace gslb::importer {
namespace {

// Route 53's escapes are octal, and a zone file's decimal.
std::string with_decimal_escapes(std::string_view text) {
  std::string converted;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 3);
    const auto is_octal = [](char c) { return c >= '0' && c <= '7'; };
    if (text[at] == '\\' && digits.size() == 3 && std::ranges::all_of(digits, is_octal)) {
      converted += fmt::format("\\{:03}", std::stoi(std::string(digits), nullptr, 8));
      at += 3;
    } else if (text[at] == '\\') {
      converted += text.substr(at++, 2);
    } else {
      converted += text[at];
    }
  }
  return converted;
}

zones::Name read_domain_name(Fields& fields, const char* key, Findings& findings) {
  const std::string text = fields.required_text(key);
  if (text.empty()) return {};
  const auto name = zones::Name::parse(with_decimal_escapes(trim(text)));
  if (name) return zones::Name::folded(*name);
  findings.error(fields.where(), "{}: {}", key, name.error().message);
  return {};
}

Rule read_area(Fields& fields) {
  const std::string continent = to_upper(fields.text("ContinentCode"));
  const std::string country = to_upper(fields.text("CountryCode"));
  const std::string subdivision = to_upper(fields.text("SubdivisionCode"));
  if (country == "*") return {RuleKind::kDefault};
  if (!subdivision.empty()) return {RuleKind::kSubdivision, country + "-" + subdivision};
  if (!country.empty()) return {RuleKind::kCountry, country};
  return {RuleKind::kContinent, continent};
}

void read_proximity(Fields& fields, RecordSet& set, Findings& findings) {
  set.aws_region = fields.text(fields.has("LocalZoneGroup") ? "LocalZoneGroup" : "AWSRegion");
  set.bias = fields.number("Bias", -99, 99).value_or(0);
  auto point = fields.object("Coordinates");
  if (!point) return;
  const auto latitude = point->number("Latitude", -90, 90);
  const auto longitude = point->number("Longitude", -180, 180);
  if (!latitude || !longitude) return findings.error(point->where(), "a coordinate is missing");
  set.coordinates = {*latitude, *longitude};
}

void read_routing(Fields& fields, RecordSet& set, Findings& findings) {
  const auto is = [&](Routing routing) {
    if (set.routing != Routing::kSimple) {
      findings.error(set.where, "{} has more than one routing policy", set.label());
    }
    set.routing = routing;
  };
  if (const auto weight = fields.integer("Weight", 0, UINT8_MAX)) {
    is(Routing::kWeighted);
    set.weight = *weight;
  }
  if (const std::string role = fields.text("Failover"); !role.empty()) {
    is(Routing::kFailover);
    set.is_secondary = role == "SECONDARY";
    if (!set.is_secondary && role != "PRIMARY") {
      findings.error(set.where, "Failover must be PRIMARY or SECONDARY");
    }
  }
  if (fields.boolean("MultiValueAnswer")) is(Routing::kMultivalue);
  if (set.aws_region = fields.text("Region"); !set.aws_region.empty()) is(Routing::kLatency);
  if (auto area = fields.object("GeoLocation")) {
    is(Routing::kGeolocation);
    set.area = read_area(*area);
    area->finish();
  }
  if (auto cidr = fields.object("CidrRoutingConfig")) {
    is(Routing::kCidr);
    set.cidr_collection = cidr->text("CollectionId");
    set.cidr_location = cidr->required_text("LocationName");
    cidr->finish();
  }
  if (auto place = fields.object("GeoProximityLocation")) {
    is(Routing::kProximity);
    read_proximity(*place, set, findings);
    place->finish();
  }
}

}  // namespace

std::string RecordSet::label() const {
  return fmt::format("{} {}{}", plain_name(name), type,
                     identifier.empty() ? "" : " " + zones::excerpt(identifier));
}

RecordSet read_record_set(Fields& fields, Findings& findings) {
  RecordSet set{fields.where(), read_domain_name(fields, "Name", findings),
                to_upper(fields.required_text("Type"))};
  set.identifier = fields.text("SetIdentifier");
  set.health_check = fields.text("HealthCheckId");
  const auto ttl = fields.integer("TTL", 0, INT32_MAX);
  set.ttl = ttl.value_or(0);
  for (Fields& record : fields.objects("ResourceRecords")) {
    set.values.push_back(with_decimal_escapes(trim(record.required_text("Value"))));
  }
  if (auto target = fields.object("AliasTarget")) {
    set.alias = read_domain_name(*target, "DNSName", findings);
    set.evaluates_target = target->boolean("EvaluateTargetHealth");
  }
  read_routing(fields, set, findings);
  if (!fields.text("TrafficPolicyInstanceId").empty()) {
    findings.loss(set.where, "{} comes of a traffic policy, whose rules the listing does not hold",
                  set.label());
  } else if (set.alias ? !set.values.empty() : set.values.empty() || !ttl) {
    findings.error(set.where, "{} needs either a TTL and ResourceRecords, or an AliasTarget",
                   set.label());
  }
  fields.finish();
  return set;
}

}  // namespace gslb::importer
