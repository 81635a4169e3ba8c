#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "server/sources/kubernetes/kind.h"

// What the status and the metrics show of the clusters.
namespace gslb::kubernetes {

enum class Reason : uint8_t { kNoName, kNoAddress, kInvalid, kNotAllowed, kTaken };

inline constexpr std::array kReasons{Reason::kNoName, Reason::kNoAddress, Reason::kInvalid,
                                     Reason::kNotAllowed, Reason::kTaken};

constexpr std::string_view to_string(Reason reason) {
  constexpr std::array<std::string_view, kReasons.size()> kWords{"no_name", "no_address", "invalid",
                                                                 "not_allowed", "taken"};
  return kWords[static_cast<size_t>(reason)];
}

// Why an object does not get what it asks for.
struct Problem {
  std::string object;  // As in "Service shop/web".
  std::string name;    // Empty if it gives none that can be read.
  Reason reason = Reason::kInvalid;
  std::string message;
  bool is_skipped = true;  // Or else it is served, but not as it asks.

  auto operator<=>(const Problem&) const = default;
};

// How the listing and watching of one kind stands.
struct Link {
  bool is_current = false;  // It has been listed, and watched ever since.
  bool is_absent = false;   // The error is only that the cluster does not offer the kind.
  std::string error;
  uint64_t lists = 0;
  uint64_t failures = 0;

  bool operator==(const Link&) const = default;
};

struct KindView {
  [[nodiscard]] bool is_stale() const {
    return !link.error.empty() && (!link.is_absent || objects > 0);
  }

  Kind kind;
  Link link;
  size_t objects = 0;
  uint64_t events = 0;
};

struct ClusterView {
  static constexpr size_t kMostNamed = 100;

  // That of the first kind that is stale; empty if none is.
  [[nodiscard]] std::string error() const {
    const auto stale = std::ranges::find_if(kinds, &KindView::is_stale);
    return stale != kinds.end() ? stale->link.error : "";
  }

  std::string name;
  std::string region;
  std::vector<KindView> kinds;
  std::optional<Time> stale_since;
  size_t endpoints = 0;
  size_t retained_count = 0;  // Of the names that are served though it no longer gives them.
  std::vector<std::string> retained;  // The first of those.
  std::optional<Time> retained_until;
  std::shared_ptr<const std::vector<Problem>> problems;  // Sorted, and never null.
};

using View = std::vector<ClusterView>;

}  // namespace gslb::kubernetes
