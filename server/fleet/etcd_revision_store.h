#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "server/fleet/disk_copy.h"
#include "server/fleet/etcd_log.h"
#include "server/fleet/etcd_session.h"
#include "server/fleet/turn_queue.h"

namespace gslb::fleet {

// The revision store of a node in a fleet. It carries out what an EtcdLog decides.
//
// A node learns of its own commits as it does of anybody's, from the log. So a lost reply or a
// change of member needs no care of its own: either the commit turns up, or another has taken its
// number, or it can be sent again.
class EtcdRevisionStore final : public store::RevisionStore, Pinned {
 public:
  // What is passed by reference must outlive it. `on_adopted` follows every change of objects().
  EtcdRevisionStore(Loop& loop, EtcdSession& etcd, std::string node,
                    store::LocalRevisionStore& disk, const store::StateKeeper& keeper,
                    Task on_adopted);

  [[nodiscard]] const store::ObjectSet& objects() const override { return copy_.objects(); }
  void watch(Task on_news) override { on_news_ = std::move(on_news); }
  void read(store::PastQuery query, OnRead done) override;
  void commit(std::vector<store::Revision> revisions, OnCommit done) override;
  void end_turn() override;
  void list(store::RevisionQuery query, OnList done) override;

  // See EtcdSession::Callbacks.
  void join(std::span<const EtcdEntry> listing);
  void follow(std::span<const EtcdEntry> changes);
  // It begins nothing more, though others may still run the loop.
  void stop() { lifetime_.end(); }

  // The latest that this node has heard of.
  [[nodiscard]] store::RevisionNumber fleet_revision() const;
  // Why this node cannot follow the fleet's changes, or keep them.
  [[nodiscard]] Status status() const { return log_status_ ? copy_.status() : log_status_; }

 private:
  struct Reading {
    store::PastQuery query;
    OnRead done;
  };
  struct Committing {
    OnCommit done;
    Stamp follows;
    Stamp last;
    bool only_removes = false;
    std::optional<std::string> batch;  // Nothing until it has been encoded.
    bool may_have_landed = false;
  };
  enum class Sent : uint8_t { kDone, kRefused, kUnknown };
  using OnSent = std::function<void(Sent)>;

  template <typename Work, typename Done>
  void in_pool(Work work, Done done);
  void send(const std::shared_ptr<const LogPlan>& plan, size_t next, const OnSent& done);
  void carry_out(LogPlan plan, const OnSent& done);

  void advance();
  void mind_queue();
  void settle_request();
  void take_step();
  void catch_up();
  void adopt(LogState next);
  void restore(LogState lost, const std::shared_ptr<const EtcdLog>& log);
  void confirm_reading();
  void finish_reading();
  void send_commit();
  void finish_commit(const Result<store::Commit>& outcome);
  void compact_if_due();
  void note_log_status(const Status& status);

  Loop& loop_;
  EtcdSession& etcd_;
  const std::string node_;
  store::LocalRevisionStore& disk_;
  DiskCopy copy_;
  Task on_adopted_;
  Task on_news_;

  EtcdLog log_;
  Status log_status_;  // An error stands until the log changes.
  bool log_has_changed_ = false;
  Revision seen_ = 0;
  Revision written_ = 0;  // Until it has been seen, `log_` lacks a write of this node's.
  std::string writer_ = new_writer();

  // At most one of the two.
  std::optional<Reading> reading_;
  std::optional<Committing> committing_;
  Time give_up_at_;

  bool is_busy_ = false;  // With a step, of which there is one at a time.
  Time paused_until_;     // Or until the log changes.
  bool is_restoring_ = false;
  Time catch_up_from_;  // Unless a write is waiting.
  Time compact_from_;

  TurnQueue queue_;
  bool is_contending_ = false;
  bool was_overtaken_ = false;  // In its last commit, whose writer may have given up and come back.
  std::optional<bool> is_queued_ = false;  // Nothing if etcd has our place from an earlier session.
  bool is_queueing_ = false;

  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace gslb::fleet
