#pragma once

#include <deque>
#include <variant>

#include "base/work_thread.h"
#include "server/admin/backend.h"
#include "server/admin/drain_order.h"
#include "server/admin/idempotency.h"
#include "server/insight/drain_check.h"

namespace gslb {

// Takes changes to the drains one at a time, from the safety check to the commit, so that two
// drains which are each safe alone cannot both pass. It also clears away those that have expired.
class DrainDesk : Pinned {
 public:
  static constexpr size_t kMaxDrains = 1000;

  DrainDesk(Loop& loop, ApiBackend& backend, DrainLedger& ledger);

  void submit(DrainOrder order, Writer writer, Respond respond);
  void submit(LiftOrder order, Writer writer, Respond respond);

 private:
  struct Expiry {
    Reach reach;
  };
  struct Job {
    std::variant<DrainOrder, LiftOrder, Expiry> order;
    Writer writer;
    Respond respond;
    int attempts = 0;

    [[nodiscard]] Reach reach() const;
  };

  void enqueue(Job job);
  void look_for_expired();

  // The steps of the first job.
  void begin();
  void decide(const DrainOrder& order, const LedgerPage& page);
  void decide(const LiftOrder& order, const LedgerPage& page);
  void decide(Expiry expiry, const LedgerPage& page);
  void conclude(const DrainOrder& order, const LedgerPage& page, DrainVerdict verdict);
  void commit(DrainChange change, ApiReply reply);
  void refuse(std::function<ApiReply(const Model&)> word);
  void finish(ApiReply reply);

  ApiBackend& backend_;
  DrainLedger& ledger_;
  std::deque<Job> jobs_;
  Timer expiry_timer_;
  WorkThread checker_;
};

}  // namespace gslb
