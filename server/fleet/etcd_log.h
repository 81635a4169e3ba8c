#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/copy_on_write.h"
#include "server/fleet/etcd_protocol.h"
#include "server/fleet/log_values.h"

namespace gslb::fleet {

inline constexpr std::string_view kObjectKeys = "objects/";

// To be sent in order, each only if the one before succeeded. Nothing has changed for readers until
// the last has, and what an abandoned plan leaves behind is overwritten by the next.
using LogPlan = std::vector<EtcdTransaction>;

// The fleet's revisions as etcd has them, and what may be done about them. It does no I/O, and a
// copy is cheap, so that another thread can do what is slow.
//
//   objects/head             Names the latest revision. Every commit is on condition of its value.
//   objects/log/FIRST/PART   The revisions of one commit.
//   objects/base             Names the snapshot, which stands in for the log before it.
//   objects/snapshot/a|b/PART
//
// Conditions are on values, since an etcd that is restored gives out its revisions a second time.
class EtcdLog {
 public:
  struct Limits {
    size_t part = size_t{512} << 10;  // etcd takes 1.5 MiB in a request.
    // A snapshot is due once the log has so many parts, or is larger than the last snapshot.
    size_t log_parts = 1000;
    size_t least_log = size_t{1} << 20;
    size_t most_log = size_t{4} << 20;
    // Every node reads all the keys whenever it joins.
    size_t snapshot = size_t{32} << 20;
  };

  // What a node must do to be in step.
  struct Step {
    // Either etcd is ahead, and these are to be adopted, with the revisions that the node lacks;
    // or it has lost revisions, and these are to be restored, with that of any merger.
    LogState state;
    bool is_restore = false;
  };

  EtcdLog() = default;
  explicit EtcdLog(Limits limits) : limits_(limits) {}

  // See EtcdSession::Callbacks. Returns whether any of the keys were ours.
  void join(std::span<const EtcdEntry> listing);
  bool follow(std::span<const EtcdEntry> changes);

  [[nodiscard]] const Result<Stamp>& latest() const { return latest_; }
  // Slow. For objects that are not of latest(). `writer` is a new one, in case of a merger.
  [[nodiscard]] Result<Step> step_from(const store::ObjectSet& ours,
                                       const std::string& writer) const;

  // These need latest() to be readable, and take what is already encoded. `nonce` is random.

  // It writes nothing, and succeeds if latest() still is.
  [[nodiscard]] EtcdTransaction confirm() const;
  // A batch that follows latest(), and ends with `last`.
  [[nodiscard]] LogPlan append(std::string_view batch, const Stamp& last,
                               const std::string& nonce) const;
  // A snapshot of latest(). Commits may go on meanwhile.
  [[nodiscard]] LogPlan compact(std::string_view snapshot, const std::string& nonce) const;
  // A snapshot of `last`, in place of all that there is.
  [[nodiscard]] LogPlan restore(std::string_view snapshot, const Stamp& last,
                                const std::string& nonce) const;

  // Whether the log is `times` as long as it should be.
  [[nodiscard]] bool is_overdue(size_t times) const;
  [[nodiscard]] Status check_room() const;

 private:
  struct Upload;

  [[nodiscard]] std::optional<std::string> value_of(const std::string& key) const;
  [[nodiscard]] std::string whole(const std::string& folder) const;
  [[nodiscard]] Result<LogBase> base() const;
  [[nodiscard]] size_t snapshot_bytes() const;
  [[nodiscard]] Result<LogState> replay(LogState state) const;
  [[nodiscard]] Result<LogState> load() const;
  [[nodiscard]] LogPlan plan(const Upload& upload) const;
  [[nodiscard]] LogPlan plan_snapshot(std::string_view snapshot, const std::string& nonce) const;

  Limits limits_;
  CopyOnWrite<std::map<std::string, std::shared_ptr<const std::string>>> values_;
  Result<Stamp> latest_ = Stamp();
  size_t log_parts_ = 0;
  size_t log_bytes_ = 0;
};

}  // namespace gslb::fleet
