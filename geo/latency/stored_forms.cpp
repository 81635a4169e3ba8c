// The bytes of a SampleTable and of a HoldState. Each is a version, a letter for its kind, the
// names of the regions, its own part, and a checksum of all that. Numbers are in network order.

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/hash.h"
#include "geo/latency/builder.h"
#include "geo/latency/sample_table.h"
#include "zones/wire/wire.h"

namespace gslb::geo {
namespace {

using zones::WireReader;
using zones::WireWriter;

constexpr uint16_t kStoredVersion = 1;
constexpr uint8_t kSamplesLetter = 'S';
constexpr uint8_t kHoldsLetter = 'H';
constexpr size_t kChecksumSize = sizeof(uint32_t);

Error damaged_bytes() { return failure("it is damaged"); }

uint32_t checksum_of(std::string_view bytes) { return static_cast<uint32_t>(stable_hash(bytes)); }

void write_u64(WireWriter& out, uint64_t value) {
  out.numbers(static_cast<uint32_t>(value >> 32), static_cast<uint32_t>(value));
}

uint64_t read_u64(WireReader& in) {
  const uint64_t high = in.u32();
  return high << 32 | in.u32();
}

// `write_part` is called twice: the first time only measures.
template <typename WritePart>
std::string seal(uint8_t letter, const std::vector<std::string>& regions,
                 const WritePart& write_part) {
  const auto write = [&](WireWriter& out) {
    out.numbers(kStoredVersion, letter, static_cast<uint16_t>(regions.size()));
    for (const std::string& name : regions) out.sized(zones::to_bytes(name));
    write_part(out);
  };
  WireWriter measure({});
  write(measure);
  std::string bytes(measure.size() + kChecksumSize, '\0');
  WireWriter out({reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()});
  write(out);
  out.u32(checksum_of(zones::to_chars(out.written())));
  return bytes;
}

struct Unsealed {
  std::vector<std::string> regions;
  WireReader part;
};

Result<Unsealed> unseal(uint8_t letter, std::string_view bytes) {
  if (bytes.size() < kChecksumSize) return damaged_bytes();
  const std::string_view content = bytes.substr(0, bytes.size() - kChecksumSize);
  WireReader in(zones::to_bytes(content));
  const uint16_t version = in.u16();
  if (in.u8() != letter) return damaged_bytes();
  if (version != kStoredVersion) {
    return failure("it is of version {}, and this gslbd reads only {}", version, kStoredVersion);
  }
  if (WireReader(zones::to_bytes(bytes.substr(content.size()))).u32() != checksum_of(content)) {
    return damaged_bytes();
  }
  std::vector<std::string> regions(in.u16());
  for (std::string& name : regions) name = zones::to_chars(in.sized());
  if (!in.ok() || regions.size() > LatencyMap::kMaxRegions) return damaged_bytes();
  return Unsealed{std::move(regions), in};
}

void write_clients(WireWriter& out, const MapClients& clients) {
  out.u8(clients.network ? 1 : 0);
  if (clients.network) {
    out.numbers(static_cast<uint8_t>(clients.network->address.family()), clients.network->length);
    write_u64(out, clients.network->address.high());
  }
  out.u8(clients.country ? 1 : 0);
  if (clients.country) out.put(zones::to_bytes({clients.country->code.data(), 2}));
  out.u8(clients.nearest ? 1 : 0);
  if (clients.nearest) out.u16(*clients.nearest);
}

MapClients read_clients(WireReader& in) {
  MapClients clients;
  if (in.u8() != 0) {
    const Family family = in.u8() == 0 ? Family::kIpv4 : Family::kIpv6;
    const uint8_t length = in.u8();
    clients.network = Prefix{IpAddress::from_bits(family, read_u64(in)), length};
  }
  if (in.u8() != 0) clients.country = {{static_cast<char>(in.u8()), static_cast<char>(in.u8())}};
  if (in.u8() != 0) clients.nearest = in.u16();
  return clients;
}

}  // namespace

std::string SampleTable::to_bytes() const {
  return seal(kSamplesLetter, regions_, [this](WireWriter& out) {
    for (size_t row = 0; row < rows_.size(); ++row) {
      write_u64(out, rows_[row].key);
      out.numbers(std::bit_cast<uint32_t>(rows_[row].traffic), rows_[row].newest);
      for (const Observations& cell : cells(row)) {
        out.u8(cell.count_);
        if (cell.count_ == 0) continue;
        out.u32(cell.newest_);
        out.put(std::span(cell.steps_).first(cell.count_));
      }
    }
  });
}

Result<SampleTable> SampleTable::from_bytes(std::string_view bytes, SampleLimits limits) {
  auto stored = unseal(kSamplesLetter, bytes);
  if (!stored) return stored.error();
  SampleTable table(std::move(stored->regions), limits);
  std::vector<Observations> observed(table.regions_.size());
  WireReader& in = stored->part;
  while (!in.at_end()) {
    const Row row{read_u64(in), std::bit_cast<float>(in.u32()), in.u32()};
    for (Observations& cell : observed) {
      cell = {};
      cell.count_ = in.u8();
      if (cell.count_ > Observations::kWindow) return damaged_bytes();
      if (cell.count_ > 0) cell.newest_ = in.u32();
      std::ranges::copy(in.take(cell.count_), cell.steps_.begin());
    }
    const bool is_sound = key_of(prefix_of(row.key)) == row.key &&
                          !table.row_of_.contains(row.key) && std::isfinite(row.traffic) &&
                          row.traffic >= 0;
    if (!in.ok() || !is_sound) return damaged_bytes();
    if (table.room_for(row.key) != Intake::kKept) continue;
    std::ranges::copy(observed, table.cells(table.append(row)).begin());
  }
  return table;
}

std::string HoldState::to_bytes() const {
  return seal(kHoldsLetter, regions, [this](WireWriter& out) {
    for (const auto& [clients, hold] : holds) {
      write_clients(out, clients);
      out.u16(static_cast<uint16_t>(hold.order.size()));
      for (const MapRegion region : hold.order) out.u16(region);
      out.sized(hold.waited);
    }
  });
}

Result<HoldState> HoldState::from_bytes(std::string_view bytes) {
  auto stored = unseal(kHoldsLetter, bytes);
  if (!stored) return stored.error();
  HoldState state{std::move(stored->regions)};
  WireReader& in = stored->part;
  while (!in.at_end()) {
    Hold& hold = state.holds[read_clients(in)];
    hold.order.resize(in.u16());
    for (MapRegion& region : hold.order) {
      region = in.u16();
      if (region >= state.regions.size()) return damaged_bytes();
    }
    const zones::Bytes waited = in.sized();
    hold.waited.assign(waited.begin(), waited.end());
  }
  if (!in.ok()) return damaged_bytes();
  return state;
}

}  // namespace gslb::geo
