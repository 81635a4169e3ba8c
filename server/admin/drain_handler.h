#pragma once

#include <deque>
#include <optional>
#include <variant>

#include "base/work_thread.h"
#include "server/admin/backend.h"
#include "server/admin/drain_order.h"
#include "server/admin/idempotency.h"
#include "server/insight/drain_check.h"

namespace gslb::admin {

// Takes operators' orders one at a time, from the safety check to the commit, so that two drains
// which are each safe alone cannot both pass. It also clears away those that have expired.
class DrainHandler : Pinned {
 public:
  static constexpr size_t kMaxDrains = 1000;  // And as many force-ups.
  // Not for tokens with names, so that no team can keep a region from being drained.
  static constexpr size_t kReservedDrains = 100;

  DrainHandler(Loop& loop, Backend& backend, store::DrainStore& drain_store);

  // Call it before the first submit(). Until then it only removes what has expired.
  void start_checker(Loop& loop) { checker_.emplace(loop); }

  // A dry run is judged like any other order. It then gets a forecast in place of its commit.
  template <typename Order>
  void submit(Order order, Writer writer, bool dry_run, Respond respond) {
    if (dry_run) writer.key.clear();
    enqueue({std::move(order), std::move(writer), std::move(respond), dry_run});
  }

 private:
  struct Expiry {
    store::Reach reach;
    steering::OrderKind kind;
  };
  struct Job {
    std::variant<DrainOrder, LiftOrder, FailbackOrder, Expiry> order;
    Writer writer;
    Respond respond;
    bool dry_run = false;
    int attempts = 0;

    [[nodiscard]] store::Reach reach() const;
  };

  void enqueue(Job job);
  void look_for_expired();

  // The steps of the first job.
  void begin();
  void decide(const DrainOrder& order, const store::StoredDrains& page);
  void decide(const LiftOrder& order, const store::StoredDrains& page);
  void decide(const FailbackOrder& order, const store::StoredDrains& page);
  void decide(Expiry expiry, const store::StoredDrains& page);
  void conclude(const DrainOrder& order, const store::StoredDrains& page,
                insight::DrainVerdict verdict);
  [[nodiscard]] insight::ServerState state_with(const store::StoredDrains& page) const;
  [[nodiscard]] nlohmann::json lifting_json(const std::vector<steering::Drain>& lifted,
                                            const std::vector<steering::Drain>& remaining) const;
  void preview(nlohmann::json body, std::function<nlohmann::json()> forecast);
  void commit(store::DrainChange change, Reply reply);
  void refuse(std::function<Reply(const model::Model&)> word);
  void finish(Reply reply);

  Backend& backend_;
  store::DrainStore& drain_store_;
  std::deque<Job> jobs_;
  Timer expiry_timer_;
  std::optional<WorkThread> checker_;
};

}  // namespace gslb::admin
