#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probes/health/pushed_checks.h"
#include "server/fleet/ballot.h"
#include "server/fleet/drain_book.h"
#include "server/fleet/fingerprint.h"
#include "server/fleet/view.h"
#include "server/steering/hold_votes.h"
#include "server/steering/region_loads.h"
#include "server/store/objects.h"
#include "server/store/records.h"

// What the fleet keeps in etcd, as docs/fleet.md lists it. Each value is a JSON object with a
// version. A release may add fields and keys. A field that is missing has its default, except the
// one that the record exists for; a value of another version is refused, never guessed at.
namespace gslb::fleet {

inline constexpr int kFleetFormat = 1;

inline constexpr std::string_view kNodeKeys = "nodes/";
inline constexpr std::string_view kRosterKeys = "rosters/";
inline constexpr std::string_view kControllerKeys = "controllers/";
inline constexpr std::string_view kReportKeys = "reports/";
inline constexpr std::string_view kCheckKeys = "checks/";
inline constexpr std::string_view kChangeKeys = "changes/";
inline constexpr std::string_view kClockKeys = "clocks/";
inline constexpr std::string_view kTurnKeys = "turns/";

std::string key_in(std::string_view folder, std::string_view name);
// Nothing if `key` is not in that folder.
std::optional<std::string> name_in(std::string_view folder, std::string_view key);

struct NodeRecord {
  std::string release;
  Fingerprint configuration;
  std::string roster;  // Its roster_name().
  std::vector<steering::Vote> votes;
  steering::MovesByRegion moves;
  steering::HoldClaims holds;
  // Of its objects. Nothing from a release that has none.
  std::optional<store::RevisionNumber> revision;
  std::optional<MapStamp> latency_map;
};

std::string encode_node(const NodeRecord& node);
Result<NodeRecord> decode_node(std::string_view text);

// A digest, so that nodes which probe the same things share one key.
std::string roster_name(const Roster& roster);
std::string encode_roster(const Roster& roster);
Result<Roster> decode_roster(std::string_view text);

struct ControllerRecord {
  std::string author;
  steering::RegionLoad load;
};

// The fields of later releases are kept from the key's `earlier` value.
std::string encode_controller(const std::string& region, const ControllerRecord& controller,
                              std::string_view earlier = {});
Result<ControllerRecord> decode_controller(const std::string& region, std::string_view text);

struct ReportRecord {
  std::string receiver;  // The node that it was pushed to.
  probes::LoadReport report;
};

std::string encode_report(const ReportRecord& pushed);
Result<ReportRecord> decode_report(std::string_view text);

struct CheckRecord {
  std::string receiver;  // The node that it was pushed to.
  probes::PushedReport report;
  Duration age{};  // When this was written; so those who see it arrive need trust no other clock.
};

std::string encode_check(const CheckRecord& pushed);
Result<CheckRecord> decode_check(std::string_view text);

struct ClockRecord {
  Time time;            // On its author's wall clock.
  bool asking = false;  // The other nodes should write theirs.
};

std::string encode_clock(const ClockRecord& clock);
Result<ClockRecord> decode_clock(std::string_view text);

std::string encode_book(const DrainBook& book);
Result<DrainBook> decode_book(std::string_view text);

// What is written in the same transaction as the book.
struct ChangeRecord {
  std::vector<store::HistoryEntry> history;
  std::optional<store::Receipt> receipt;
};

std::string encode_change(const ChangeRecord& change);
Result<ChangeRecord> decode_change(std::string_view text);

}  // namespace gslb::fleet
