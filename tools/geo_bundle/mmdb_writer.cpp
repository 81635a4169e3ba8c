#include "tools/geo_bundle/mmdb_writer.h"

#include <bit>

#include "base/check.h"
#include "geo/address_bits.h"

namespace gslb {
namespace {

constexpr size_t kDataSeparatorBytes = 16;
constexpr std::string_view kMetadataMarker = "\xab\xcd\xefMaxMind.com";

void append_big_endian(std::string& bytes, uint64_t value, size_t width) {
  while (width-- > 0) bytes.push_back(static_cast<char>(value >> (8 * width)));
}

}  // namespace

enum class MmdbValue::Type : uint8_t {
  kText = 2,
  kFloat64 = 3,
  kUint16 = 5,
  kUint32 = 6,
  kMap = 7,
  kUint64 = 9,
  kArray = 11,
  kFloat32 = 15,
};

// The control byte has three bits for the type and five for the size; the rest of each follows it.
MmdbValue::MmdbValue(Type type, size_t size) {
  constexpr size_t kLongSize = 29;
  CHECK(size < kLongSize + 256);
  const auto code = static_cast<size_t>(type);
  bytes_.push_back(static_cast<char>((code > 7 ? 0 : code << 5) | std::min(size, kLongSize)));
  if (code > 7) bytes_.push_back(static_cast<char>(code - 7));
  if (size >= kLongSize) bytes_.push_back(static_cast<char>(size - kLongSize));
}

MmdbValue MmdbValue::number(Type type, uint64_t bits, size_t width) {
  MmdbValue encoded(type, width);
  append_big_endian(encoded.bytes_, bits, width);
  return encoded;
}

MmdbValue MmdbValue::text(std::string_view value) {
  MmdbValue encoded(Type::kText, value.size());
  encoded.bytes_ += value;
  return encoded;
}

MmdbValue MmdbValue::float32(float value) {
  return number(Type::kFloat32, std::bit_cast<uint32_t>(value), 4);
}
MmdbValue MmdbValue::float64(double value) {
  return number(Type::kFloat64, std::bit_cast<uint64_t>(value), 8);
}
MmdbValue MmdbValue::uint16(uint16_t value) { return number(Type::kUint16, value, 2); }
MmdbValue MmdbValue::uint32(uint32_t value) { return number(Type::kUint32, value, 4); }
MmdbValue MmdbValue::uint64(uint64_t value) { return number(Type::kUint64, value, 8); }

MmdbValue MmdbValue::array(const std::vector<MmdbValue>& items) {
  MmdbValue encoded(Type::kArray, items.size());
  for (const MmdbValue& item : items) encoded.bytes_ += item.bytes_;
  return encoded;
}

MmdbValue MmdbValue::map(const Members& members) {
  MmdbValue encoded(Type::kMap, members.size());
  for (const auto& [key, value] : members) encoded.bytes_ += text(key).bytes_ + value.bytes_;
  return encoded;
}

void MmdbWriter::insert(const Prefix& network, const MmdbValue& record) {
  const auto [stored, is_new] = offsets_.try_emplace(record.bytes(), data_.size());
  if (is_new) data_ += record.bytes();
  const Link link{Link::Kind::kRecord, stored->second};

  if (network.length == 0 && network.address.family() == metadata_.family) {
    nodes_.front() = {link, link};  // The root is always a node.
  } else {
    link_to(network) = link;
  }
}

void MmdbWriter::alias_to_ipv4(const Prefix& network) {
  const Link ipv4_root = link_to(Prefix{});
  link_to(network) = ipv4_root;
}

MmdbWriter::Link& MmdbWriter::link_to(const Prefix& network) {
  CHECK(network.address.is_v4() || metadata_.family == Family::kIpv6);
  const int padding = address_bits(metadata_.family) - address_bits(network.address.family());
  const geo::AddressBits path = geo::to_bits(network.address) >> padding;
  const int length = network.length + padding;
  CHECK(length > 0);

  uint32_t node = 0;
  for (int depth = 0;; ++depth) {
    const int side = (path & geo::bit_after(depth)) != 0 ? 1 : 0;
    if (depth + 1 == length) return nodes_[node][side];
    if (const Link leaf = nodes_[node][side]; leaf.kind != Link::Kind::kNode) {
      nodes_[node][side] = {Link::Kind::kNode, static_cast<uint32_t>(nodes_.size())};
      nodes_.push_back({leaf, leaf});
    }
    node = nodes_[node][side].target;
  }
}

std::string MmdbWriter::bytes() const {
  const size_t first_record = nodes_.size() + kDataSeparatorBytes;
  const size_t link_bytes = first_record + data_.size() < (1 << 24) ? 3 : 4;

  std::string file;
  for (const auto& node : nodes_) {
    for (const Link& link : node) {
      const size_t base = link.kind == Link::Kind::kNode     ? 0
                          : link.kind == Link::Kind::kRecord ? first_record
                                                             : nodes_.size();
      append_big_endian(file, base + link.target, link_bytes);
    }
  }
  file.append(kDataSeparatorBytes, '\0').append(data_).append(kMetadataMarker);

  const MmdbValue metadata = MmdbValue::map({
      {"binary_format_major_version", MmdbValue::uint16(2)},
      {"binary_format_minor_version", MmdbValue::uint16(0)},
      {"build_epoch", MmdbValue::uint64(metadata_.build_epoch)},
      {"database_type", MmdbValue::text(metadata_.type)},
      {"description", MmdbValue::map({{"en", MmdbValue::text(metadata_.description)}})},
      {"ip_version", MmdbValue::uint16(metadata_.family == Family::kIpv4 ? 4 : 6)},
      {"languages", MmdbValue::array({MmdbValue::text("en")})},
      {"node_count", MmdbValue::uint32(nodes_.size())},
      {"record_size", MmdbValue::uint16(8 * link_bytes)},
  });
  return file + metadata.bytes();
}

}  // namespace gslb
