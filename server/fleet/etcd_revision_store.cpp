#include "server/fleet/etcd_revision_store.h"

#include <algorithm>

#include "base/log.h"

namespace gslb::fleet {
namespace {

// A request waits out an election or a change of member.
constexpr Duration kAbsencePatience = 3s;
constexpr Duration kTurnPatience = 10s;
constexpr Duration kStepPause = 50ms;
// A stream of other nodes' writes is taken in by batches, each with one sync and one snapshot.
constexpr Duration kCatchUpSpacing = 100ms;
constexpr Duration kCompactionPause = 1s;

bool only_removes(const store::Revision& revision) {
  return revision.action == store::Revision::kReload ||
         std::ranges::none_of(revision.changes,
                              [](const auto& one) { return one.after.has_value(); });
}

}  // namespace

EtcdRevisionStore::EtcdRevisionStore(Loop& loop, EtcdSession& etcd, std::string node,
                                     store::LocalRevisionStore& disk,
                                     const store::StateKeeper& keeper, Task on_adopted)
    : loop_(loop),
      etcd_(etcd),
      node_(std::move(node)),
      disk_(disk),
      copy_(loop, disk, keeper),
      on_adopted_(std::move(on_adopted)),
      queue_(node_),
      timer_(loop, [this] { advance(); }) {}

template <typename Work, typename Done>
void EtcdRevisionStore::in_pool(Work work, Done done) {
  if (lifetime_.has_ended()) return;
  const auto result = std::make_shared<std::optional<std::invoke_result_t<Work&>>>();
  loop_.run_in_pool([result, work = std::move(work)] { result->emplace(work()); },
                    lifetime_.guard([result, done = std::move(done)] { done(**result); }));
}

void EtcdRevisionStore::read(store::PastQuery query, OnRead done) {
  reading_ = {std::move(query), std::move(done)};
  is_contending_ = is_contending_ || was_overtaken_;
  give_up_at_ = steady_now() + kTurnPatience;
  timer_.start(0s);
}

void EtcdRevisionStore::commit(std::vector<store::Revision> revisions, OnCommit done) {
  // Numbers only grow here, so if this is not what they follow, they will be found outdated.
  const Stamp follows{copy_.latest().writer, revisions.front().number - 1};
  committing_ = {.done = std::move(done),
                 .follows = follows,
                 .last = {writer_, revisions.back().number},
                 .only_removes = std::ranges::all_of(revisions, only_removes)};
  give_up_at_ = steady_now() + kTurnPatience;
  in_pool(
      [batch = LogBatch{follows, writer_, std::move(revisions)}] { return encode_batch(batch); },
      [this](std::string& encoded) {
        committing_->batch = std::move(encoded);
        advance();
      });
}

void EtcdRevisionStore::end_turn() {
  is_contending_ = false;
  mind_queue();
}

void EtcdRevisionStore::list(store::RevisionQuery query, OnList done) {
  copy_.when_saved(
      [this, query, done = std::move(done)](const Status& /*saved*/) { disk_.list(query, done); });
}

void EtcdRevisionStore::join(std::span<const EtcdEntry> listing) {
  log_.join(listing);
  queue_.join(listing, steady_now());
  is_queued_ = queue_.has_this_node() ? std::nullopt : std::optional(false);
  seen_ = written_ = 0;
  log_has_changed_ = true;
  timer_.start(0s);
}

void EtcdRevisionStore::follow(std::span<const EtcdEntry> changes) {
  seen_ = changes.back().revision;
  queue_.follow(changes, steady_now());
  if (log_.follow(changes)) {
    log_has_changed_ = true;
    paused_until_ = {};
  }
  timer_.start(0s);
}

store::RevisionNumber EtcdRevisionStore::fleet_revision() const {
  return std::max(objects().revision, log_.latest() ? log_.latest()->number : 0);
}

void EtcdRevisionStore::send(const std::shared_ptr<const LogPlan>& plan, size_t next,
                             const OnSent& done) {
  if (!etcd_.joined()) return done(Sent::kRefused);
  etcd_.commit((*plan)[next], [this, plan, next, done](const Result<EtcdReply>& reply) {
    if (!reply) return done(Sent::kUnknown);
    if (!reply->succeeded) return done(Sent::kRefused);
    if (!(*plan)[next].writes.empty()) written_ = std::max(written_, reply->revision);
    next + 1 == plan->size() ? done(Sent::kDone) : send(plan, next + 1, done);
  });
}

// Ends the step in hand.
void EtcdRevisionStore::carry_out(LogPlan plan, const OnSent& done) {
  is_busy_ = true;
  log_has_changed_ = false;
  send(std::make_shared<LogPlan>(std::move(plan)), 0, [this, done](Sent sent) {
    is_busy_ = false;
    // The watch has yet to show why.
    if (sent != Sent::kDone && !log_has_changed_) paused_until_ = steady_now() + kStepPause;
    timer_.start(0s);
    done(sent);
  });
}

void EtcdRevisionStore::advance() {
  if (lifetime_.has_ended()) return;
  if (!is_busy_) settle_request();
  if (reading_ && queue_.must_wait(steady_now())) is_contending_ = true;
  mind_queue();
  const bool can_step = !is_busy_ && etcd_.joined() && seen_ >= written_;
  if (reading_ || committing_ || is_restoring_) timer_.start(kStepPause);
  if (can_step && steady_now() >= paused_until_) take_step();
}

void EtcdRevisionStore::mind_queue() {
  const bool should_be = is_contending_ || is_restoring_;
  if (!etcd_.joined() || is_queueing_ || is_queued_ == should_be) return;
  is_queueing_ = true;
  is_queued_ = should_be;
  etcd_.commit(should_be ? queue_.enter() : queue_.leave(),
               [this, should_be](const Result<EtcdReply>& reply) {
                 is_queueing_ = false;
                 if (reply && should_be) written_ = std::max(written_, reply->revision);
                 timer_.start(0s);
               });
}

// Ends the read or the commit, if that needs no more of etcd.
void EtcdRevisionStore::settle_request() {
  if (!reading_ && !(committing_ && committing_->batch)) return;
  if (committing_ && objects().revision != committing_->follows.number) {
    const bool has_landed = Lineage(objects()).includes(committing_->last);
    return finish_commit(has_landed ? store::Commit::kDone : store::Commit::kOutdated);
  }
  const Time now = steady_now();
  Status hope = log_has_changed_ || !etcd_.joined() ? Status() : log_status_;
  if (!etcd_.joined() && now >= etcd_.left_at() + kAbsencePatience) {
    hope = failure("etcd cannot be reached ({})", etcd_.problem());
  } else if (now >= give_up_at_) {
    hope = Error{queue_.must_wait(now) ? "a write at another node is taking too long"
                                       : "etcd is too slow"};
  }
  if (hope) return;
  if (committing_) return finish_commit(hope.error());
  std::exchange(reading_, {})->done(failure("{}. Nothing was changed", hope.error().message));
}

void EtcdRevisionStore::take_step() {
  if (!log_status_ && !log_has_changed_) return;
  if (!log_.latest()) return note_log_status(log_.latest().error());
  if (*log_.latest() != copy_.latest()) return catch_up();
  is_restoring_ = false;
  note_log_status({});
  mind_queue();
  compact_if_due();
  if (reading_) return confirm_reading();
  if (committing_ && committing_->batch) send_commit();
}

void EtcdRevisionStore::note_log_status(const Status& status) {
  if (!status && log_status_) {
    log_error("{}; serving revision {}, and refusing writes", status.error().message,
              objects().revision);
  }
  log_status_ = status;
  log_has_changed_ = false;
  is_restoring_ = false;
}

void EtcdRevisionStore::catch_up() {
  const Time now = steady_now();
  if (!reading_ && !committing_ && now < catch_up_from_) return timer_.start(catch_up_from_ - now);
  catch_up_from_ = now + kCatchUpSpacing;
  is_busy_ = true;
  log_has_changed_ = false;
  const auto log = std::make_shared<const EtcdLog>(log_);
  in_pool([log, ours = objects(), writer = new_writer()] { return log->step_from(ours, writer); },
          [this, log](Result<EtcdLog::Step>& step) {
            if (step && step->is_restore) return restore(std::move(step->state), log);
            is_busy_ = false;
            if (step) adopt(std::move(step->state));
            if (!step && !log_has_changed_) note_log_status(step.error());
            advance();
          });
}

void EtcdRevisionStore::adopt(LogState next) {
  copy_.adopt(std::move(next));
  log_status_ = {};
  is_restoring_ = false;
  // A stream of others' writes could keep this node from ever being in step.
  if (reading_ && log_has_changed_) is_contending_ = true;
  on_adopted_();
  if (on_news_ && !(committing_ && committing_->last == copy_.latest())) on_news_();
}

// The plan is on condition of what `log` showed, however long it takes to make.
void EtcdRevisionStore::restore(LogState lost, const std::shared_ptr<const EtcdLog>& log) {
  log_status_ = {};
  is_restoring_ = true;
  mind_queue();
  std::string news = fmt::format("etcd was at revision {}, and has been given revision {}",
                                 log->latest()->number, lost.objects.revision);
  for (store::Revision& merger : lost.revisions) {
    merger.id = new_writer();
    merger.at = wall_now();
    merger.node = node_;
    news += ", which " + merger.summary;
  }
  const auto upload = [this, log, news](LogState state) {
    in_pool(
        [log, state = std::move(state), nonce = new_writer()] {
          return log->restore(encode_snapshot(state), Lineage(state.objects).latest(), nonce);
        },
        [this, news](LogPlan& plan) {
          carry_out(std::move(plan), [news](Sent sent) {
            if (sent == Sent::kDone) log_warning("{}", news);
          });
        });
  };
  lost.revisions.empty() ? copy_.recall(upload) : upload(std::move(lost));
}

// Otherwise a write that another node has just acknowledged might be missing.
void EtcdRevisionStore::confirm_reading() {
  if (is_queueing_ || queue_.must_wait(steady_now())) return;
  carry_out({log_.confirm()}, [this](Sent sent) {
    if (sent == Sent::kDone) return finish_reading();
    is_contending_ = true;
  });
}

void EtcdRevisionStore::finish_reading() {
  Reading reading = *std::exchange(reading_, {});
  if (reading.query.retry_keys.empty() && !reading.query.back_to) {
    return reading.done(store::StoredObjects{objects()});
  }
  // Only the disk knows the past.
  copy_.when_saved([this, reading = std::move(reading)](const Status& saved) {
    saved ? disk_.read(reading.query, reading.done) : reading.done(saved.error());
  });
}

void EtcdRevisionStore::send_commit() {
  if (!committing_->may_have_landed) {
    const Status room = committing_->only_removes ? Status() : log_.check_room();
    if (!room) return finish_commit(room.error());
    if (queue_.must_wait(steady_now())) return finish_commit(store::Commit::kOutdated);
  }
  carry_out(log_.append(*committing_->batch, committing_->last, new_writer()),
            [this](Sent sent) { committing_->may_have_landed |= sent != Sent::kRefused; });
}

void EtcdRevisionStore::finish_commit(const Result<store::Commit>& outcome) {
  const Committing ended = *std::exchange(committing_, {});
  if (outcome) was_overtaken_ = *outcome == store::Commit::kOutdated;
  if (outcome && *outcome == store::Commit::kDone) {
    end_turn();
    // It is made, whatever the disk says. But etcd alone should not be trusted with it.
    return copy_.when_saved(
        [done = ended.done](const Status& /*saved*/) { done(store::Commit::kDone); });
  }
  // Should it turn up after all, it must not pass for the next one.
  if (ended.may_have_landed) writer_ = new_writer();
  if (outcome) return ended.done(outcome);
  ended.done(failure("{}. {}", outcome.error().message,
                     ended.may_have_landed
                         ? "The change may yet be made; a retry with the same key is safe"
                         : "Nothing was changed"));
}

// It falls to whoever wrote last, and to anybody once that has plainly failed.
void EtcdRevisionStore::compact_if_due() {
  const bool wrote_last = copy_.latest().writer == writer_;
  if (steady_now() < compact_from_ || !log_.is_overdue(wrote_last ? 1 : 2)) return;
  compact_from_ = kNever;
  const auto rest = [this](Sent /*sent*/) { compact_from_ = steady_now() + kCompactionPause; };
  const auto upload = [this, rest, session = etcd_.sessions()](LogPlan& plan) {
    // The plan's conditions do not show whether etcd has gone back since.
    if (session != etcd_.sessions()) return rest(Sent::kRefused);
    send(std::make_shared<LogPlan>(std::move(plan)), 0, rest);
  };
  copy_.recall([this, upload, log = std::make_shared<const EtcdLog>(log_)](LogState state) {
    in_pool([log, state = std::move(state),
             nonce = new_writer()] { return log->compact(encode_snapshot(state), nonce); },
            upload);
  });
}

}  // namespace gslb::fleet
