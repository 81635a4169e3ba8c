#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/time.h"

// What was seen during a drill, and what it means.
namespace gslb::ttl {

// Addresses, and the targets of aliases. Names are in lower case, without a final dot.
using Targets = std::set<std::string>;

struct PollRecord {
  std::string owner;
  std::string target;
  std::chrono::seconds ttl{};
};

struct PollReply {
  uint16_t id = 0;
  std::vector<PollRecord> records;  // Aliases and addresses, as they came.
  uint8_t scope = 0;                // How many bits of the subnet it holds for.
  std::string refusal;              // Why there are no records.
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
    std::map<std::string, Time> expiries;  // The latest of each target whose TTL was counted down.
  };
  struct Ttls {
    std::chrono::seconds latest;
    std::chrono::seconds longest;
  };
  std::vector<Spell> spells;
  std::map<std::string, Ttls> ttls;  // By target.
  uint8_t scope = 0;                 // Of its first answer.

  // The answer was given at some moment between the two.
  void note(const PollReply& reply, Time asked, Time answered);
};

struct DrillLog {
  std::vector<Watch> watches;
  std::vector<std::string> names;  // The one polled, and those to which its aliases lead.
  std::optional<Time> ready_at;    // When the drill could start.
  std::optional<Time> failed_at;   // Known only if we ran the command that did it.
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
  std::string target;          // What the traffic left.
  std::chrono::seconds ttl{};  // The longest with which it was given.
  std::vector<Move> moves;
  size_t earlier_moves = 0;  // Left out: the nameservers were still giving the target to others.
  // The end of another region's slow start, or of a ramp, would look the same.
  bool doubtful = false;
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

// All that any subnet was given and then not.
Targets targets_left(const DrillLog& log);

// Slow start and load move some subnets, and a failure moves all. So there is a drill only once the
// nameservers have given `target` to anyone for the last time. By default it is the one that the
// most subnets left after that.
std::optional<Drill> analyse(const DrillLog& log, const std::optional<std::string>& target);

}  // namespace gslb::ttl
