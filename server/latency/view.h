#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "server/latency/tally.h"

namespace gslb::latency {

enum class Role : uint8_t { kBuilder, kFollower, kFile };

constexpr std::string_view to_string(Role role) {
  return std::array{"builder", "follower", "file"}.at(static_cast<size_t>(role));
}

struct MapView {
  std::string digest;  // The same for maps that steer alike.
  size_t entries = 0;
  std::optional<Time> built;  // On the wall clock.
};

struct TableView {
  size_t subnets = 0;
  size_t capacity = 0;
};

struct BuildView {
  Duration took{};
  double covered_share = 0;
  double moved_share = 0;
  double mean_gain_ms = 0;
};

// One node's part in steering by latency. It is a copy, for any thread.
struct View {
  Role role = Role::kBuilder;
  std::optional<MapView> map;
  std::vector<std::string> problems;  // As clauses.
  Tally samples;
  // Only on the builder.
  std::optional<TableView> table;
  std::optional<BuildView> last_build;
};

}  // namespace gslb::latency
