#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/time.h"

// What was seen during a drill, and what it means.
namespace gslb::ttl {

// Addresses, and the targets of aliases in lower case without a final dot.
using Targets = std::set<std::string>;

struct PollReply {
  uint16_t id = 0;
  Targets targets;
  std::chrono::seconds ttl{};  // The shortest among them.
  uint8_t scope = 0;           // How many bits of the subnet it holds for.
  std::string refusal;         // Why there are no targets.
};

// One subnet, as one server answers it.
struct Watch {
  SocketAddress server;
  bool is_nameserver = false;
  Prefix subnet;

  // An unbroken run of equal answers.
  struct Spell {
    Targets targets;
    Time first;
    Time last;
  };
  std::vector<Spell> spells;
  uint8_t scope = 0;  // Of its first answer.

  // The answer was given at some moment between the two.
  void note(const PollReply& reply, Time asked, Time answered);
};

struct DrillLog {
  std::vector<Watch> watches;
  std::optional<Time> failed_at;  // Known only if we ran the command that did it.
  Time ended_at;
  std::chrono::seconds longest_ttl{};
  Duration round{};  // From one poll of a watch to its next.
  uint64_t queries = 0;
  uint64_t answers = 0;
};

// A resolver's subnet that had the target.
struct Move {
  SocketAddress resolver;
  Prefix subnet;
  Prefix entry;  // The block for which the resolver cached the answer.
  double last_stale = 0;
  std::optional<double> first_fresh;  // Absent if it never moved.

  [[nodiscard]] std::optional<double> moved() const;
};

// Times are in seconds from the failure if its moment is known, else from its detection.
struct Drill {
  std::string target;  // What the traffic left.
  std::vector<Move> moves;
  bool from_failure = false;
  double detected = 0;
  bool detected_at_nameserver = false;  // Otherwise the first move stands for detection.
  double ended = 0;

  [[nodiscard]] size_t unmoved() const;
  // Subnets that share one move together, so the curve has only this many steps.
  [[nodiscard]] size_t cache_entries() const;
  [[nodiscard]] double stale_share(double time) const;
  // The last moment at which any resolver is known to have given the target.
  [[nodiscard]] double last_stale() const;
};

// `target` is by default the one that the most subnets left. Nothing until it has been left.
std::optional<Drill> analyse(const DrillLog& log, const std::optional<std::string>& target);

}  // namespace gslb::ttl
