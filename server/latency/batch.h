#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ip.h"
#include "base/result.h"
#include "server/latency/tally.h"

// Samples as POST /v1/latency/samples takes them, and its reply.
namespace gslb::latency {

inline constexpr size_t kMaxBatchSamples = 10'000;
inline constexpr size_t kMaxBatchBytes = size_t{2} << 20;

struct Sample {
  IpAddress subnet;    // The first address of the client's /24 or /48.
  std::string region;  // Folded.
  double ms = 0;
};

// What became of a batch.
struct Outcome {
  void skip(Fate why, std::string_view explanation);
  // Adds what the builder replied of the samples that were passed on to it.
  Status add_reply(std::string_view text);
  [[nodiscard]] std::string to_json() const;

  Tally tally;
  std::array<std::string, kFateNames.size()> examples;  // Of the first that was skipped, by Fate.
};

struct Batch {
  std::vector<Sample> samples;
  Outcome outcome;  // So far only of those that are skipped.
  bool is_too_long = false;
};

// Fails only if the whole is not a batch.
Result<Batch> parse_batch(std::string_view text);
std::string to_json(std::span<const Sample> samples);

}  // namespace gslb::latency
