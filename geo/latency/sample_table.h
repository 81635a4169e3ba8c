#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "geo/latency/sample.h"

namespace gslb::geo {

// The latest observations of one region from one subnet.
class Observations {
 public:
  static constexpr size_t kWindow = 15;

  // The oldest makes way.
  void add(double ms, uint32_t unix_seconds);

  [[nodiscard]] size_t count() const { return count_; }
  // The lower one: to the millisecond up to 100 ms, and within 1% up to 500. There must be some.
  [[nodiscard]] double median_ms() const;
  [[nodiscard]] uint32_t newest() const { return newest_; }

 private:
  friend class SampleTable;

  uint32_t newest_ = 0;
  uint8_t count_ = 0;
  std::array<uint8_t, kWindow> steps_{};  // The newest first, on a scale that grows coarser.
};

// Fewer observations, subnets or blocks than this change no ranking.
inline constexpr size_t kQuorum = 3;

struct SampleLimits {
  size_t subnets = 250'000;  // With more than 12 regions, fewer in proportion.
  size_t subnets_a_block = 256;
  Duration spacing = 1min;  // One observation is kept of each such period. At least a second.
  Duration lifetime = std::chrono::days(30);
};

// What became of a sample.
enum class Intake : uint8_t {
  kKept,
  kTooSoon,    // Good, and counted as traffic, but its subnet has one as recent for that region.
  kInvalid,    // Its time, region or milliseconds are out of range.
  kBlockFull,  // Its subnet is new, and there is no room.
  kTableFull,
};

// All the samples that are remembered, in bounded memory. A new subnet never displaces another:
// only expire() makes room, at the expense of those that have fallen silent. It takes no lock.
class SampleTable {
 public:
  struct Subnet {
    Prefix prefix;
    double traffic;                         // Its samples, each counting half for every six hours.
    std::span<const Observations> regions;  // By RegionId, until the table next changes.
  };

  // `regions` are their names, by RegionId.
  explicit SampleTable(std::vector<std::string> regions, SampleLimits limits = {});

  // In the order of their taking. Should a time go back, it is the clock that has been set right.
  Intake add(const LatencySample& sample);
  // Drops what has outlived the limit. If the table or a block is nearly full, it also drops the
  // subnets there that have been silent for a week, or for an hour if they are short of a quorum.
  // It reads the whole table, so call it once a build.
  void expire(Time now);
  // Observations stay with the name of their region, and go if it does.
  void set_regions(std::vector<std::string> regions);

  [[nodiscard]] const std::vector<std::string>& regions() const { return regions_; }
  [[nodiscard]] size_t size() const { return rows_.size(); }
  [[nodiscard]] size_t capacity() const;
  // `position` is below size(). They are in no particular order.
  [[nodiscard]] Subnet subnet(size_t position, Time now) const;

  // The stored form, which begins with its version: about 65 MB at the most.
  [[nodiscard]] std::string to_bytes() const;
  // With the regions that it had. Damaged bytes, or those of a later version, are refused.
  static Result<SampleTable> from_bytes(std::string_view bytes, SampleLimits limits = {});

 private:
  static constexpr size_t kRowsAChunk = 256;

  struct Row {
    uint64_t key;  // The subnet's bits, with its family in the lowest.
    float traffic = 0;
    uint32_t newest = 0;  // When `traffic` was so, in Unix seconds.
  };

  static uint64_t key_of(const Prefix& network);
  static Prefix prefix_of(uint64_t key);
  static uint64_t block_key_of(uint64_t key);

  [[nodiscard]] std::span<const Observations> cells(size_t row) const;
  std::span<Observations> cells(size_t row);
  [[nodiscard]] Intake room_for(uint64_t key) const;
  size_t append(const Row& row);
  void remove(size_t row);

  std::vector<std::string> regions_;
  SampleLimits limits_;
  std::vector<Row> rows_;
  std::vector<std::vector<Observations>> chunks_;  // So that growing copies nothing.
  std::unordered_map<uint64_t, uint32_t> row_of_;
  std::unordered_map<uint64_t, uint32_t> block_sizes_;
};

}  // namespace gslb::geo
