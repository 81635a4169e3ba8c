#include "zones/file/service_parameters.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "base/text.h"

namespace gslb::zones {
namespace {

enum ServiceKey : uint16_t {
  kMandatory,
  kAlpn,
  kNoDefaultAlpn,
  kPort,
  kIpv4Hint,
  kEch,
  kIpv6Hint,
  kDohPath,
};

constexpr std::array<std::string_view, 8> kServiceKeyNames{
    "mandatory", "alpn", "no-default-alpn", "port", "ipv4hint", "ech", "ipv6hint", "dohpath"};

std::string key_name(uint16_t key) {
  return key < kServiceKeyNames.size() ? std::string(kServiceKeyNames[key])
                                       : fmt::format("key{}", key);
}

uint16_t to_key(FieldReader& in, std::string_view name) {
  const auto* known = std::ranges::find(kServiceKeyNames, name);
  if (known != kServiceKeyNames.end()) return known - kServiceKeyNames.begin();
  const auto number = parse_numbered(name, "key");
  if (number && name == fmt::format("key{}", *number)) return *number;
  in.fail("{} is not a service parameter{}", excerpt(name), did_you_mean(name, kServiceKeyNames));
  return 0;
}

// Within the list, a backslash protects a comma or a backslash (RFC 9460, appendix A.1).
std::string encode_protocols(FieldReader& in, std::string_view list) {
  std::vector<std::string> protocols(1);
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] == ',') {
      protocols.emplace_back();
    } else if (list[at] != '\\' || ++at < list.size()) {
      protocols.back() += list[at];
    } else {
      in.fail("alpn ends in a lone backslash");
    }
  }
  std::string value;
  for (const std::string& protocol : protocols) {
    if (protocol.size() > UINT8_MAX) in.fail("an alpn protocol is over 255 bytes");
    append_number(value, protocol.size(), 1);
    value += protocol;
  }
  return value;
}

std::string encode_value(FieldReader& in, uint16_t key, std::string_view text) {
  std::string value;
  switch (key) {
    case kMandatory: {
      std::vector<uint16_t> keys;
      for (const std::string_view name : split(text, ',')) keys.push_back(to_key(in, name));
      std::ranges::sort(keys);
      for (const uint16_t listed : keys) append_number(value, listed, 2);
      return value;
    }
    case kAlpn:
      return encode_protocols(in, in.unescape(text));
    case kPort:
      append_number(value, in.to_number(text, UINT16_MAX), 2);
      return value;
    case kIpv4Hint:
    case kIpv6Hint:
      for (const std::string_view address : split(text, ',')) {
        const Family family = key == kIpv4Hint ? Family::kIpv4 : Family::kIpv6;
        value += to_chars(in.to_address(address, family).bytes());
      }
      return value;
    case kEch:
      return in.from_base64(text);
    default:
      return in.unescape(text);
  }
}

// The tokenizer makes two tokens of key="value".
std::string_view take_value(FieldReader& in, std::string_view pair) {
  const size_t equals = pair.find('=');
  if (equals == std::string_view::npos) return {};
  const bool is_quoted = equals + 1 == pair.size() && in.more() && in.rest().front().quoted &&
                         in.rest().front().text.begin() == pair.end() + 1;
  return is_quoted ? in.token().text : pair.substr(equals + 1);
}

bool are_protocols(Bytes value) {
  WireReader reader(value);
  do {
    if (reader.take(reader.u8()).empty()) return false;
  } while (!reader.at_end());
  return true;
}

// A relative URI template (RFC 6570) that has the variable "dns".
bool is_doh_path(std::string_view path) {
  if (!path.starts_with('/')) return false;
  const auto pieces = split(path, '{');
  for (std::string_view expression : std::span(pieces).subspan(1)) {
    const size_t end = expression.find('}');
    if (end == std::string_view::npos) return false;
    const size_t start = expression.find_first_not_of("+#./;?&");
    for (const std::string_view variable : split(expression.substr(start, end - start), ',')) {
      if (variable.substr(0, variable.find_first_of(":*")) == "dns") return true;
    }
  }
  return false;
}

bool is_valid_value(uint16_t key, Bytes value) {
  const auto is_list_of = [&](size_t size) { return !value.empty() && value.size() % size == 0; };
  switch (key) {
    case kMandatory:
      return is_list_of(2);
    case kAlpn:
      return are_protocols(value);
    case kNoDefaultAlpn:
      return value.empty();
    case kPort:
      return value.size() == 2;
    case kIpv4Hint:
      return is_list_of(4);
    case kIpv6Hint:
      return is_list_of(16);
    case kDohPath:
      return is_doh_path(to_chars(value));
    default:
      return true;
  }
}

}  // namespace

void read_service_parameters(FieldReader& in, std::string& wire) {
  std::map<uint16_t, std::string> values;
  while (in.more()) {
    const std::string_view pair = in.word();
    const std::string_view name = pair.substr(0, pair.find('='));
    const uint16_t key = to_key(in, name);
    const std::string_view text = take_value(in, pair);
    // Given by number, even a key that we know has its value in wire form.
    std::string value = name.starts_with("key") ? in.unescape(text) : encode_value(in, key, text);
    if (!values.try_emplace(key, std::move(value)).second) in.fail("{} is given twice", name);
  }
  for (const auto& [key, value] : values) {
    append_number(wire, key, 2);
    append_number(wire, value.size(), 2);
    wire += value;
  }
}

Status check_service_parameters(Bytes parameters) {
  std::map<uint16_t, Bytes> values;
  for (WireReader reader(parameters); !reader.at_end();) {
    const uint16_t key = reader.u16();
    values[key] = reader.sized();
    if (!is_valid_value(key, values[key])) {
      return failure("the value of {} is not valid{}", key_name(key),
                     key == kDohPath ? "; write a path such as /dns-query{?dns}" : "");
    }
  }
  if (values.contains(kNoDefaultAlpn) && !values.contains(kAlpn)) {
    return failure("no-default-alpn needs alpn");
  }
  uint16_t previous = kMandatory;
  for (WireReader listed(values[kMandatory]); !listed.at_end();) {
    const uint16_t key = listed.u16();
    if (key <= previous) return failure("mandatory must list other keys, each once");
    if (!values.contains(key)) return failure("{} is mandatory, but absent", key_name(key));
    previous = key;
  }
  return {};
}

}  // namespace gslb::zones
