#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "zones/packed.h"
#include "zones/wire/record.h"
#include "zones/wire/wire.h"

// Views of the packed form in which a zone keeps what each of its names holds.
namespace gslb::zones {

struct RdataPacking {
  using Header = uint16_t;  // The size of the data that follows.

  static Bytes first(const uint8_t* at) noexcept {
    return {at + sizeof(Header), unpack<Header>(at)};
  }
  static size_t size(const uint8_t* at) noexcept { return sizeof(Header) + unpack<Header>(at); }
};
using RdataList = PackedRange<RdataPacking>;

// An RdataList that holds its own bytes.
class RdataBlock {
 public:
  void add(Bytes rdata) {
    pack(static_cast<RdataPacking::Header>(rdata.size()), packed_);
    packed_.insert(packed_.end(), rdata.begin(), rdata.end());
  }
  [[nodiscard]] RdataList list() const noexcept { return RdataList(packed_); }

 private:
  std::vector<uint8_t> packed_;
};

struct RRset {
  static constexpr uint32_t kNoService = UINT32_MAX;

  RecordType type{};
  uint32_t ttl = 0;
  // The service that supplies an A, AAAA or CNAME set, which then has no TTL or data of its own, or
  // that supplies the address hints of an HTTPS set.
  uint32_t service = kNoService;
  RdataList rdatas;  // In canonical order (RFC 4034 §6.3).

  [[nodiscard]] bool is_steered() const noexcept { return service != kNoService; }
};

struct RRsetPacking {
  struct Header {
    RecordType type;
    uint16_t size;  // Of the RdataList that follows.
    uint32_t ttl;
    uint32_t service;
  };

  static RRset first(const uint8_t* at) noexcept {
    const auto header = unpack<Header>(at);
    return {header.type, header.ttl, header.service, RdataList({at + sizeof header, header.size})};
  }
  static size_t size(const uint8_t* at) noexcept {
    return sizeof(Header) + unpack<Header>(at).size;
  }
};
using RRsetList = PackedRange<RRsetPacking>;

// A name that exists in a zone. An empty non-terminal has no RRsets.
class Node {
 public:
  struct Header {
    uint32_t size;        // Of the RRsetList that follows.
    uint32_t is_cut : 1;  // It has NS records and is not the apex.
    uint32_t has_dname : 1;
    uint32_t is_occluded : 1;  // It lies below a cut or a DNAME, so it can only be glue.
    uint32_t has_service : 1;  // Even one that supplies no RRset.
    uint32_t children : 28;    // The names that exist one label below it.
  };

  explicit Node(const uint8_t* packed) noexcept : packed_(packed) {}

  [[nodiscard]] bool is_cut() const noexcept { return header().is_cut; }
  [[nodiscard]] bool has_dname() const noexcept { return header().has_dname; }
  [[nodiscard]] bool is_occluded() const noexcept { return header().is_occluded; }
  [[nodiscard]] bool hides_descendants() const noexcept {
    return is_cut() || has_dname() || is_occluded();
  }
  [[nodiscard]] bool has_service() const noexcept { return header().has_service; }
  [[nodiscard]] uint32_t child_count() const noexcept { return header().children; }
  [[nodiscard]] Bytes packed() const noexcept { return {packed_, sizeof(Header) + header().size}; }

  static void add_children(uint8_t* packed, uint32_t count) noexcept {
    auto header = unpack<Header>(packed);
    header.children += count;
    std::memcpy(packed, &header, sizeof header);
  }

  // In order of type.
  [[nodiscard]] RRsetList rrsets() const noexcept {
    return RRsetList({packed_ + sizeof(Header), header().size});
  }
  [[nodiscard]] std::optional<RRset> find(RecordType type) const noexcept {
    for (const RRset rrset : rrsets()) {
      if (rrset.type == type) return rrset;
    }
    return std::nullopt;
  }
  [[nodiscard]] size_t record_count() const noexcept {
    size_t count = 0;
    for (const RRset rrset : rrsets()) count += rrset.rdatas.count();
    return count;
  }
  // The one that steers it, if any does.
  [[nodiscard]] std::optional<uint32_t> service() const noexcept {
    for (const RRset rrset : rrsets()) {
      if (rrset.is_steered()) return rrset.service;
    }
    return std::nullopt;
  }
  // The node must have the type.
  [[nodiscard]] RRset get(RecordType type) const noexcept {
    const std::optional<RRset> rrset = find(type);
    CHECK(rrset);
    return *rrset;
  }

 private:
  [[nodiscard]] Header header() const noexcept { return unpack<Header>(packed_); }

  const uint8_t* packed_;
};

}  // namespace gslb::zones
