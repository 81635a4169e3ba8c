#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "probes/reports.h"
#include "probes/settings.h"

namespace gslb {

inline constexpr size_t kMaxFeedBytes = size_t{16} << 20;

// Turns the successive bodies of one region's feed, polled or pushed, into load reports.
class FeedReader {
 public:
  explicit FeedReader(FeedSettings settings);
  FeedReader(FeedReader&&) noexcept;
  FeedReader& operator=(FeedReader&&) noexcept;
  ~FeedReader();

  // An error says what is wrong with the body, and changes nothing. A sound body yields no report
  // when it repeats the last timestamped one, or when a counter is new or has just been reset.
  Result<std::optional<LoadReport>> read(std::string_view body, Time now);

  [[nodiscard]] const FeedSettings& settings() const { return settings_; }

 private:
  struct State;

  FeedSettings settings_;
  std::unique_ptr<State> state_;
};

}  // namespace gslb
