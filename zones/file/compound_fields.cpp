#include "zones/file/compound_fields.h"

#include <netdb.h>
#include <netinet/in.h>

#include <array>

#include "base/text.h"

namespace gslb::zones {
namespace {

uint32_t read_port(FieldReader& in, const char* protocol) {
  const std::string text = to_lower(in.word());
  servent service{};
  servent* found = nullptr;
  std::array<char, 1024> scratch;
  getservbyname_r(text.c_str(), protocol, &service, scratch.data(), scratch.size(), &found);
  return found != nullptr ? ntohs(found->s_port) : in.to_number(text, UINT16_MAX);
}

// A number with at most `places` decimals, times ten to that power.
int64_t to_fixed_point(FieldReader& in, std::string_view text, size_t places, int64_t max) {
  const size_t point = std::min(text.find('.'), text.size());
  const std::string_view decimals = text.substr(std::min(point + 1, text.size()));
  const auto value =
      decimals.size() > places || point + decimals.size() == 0
          ? std::nullopt
          : parse_unsigned(fmt::format("{}{:0<{}}", text.substr(0, point), decimals, places));
  if (value && *value <= static_cast<uint64_t>(max)) return static_cast<int64_t>(*value);
  in.fail("{} is out of range, or is not a number with at most {} decimals", excerpt(text), places);
  return 0;
}

int64_t to_centimetres(FieldReader& in, std::string_view metres, int64_t max) {
  if (metres.ends_with('m')) metres.remove_suffix(1);
  return to_fixed_point(in, metres, 2, max);
}

// In thousandths of a second of arc, with 2^31 for the equator or the prime meridian.
uint32_t read_angle(FieldReader& in, uint32_t max_degrees, std::string_view positive,
                    std::string_view negative) {
  constexpr int64_t kMinute = 60'000;
  constexpr int64_t kDegree = 60 * kMinute;
  const auto at_direction = [&] { return in.peek() == positive || in.peek() == negative; };
  int64_t angle = in.number(max_degrees) * kDegree;
  if (!at_direction()) angle += in.number(59) * kMinute;
  if (!at_direction()) angle += to_fixed_point(in, in.word(), 3, kMinute - 1);
  if (angle > max_degrees * kDegree) in.fail("the angle is over {} degrees", max_degrees);

  const std::string_view direction = in.word();
  if (direction != positive && direction != negative) {
    in.fail("{} is neither {} nor {}", excerpt(direction), positive, negative);
  }
  return (int64_t{1} << 31) + (direction == positive ? angle : -angle);
}

// In centimetres above a level 100 km under the ellipsoid.
uint32_t read_altitude(FieldReader& in) {
  constexpr int64_t kBase = 10'000'000;
  std::string_view text = in.word();
  if (text.starts_with('-')) return kBase - to_centimetres(in, text.substr(1), kBase);
  if (text.starts_with('+')) text.remove_prefix(1);
  return kBase + to_centimetres(in, text, UINT32_MAX - kBase);
}

// One digit and a power of ten, in centimetres.
uint8_t read_extent(FieldReader& in, int64_t when_absent) {
  int64_t digit = in.more() ? to_centimetres(in, in.word(), 9'000'000'099) : when_absent;
  int exponent = 0;
  for (; digit > 9; digit /= 10) ++exponent;
  return digit << 4 | exponent;
}

// IPSECKEY and AMTRELAY number their kinds of gateway alike.
void read_gateway(FieldReader& in, uint32_t kind, std::string& wire) {
  const std::string_view text = in.word();
  if (kind == 0 && text != ".") in.fail("a gateway of type 0 is written as \".\"");
  if (kind == 1) wire += to_chars(in.to_address(text, Family::kIpv4).bytes());
  if (kind == 2) wire += to_chars(in.to_address(text, Family::kIpv6).bytes());
  if (kind == 3) wire += to_chars(in.to_name(text).wire());
}

}  // namespace

void set_bit(std::string& bitmap, size_t bit) {
  if (bitmap.size() <= bit / 8) bitmap.resize(bit / 8 + 1);
  bitmap[bit / 8] = static_cast<char>(bitmap[bit / 8] | 0x80 >> bit % 8);
}

void read_services(FieldReader& in, std::string& wire) {
  const std::string text = to_lower(in.word());
  const uint32_t protocol = text == "tcp"   ? uint32_t{IPPROTO_TCP}
                            : text == "udp" ? uint32_t{IPPROTO_UDP}
                                            : in.to_number(text, UINT8_MAX);
  std::string ports;
  while (in.more()) set_bit(ports, read_port(in, protocol == IPPROTO_UDP ? "udp" : "tcp"));
  append_number(wire, protocol, 1);
  wire += ports;
}

void read_location(FieldReader& in, std::string& wire) {
  const uint32_t latitude = read_angle(in, 90, "N", "S");
  const uint32_t longitude = read_angle(in, 180, "E", "W");
  const uint32_t altitude = read_altitude(in);
  append_number(wire, 0, 1);  // The version.
  // The size, and the horizontal and vertical precision.
  for (const int64_t usual : {100, 1'000'000, 1'000})
    append_number(wire, read_extent(in, usual), 1);
  for (const uint32_t value : {latitude, longitude, altitude}) append_number(wire, value, 4);
}

void read_prefix_list(FieldReader& in, std::string& wire) {
  while (in.more()) {
    const std::string_view item = in.word();
    const bool negated = item.starts_with('!');
    const std::string_view text = item.substr(negated ? 1 : 0);
    const size_t slash = text.find('/');
    if (!(text.starts_with("1:") || text.starts_with("2:")) || slash == std::string_view::npos) {
      return in.fail("{} is not a prefix such as 1:192.0.2.0/24", excerpt(item));
    }
    const Family family = text.front() == '1' ? Family::kIpv4 : Family::kIpv6;
    const IpAddress address = in.to_address(text.substr(2, slash - 2), family);
    std::string_view octets = to_chars(address.bytes());
    while (octets.ends_with('\0')) octets.remove_suffix(1);

    append_number(wire, text.front() - '0', 2);
    append_number(wire, in.to_number(text.substr(slash + 1), address_bits(family)), 1);
    append_number(wire, (negated ? 0x80 : 0) | octets.size(), 1);
    wire += octets;
  }
}

void read_ipsec_gateway(FieldReader& in, std::string& wire) {
  const uint32_t kind = in.number(3);
  append_number(wire, kind, 1);
  append_number(wire, in.number(UINT8_MAX), 1);
  read_gateway(in, kind, wire);
  wire += in.from_base64(in.joined_words());
}

void read_host_identity(FieldReader& in, std::string& wire) {
  const uint32_t algorithm = in.number(UINT8_MAX);
  const std::string tag = in.from_hex(in.word());
  const std::string key = in.from_base64(in.word());
  if (tag.size() > UINT8_MAX) in.fail("the host identity tag is over 255 bytes");
  append_number(wire, tag.size(), 1);
  append_number(wire, algorithm, 1);
  append_number(wire, key.size(), 2);
  wire += tag + key;
  while (in.more()) wire += to_chars(in.name().wire());
}

void read_amt_relay(FieldReader& in, std::string& wire) {
  const uint32_t discovery_optional = in.number(1);
  const uint32_t kind = in.number(3);
  append_number(wire, discovery_optional << 7 | kind, 1);
  read_gateway(in, kind, wire);
}

}  // namespace gslb::zones
