#include "tests/query_fixtures/raw_query.h"

#include <ldns/ldns.h>
#include <sodium/utils.h>

#include <array>

#include "base/ip.h"
#include "base/text.h"
#include "tests/query_fixtures/record_lines.h"
#include "tests/support/must.h"

namespace gslb::test {
namespace {

std::string word(size_t value) { return {static_cast<char>(value >> 8), static_cast<char>(value)}; }

template <typename Choices>
auto pick(Random& random, const Choices& choices) {
  return choices[random.below(choices.size())];
}

std::string random_name(Random& random) {
  constexpr std::array kHosts{"",       "app.",    "v4only.", "alias.",   "www.",
                              "big.",   "mail.",   "x.wild.", "sub.",     "a.sub.",
                              "a.old.", "loop.",   "b.",      "absent.",  "x.geo.",
                              "child.", "a.grow.", "svc.",    "app.old.", "x.wide."};
  std::string name =
      std::string(pick(random, kHosts)) + (random.chance(0.95) ? "example.com" : "org");
  if (random.chance(0.1)) name = std::string(63, 'l') + "." + std::string(63, 'm') + "." + name;
  for (char& c : name) {
    if (random.chance(0.1)) c = to_upper({&c, 1}).front();
  }
  return name;
}

RawOpt random_opt(Random& random) {
  constexpr std::array kSubnets{"0.0.0.0/0",   "49.36.100.0/24",  "8.8.8.8/32",
                                "10.1.2.0/24", "2405:200:1::/56", "::ffff:49.36.1.0/120",
                                "::/0",        "::1/128"};
  RawOpt opt{.udp_size = static_cast<uint16_t>(random.below(1500)),
             .flags = static_cast<uint16_t>(random.next())};
  if (random.chance(0.7)) opt.options.push_back(subnet_option(pick(random, kSubnets)));
  if (random.chance(0.3)) opt.options.push_back({kNsidCode});
  if (random.chance(0.3)) {
    opt.options.push_back({kCookieCode, std::string(random.chance(0.5) ? 16 : 48, '1')});
  }
  return opt;
}

}  // namespace

std::string from_hex(std::string_view hex) {
  std::vector<uint8_t> bytes(hex.size() + 1);
  size_t size = 0;
  must(sodium_hex2bin(bytes.data(), bytes.size(), hex.data(), hex.size(), " ", &size, nullptr) == 0,
       "not hexadecimal");
  return std::string(zones::to_chars(zones::Bytes(bytes).first(size)));
}

std::string to_hex(std::string_view bytes) {
  std::string hex(2 * bytes.size() + 1, '\0');
  sodium_bin2hex(hex.data(), hex.size(), zones::to_bytes(bytes).data(), bytes.size());
  hex.pop_back();
  return hex;
}

RawOption subnet_option(std::string_view prefix) {
  const Prefix subnet = must(Prefix::parse(prefix));
  return {
      kSubnetCode,
      fmt::format("{:04x}{:02x}00{}", subnet.address.is_v4() ? 1 : 2, subnet.length,
                  to_hex(zones::to_chars(subnet.address.bytes().first((subnet.length + 7) / 8))))};
}

std::string RawOpt::wire() const {
  std::string data;
  for (const RawOption& option : options) {
    const std::string value = from_hex(option.hex);
    data += word(option.code) + word(value.size()) + value;
  }
  return from_hex("00 0029") + word(udp_size) + word(version) + word(flags) + word(data.size()) +
         data;
}

std::string RawQuery::wire() const {
  std::string message =
      word(kId) + word(flags) + word(name.empty() ? 0 : 1) + word(0) + word(0) + word(opt ? 1 : 0);
  if (!name.empty()) {
    message += zones::to_chars(name_of(name).wire());
    message += word(ldns_get_rr_type_by_name(type.c_str())) + word(query_class);
  }
  return opt ? message + opt->wire() : message;
}

RawQuery random_query(Random& random) {
  constexpr std::array kTypes{"A",   "A",  "AAAA", "NS",    "SOA",   "MX",   "TXT",
                              "SRV", "DS", "ANY",  "CNAME", "HTTPS", "AXFR", "TYPE999"};
  RawQuery query{random_name(random), pick(random, kTypes)};
  if (random.chance(0.8)) query.opt = random_opt(random);
  return query;
}

}  // namespace gslb::test
