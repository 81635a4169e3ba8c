#include "tools/geo_bundle/tor_geoip.h"

#include <ctime>
#include <optional>

#include "base/text.h"
#include "geo/address_bits.h"
#include "geo/place.h"
#include "tools/geo_bundle/mmdb_writer.h"

namespace gslb {
namespace {

// When the data was exported, from a comment in it: the same input always gives the same file.
uint64_t export_time(const std::string& text) {
  const size_t at = text.find("# Generated:");
  std::tm parts{};
  if (at == std::string::npos ||
      strptime(&text[at], "# Generated: %a, %d %b %Y %H:%M:%S", &parts) == nullptr) {
    return MmdbMetadata{}.build_epoch;
  }
  return timegm(&parts);
}

std::optional<IpAddress> parse_range_end(std::string_view text) {
  if (const auto number = parse_unsigned(text); number && *number <= UINT32_MAX) {
    return IpAddress::from_bits(Family::kIpv4, *number << 32);
  }
  const auto address = IpAddress::parse(text);
  return address ? std::optional(*address) : std::nullopt;
}

// Besides countries, the registries use EU for Europe, AP for Asia-Pacific and UK for GB.
std::optional<MmdbValue> record_for(std::string_view code) {
  const auto nested = [](std::string_view key, std::string_view field, std::string_view value) {
    return MmdbValue::map({{key, MmdbValue::map({{field, MmdbValue::text(value)}})}});
  };
  if (code == "EU") return nested("continent", "code", "EU");
  if (code == "AP") return nested("continent", "code", "AS");
  const auto country = geo::parse_country(code == "UK" ? "GB" : code);
  if (!country) return std::nullopt;
  return nested("country", "iso_code", country->to_string());
}

void insert_range(MmdbWriter& writer, const IpAddress& from, const IpAddress& to,
                  const MmdbValue& record) {
  const Family family = from.family();
  const geo::AddressBits last = geo::last_address(geo::to_bits(to), address_bits(family));
  for (geo::AddressBits first = geo::to_bits(from);;) {
    int length = address_bits(family);
    while (length > 0 && (first & geo::bit_after(length - 1)) == 0 &&
           geo::last_address(first, length - 1) <= last) {
      --length;
    }
    writer.insert({geo::to_address(family, first), static_cast<uint8_t>(length)}, record);
    if (geo::last_address(first, length) == last) return;
    first = geo::last_address(first, length) + 1;
  }
}

Status insert_line(MmdbWriter& writer, std::string_view line) {
  const auto fields = split(line, ',');
  const auto from = fields.size() == 3 ? parse_range_end(fields[0]) : std::nullopt;
  const auto to = from ? parse_range_end(fields[1]) : std::nullopt;
  if (!from || !to || from->family() != to->family() || *to < *from) {
    return failure("\"{}\" is not of the form FIRST,LAST,COUNTRY", escape_controls(line));
  }
  if (const auto record = record_for(fields[2])) insert_range(writer, *from, *to, *record);
  return {};
}

}  // namespace

Result<std::string> convert_tor_geoip(std::span<const std::string> texts) {
  MmdbWriter writer({
      .type = "gslbd-Country",
      .description = "Converted from the IPFire Location database (https://location.ipfire.org/) "
                     "as exported by the Tor Project. Licence: CC BY-SA 4.0.",
      .build_epoch = export_time(texts.front()),
  });
  for (const std::string& text : texts) {
    for (const std::string_view line : split(text, '\n')) {
      if (line.empty() || line.starts_with('#')) continue;
      if (const Status inserted = insert_line(writer, line); !inserted) return inserted.error();
    }
  }
  for (const geo::Ipv4Carrier& carrier : geo::kIpv4Carriers) writer.alias_to_ipv4(carrier.prefix());
  return writer.bytes();
}

}  // namespace gslb
