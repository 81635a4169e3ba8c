#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/steering/drain.h"

namespace gslb::fleet {

// The fleet's drains, with enough of their past that any two copies can be merged: the result has
// every drain that either copy has, except those that either has seen lifted. Its times are on the
// wall clock.
struct DrainBook {
  static constexpr size_t kLiftsKept = 1000;

  // The text that something was read from, over which it is written again, so that fields of later
  // releases stay. It makes no difference between two books.
  struct Source {
    std::string text;

    bool operator==(const Source& /*other*/) const { return true; }
  };

  struct Entry {
    steering::Drain drain;
    Time entered_at;
    Source source;

    bool operator==(const Entry&) const = default;
  };

  // Does nothing for a drain that is here or has been lifted.
  void enter(const steering::Drain& drain, Time now, Source read_from = {});
  void lift(const std::string& id, Time now);
  // Takes in what `copy` knows. Where both know something, this book's word stands.
  void merge(const DrainBook& copy, Time now);

  [[nodiscard]] std::vector<steering::Drain> drains() const;

  bool operator==(const DrainBook&) const = default;

  std::map<std::string, Entry> entries;  // By the drain's id.
  std::map<std::string, Time> lifted;    // The latest, by id.
  // Lifts up to this time are no longer listed. So a drain that was entered by then, and is not
  // here, has been lifted.
  Time horizon;
  // The id of its first drain. A horizon says nothing of another fleet's book.
  std::string lineage;
  Source source;  // Without the entries and the lifts.
};

}  // namespace gslb::fleet
