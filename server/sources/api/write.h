#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "server/query/catalog.h"
#include "server/sources/config/api_section.h"
#include "server/store/revision_store.h"

// A request to change services, pools and records, by whatever protocol it came.
namespace gslb::api {

// The owner of all that is written this way.
inline constexpr const char* kSource = config::kApiSource;

// Each of these is stated in docs/changes.md.
inline constexpr size_t kMaxEditsInWrite = 20'000;
inline constexpr size_t kMaxRecordSets = 100'000;

struct Refusal {
  enum class Cause : uint8_t {
    kInvalid,
    kForbidden,
    kNotFound,
    kNotOurs,  // Another source owns it.
    kConditionFailed,
    kObjected,     // By a guard, which force overrides.
    kUnavailable,  // It may be tried again as it is.
  };

  Cause cause = Cause::kInvalid;
  std::string message;
  std::vector<std::string> details;  // Each error, or each objection.
};

struct Edit {
  store::ObjectKey key;
  std::optional<store::Content> content;  // Nothing removes the object, if there is one.
};

// What stands when a write has its turn. Nothing else changes it until that write is over.
struct Present {
  const query::Catalog& catalog;
  const store::ObjectSet& objects;
  Time now;  // By the wall clock.
};

// Each key at most once.
using Plan = std::variant<std::vector<Edit>, Refusal>;

struct Write {
  // Called off the control loop, and again if another node's write came first. Conditions are
  // tested here. For a rollback it is optional, and only a refusal counts.
  std::function<Plan(const Present&)> plan;
  std::optional<store::RevisionNumber> back_to;
  // If set, it is asked in the same way once the edits have been read.
  std::function<Status(const model::ChangeSet&, const model::Model& before)> permit;

  // If set, the write removes whichever of these it does not name, and so may have been cut off.
  std::function<bool(const store::ObjectKey&)> prunes;

  std::string actor;
  bool force = false;
  bool dry_run = false;
  // A second write with this key gets the outcome of the first, if it has the same fingerprint.
  std::string retry_key;
  std::string fingerprint;
};

struct Accepted {
  // If it has no changes, or is of a dry run, it is not kept, and its number is the latest one's.
  store::Revision revision;
  bool is_replay = false;
  store::ObjectSet objects;  // Afterwards.
  // These two are not given for a replay.
  std::shared_ptr<const query::Catalog> before;
  std::shared_ptr<const query::Catalog> after;
};

using Outcome = std::variant<Accepted, Refusal>;

}  // namespace gslb::api
