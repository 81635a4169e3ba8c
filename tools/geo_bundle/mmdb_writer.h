#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/ip.h"

// The MaxMind DB format, version 2.0: https://maxmind.github.io/MaxMind-DB/
namespace gslb {

// A value of the data section, already encoded.
class MmdbValue {
 public:
  using Members = std::vector<std::pair<std::string_view, MmdbValue>>;

  static MmdbValue text(std::string_view value);
  static MmdbValue float32(float value);
  static MmdbValue float64(double value);
  static MmdbValue uint16(uint16_t value);
  static MmdbValue uint32(uint32_t value);
  static MmdbValue uint64(uint64_t value);
  static MmdbValue array(const std::vector<MmdbValue>& items);
  static MmdbValue map(const Members& members);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  enum class Type : uint8_t;

  MmdbValue(Type type, size_t size);
  static MmdbValue number(Type type, uint64_t bits, size_t width);

  std::string bytes_;
};

struct MmdbMetadata {
  Family family = Family::kIpv6;  // An IPv6 database holds IPv4 as well.
  std::string type;
  std::string description;
  uint64_t build_epoch = 1;  // libmaxminddb refuses 0.
};

class MmdbWriter {
 public:
  explicit MmdbWriter(MmdbMetadata metadata) : metadata_(std::move(metadata)) {}

  // Each of these replaces whatever `network` held.
  void insert(const Prefix& network, const MmdbValue& record);
  // Makes the 32 bits after an IPv6 `network` be looked up as an IPv4 address. Call it last.
  void alias_to_ipv4(const Prefix& network);

  [[nodiscard]] std::string bytes() const;

 private:
  struct Link {
    enum class Kind : uint8_t { kEmpty, kNode, kRecord };

    Kind kind = Kind::kEmpty;
    uint32_t target = 0;
  };

  Link& link_to(const Prefix& network);

  MmdbMetadata metadata_;
  std::vector<std::array<Link, 2>> nodes_{1};
  std::string data_;
  std::unordered_map<std::string, uint32_t> offsets_;
};

}  // namespace gslb
