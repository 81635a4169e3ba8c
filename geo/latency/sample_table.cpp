#include "geo/latency/sample_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "geo/latency/small_select.h"

namespace gslb::geo {
namespace {

constexpr size_t kRegionsAtFullCapacity = 12;
constexpr Duration kTrafficHalfLife = 6h;
// How long a silent subnet is sure of its place, with and without a quorum.
constexpr Duration kMeasuredTenure = std::chrono::days(7);
constexpr Duration kUnmeasuredTenure = 1h;

// A byte holds an observation. The steps are 1 ms to 100, 2 ms to 250, 5 ms to 500, and then a
// tenth each, so that the last is kMostSampleMs.
constexpr double kLastStepsGrowth = 1.105;

uint8_t step_of_ms(double ms) {
  if (ms <= 100) return std::lround(ms);
  if (ms <= 250) return 100 + std::lround((ms - 100) / 2);
  if (ms <= 500) return 175 + std::lround((ms - 250) / 5);
  return 225 + std::lround(std::log(ms / 500) / std::log(kLastStepsGrowth));
}

double ms_of_step(int step) {
  if (step <= 100) return step;
  if (step <= 175) return 100 + 2 * (step - 100);
  if (step <= 225) return 250 + 5 * (step - 175);
  return std::round(500 * std::pow(kLastStepsGrowth, step - 225));
}

Time time_of_seconds(uint32_t unix_seconds) { return Time(std::chrono::seconds(unix_seconds)); }

double decay_over(Duration age) {
  return age > 0s ? std::exp2(-to_seconds(age) / to_seconds(kTrafficHalfLife)) : 1;
}

bool is_nearly_full(size_t size, size_t limit) { return size >= limit - limit / 16; }

}  // namespace

void Observations::add(double ms, uint32_t unix_seconds) {
  std::shift_right(steps_.begin(), steps_.end(), 1);
  steps_.front() = step_of_ms(ms);
  if (count_ < kWindow) ++count_;
  newest_ = unix_seconds;
}

double Observations::median_ms() const {
  CHECK(count_ > 0);
  // Vacant places hold 0, and so count as lower.
  std::array<uint8_t, kFewValues> steps{};
  static_assert(kWindow <= kFewValues);
  std::ranges::copy(steps_, steps.begin());
  return ms_of_step(value_at_rank<uint8_t>(steps, steps.size() - count_ + (count_ - 1) / 2));
}

SampleTable::SampleTable(std::vector<std::string> regions, SampleLimits limits)
    : regions_(std::move(regions)), limits_(limits) {}

uint64_t SampleTable::key_of(const Prefix& network) {
  return network.address.high() | static_cast<uint64_t>(network.address.family());
}

Prefix SampleTable::prefix_of(uint64_t key) {
  return subnet_of(IpAddress::from_bits(static_cast<Family>(key & 1), key & ~uint64_t{1}));
}

uint64_t SampleTable::block_key_of(uint64_t key) { return key_of(block_of(prefix_of(key))); }

size_t SampleTable::capacity() const {
  return limits_.subnets * kRegionsAtFullCapacity /
         std::max(regions_.size(), kRegionsAtFullCapacity);
}

std::span<const Observations> SampleTable::cells(size_t row) const {
  return std::span(chunks_[row / kRowsAChunk])
      .subspan(row % kRowsAChunk * regions_.size(), regions_.size());
}

std::span<Observations> SampleTable::cells(size_t row) {
  return std::span(chunks_[row / kRowsAChunk])
      .subspan(row % kRowsAChunk * regions_.size(), regions_.size());
}

SampleTable::Subnet SampleTable::subnet(size_t position, Time now) const {
  const Row& row = rows_[position];
  return {prefix_of(row.key), row.traffic * decay_over(now - time_of_seconds(row.newest)),
          cells(position)};
}

Intake SampleTable::room_for(uint64_t key) const {
  if (rows_.size() >= capacity()) return Intake::kTableFull;
  const auto block = block_sizes_.find(block_key_of(key));
  const bool is_full = block != block_sizes_.end() && block->second >= limits_.subnets_a_block;
  return is_full ? Intake::kBlockFull : Intake::kKept;
}

size_t SampleTable::append(const Row& row) {
  const size_t position = rows_.size();
  if (position % kRowsAChunk == 0) chunks_.emplace_back(kRowsAChunk * regions_.size());
  rows_.push_back(row);
  row_of_[row.key] = position;
  ++block_sizes_[block_key_of(row.key)];
  return position;
}

// The last row takes its place.
void SampleTable::remove(size_t row) {
  const uint64_t key = rows_[row].key;
  const size_t last = rows_.size() - 1;
  std::ranges::swap_ranges(cells(row), cells(last));
  std::ranges::fill(cells(last), Observations());
  rows_[row] = rows_[last];
  row_of_[rows_[row].key] = row;
  rows_.pop_back();
  if (last % kRowsAChunk == 0) chunks_.pop_back();
  row_of_.erase(key);
  if (const uint64_t block = block_key_of(key); --block_sizes_[block] == 0) {
    block_sizes_.erase(block);
  }
}

Intake SampleTable::add(const LatencySample& sample) {
  const bool is_valid = sample.region < regions_.size() && is_round_trip(sample.ms) &&
                        sample.time >= Time() && sample.time <= kLatestSampleTime;
  if (!is_valid) return Intake::kInvalid;
  const auto seconds = static_cast<uint32_t>(sample.time.time_since_epoch() / 1s);

  const uint64_t key = key_of(subnet_of(sample.client));
  const auto known = row_of_.find(key);
  if (known == row_of_.end()) {
    if (const Intake room = room_for(key); room != Intake::kKept) return room;
  }
  const size_t position = known != row_of_.end() ? known->second : append({key});

  Row& row = rows_[position];
  const Duration since = time_of_seconds(seconds) - time_of_seconds(row.newest);
  row.traffic = static_cast<float>(row.traffic * decay_over(since) + 1);
  row.newest = seconds;

  Observations& cell = cells(position)[sample.region];
  const int64_t period = std::max<int64_t>(limits_.spacing / 1s, 1);
  if (cell.count() > 0 && seconds / period == cell.newest() / period) return Intake::kTooSoon;
  cell.add(sample.ms, seconds);
  return Intake::kKept;
}

void SampleTable::expire(Time now) {
  const bool is_crowded = is_nearly_full(rows_.size(), capacity());
  std::vector<size_t> leaving;
  for (size_t row = 0; row < rows_.size(); ++row) {
    size_t observed = 0;
    size_t with_quorum = 0;
    for (Observations& cell : cells(row)) {
      if (now - time_of_seconds(cell.newest()) > limits_.lifetime) cell = {};
      observed += cell.count();
      with_quorum += cell.count() >= kQuorum ? 1 : 0;
    }
    const bool is_silent = now - time_of_seconds(rows_[row].newest) >
                           (with_quorum >= 2 ? kMeasuredTenure : kUnmeasuredTenure);
    const auto is_in_crowded_block = [&] {
      return is_nearly_full(block_sizes_.at(block_key_of(rows_[row].key)), limits_.subnets_a_block);
    };
    if (observed == 0 || (is_silent && (is_crowded || is_in_crowded_block()))) {
      leaving.push_back(row);
    }
  }
  for (size_t left = leaving.size(); left > 0; --left) remove(leaving[left - 1]);
}

void SampleTable::set_regions(std::vector<std::string> regions) {
  if (regions == regions_) return;
  std::vector<size_t> sources;
  sources.reserve(regions.size());
  for (const std::string& name : regions) {
    sources.push_back(std::ranges::find(regions_, name) - regions_.begin());
  }
  SampleTable next(std::move(regions), limits_);
  // With more regions there may be room for fewer subnets. Those heard from last stay.
  std::vector<uint32_t> by_recency(rows_.size());
  std::iota(by_recency.begin(), by_recency.end(), 0);
  std::ranges::stable_sort(by_recency, std::greater(),
                           [this](uint32_t row) { return rows_[row].newest; });
  by_recency.resize(std::min(by_recency.size(), next.capacity()));
  for (const uint32_t row : by_recency) {
    const std::span<Observations> moved = next.cells(next.append(rows_[row]));
    for (size_t region = 0; region < sources.size(); ++region) {
      if (sources[region] < regions_.size()) moved[region] = cells(row)[sources[region]];
    }
  }
  *this = std::move(next);
}

}  // namespace gslb::geo
