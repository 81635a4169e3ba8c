#include "server/fleet/etcd_drain_store.h"

#include <algorithm>

#include "base/log.h"

namespace gslb::fleet {
namespace {

constexpr const char* kBookDocument = "fleet_drains";
constexpr Duration kRequestPatience = 3s;
constexpr Duration kRequestRetry = 20ms;
constexpr Duration kSaveRetry = 10s;
// etcd takes 1.5 MiB in a request, which may also have to list the drains that it lifts.
constexpr size_t kLargestBook = size_t{700} << 10;
constexpr size_t kChangesKept = 1000;
constexpr size_t kChangesPrunedAtOnce = 50;

bool has_id(const std::vector<steering::Drain>& drains, const std::string& id) {
  return std::ranges::find(drains, id, &steering::Drain::id) != drains.end();
}

std::vector<steering::Drain> without(std::vector<steering::Drain> drains,
                                     const std::vector<steering::Drain>& removed) {
  std::erase_if(drains, [&](const steering::Drain& drain) { return has_id(removed, drain.id); });
  return drains;
}

DrainBook recall_book(const store::StateKeeper& keeper) {
  if (!keeper.is_open()) return {};
  const Result<std::string> text = keeper.store().document(kBookDocument);
  if (text && text->empty()) return {};
  Result<DrainBook> book = text ? decode_book(*text) : text.error();
  if (book) return *std::move(book);
  log_warning("the stored copy of the fleet's drains cannot be read: {}; the drains in force stay",
              book.error().message);
  return {};
}

}  // namespace

EtcdDrainStore::EtcdDrainStore(Loop& loop, EtcdSession& etcd, const FleetClocks& clocks,
                               store::StateKeeper& keeper, OnDrains on_drains)
    : etcd_(etcd),
      clocks_(clocks),
      keeper_(keeper),
      on_drains_(std::move(on_drains)),
      copy_(recall_book(keeper)),
      request_timer_(loop, [this] { run_request(); }),
      save_timer_(loop, [this] { save_copy(); }) {
  // The two differ if the node has run outside the fleet since the copy was made.
  const std::vector<steering::Drain>& stored = keeper.stored_drains();
  std::erase_if(copy_.entries, [&](const auto& entry) { return !has_id(stored, entry.first); });
  for (const steering::Drain& drain : stored) {
    if (!copy_.entries.contains(drain.id)) (drain.local ? local_ : unshared_).push_back(drain);
  }
  local_to_save_ = local_;
  timeline_.place(stored);
}

void EtcdDrainStore::read(store::Reach reach, const std::string& key, OnRead done) {
  if (reach == store::Reach::kLocal) return turn_to_page(key, std::move(done));
  // Otherwise a drain that another node has just acknowledged might not be on the page.
  const auto confirm_current = [this, key, done] {
    etcd_.commit({.provided = {{kDrainsKey, revision_}}}, [this, key, done](const auto& reply) {
      if (!reply || !reply->succeeded) return retry_request();
      turn_to_page(key, done);
    });
  };
  start_request(confirm_current, [done](const Error& error) {
    done(failure("{}. Nothing was changed; --local drains this node alone", error.message));
  });
}

// The store has the receipts that etcd has pruned or lost. Without it, only a local change fails.
void EtcdDrainStore::turn_to_page(const std::string& key, OnRead done) {
  keeper_.find_receipt(key, [this, key, done = std::move(done)](const auto& stored) {
    store::StoredDrains page{drains_in_force(), revision_, stored ? *stored : std::nullopt,
                             clocks_.skews(clock_step())};
    for (const auto& [name, change] : changes_) {
      const auto& receipt = change.receipt;
      if (receipt && receipt->key == key &&
          steady_now() < receipt->at + store::Receipt::kLifetime) {
        page.receipt = receipt;
      }
    }
    done(std::move(page));
  });
}

void EtcdDrainStore::commit(store::DrainChange change, OnCommit done) {
  for (steering::Drain& drain : change.added) drain = store::on_wall_clock(drain);
  if (change.reach == store::Reach::kLocal) return commit_locally(change, std::move(done));
  const std::string key =
      key_in(kChangeKeys, fmt::format("{}-{}", format_rfc3339(wall_now()), store::random_hex(8)));
  start_request([this, key, change = std::move(change), done] { try_commit(key, change, done); },
                [done](const Error& error) {
                  done(
                      failure("{}. The change may or may not have been made; a retry with the same "
                              "Idempotency-Key (gslbctl's --key) is safe at any node",
                              error.message));
                });
}

// A reply can be lost. The change's own key then shows whether it was made.
void EtcdDrainStore::try_commit(const std::string& key, const store::DrainChange& change,
                                const OnCommit& done) {
  if (changes_.contains(key)) return finish_commit(change, done);
  if (change.revision != revision_) return done(store::Commit::kOutdated);

  DrainBook next = copy_;
  for (const steering::Drain& drain : change.removed) next.lift(drain.id, wall_now());
  for (const steering::Drain& drain : change.added) next.enter(drain, wall_now());
  Result<EtcdTransaction> transaction = replacing_book(next);
  if (!transaction) return done(transaction.error());

  EtcdWrites& writes = transaction->writes;
  const size_t surplus = changes_.size() - std::min(changes_.size(), kChangesKept - 1);
  std::for_each_n(changes_.begin(), std::min(surplus, kChangesPrunedAtOnce),
                  [&](const auto& oldest) { writes[oldest.first] = {}; });
  writes[key] = {encode_change({change.history, change.receipt})};

  etcd_.commit(*transaction, [this, change, done, writes](const Result<EtcdReply>& reply) {
    if (!reply || !reply->succeeded) return retry_request();
    for (const auto& [written, write] : writes) take({written, write.value, reply->revision});
    finish_commit(change, done);
  });
}

// The change is in etcd, so a store that refuses the copy does not undo it.
void EtcdDrainStore::finish_commit(const store::DrainChange& change, const OnCommit& done) {
  local_ = local_to_save_ = without(local_, change.removed);
  reconcile();
  save({}, [done](const Status& /*status*/) { done(store::Commit::kDone); });
}

void EtcdDrainStore::commit_locally(const store::DrainChange& change, OnCommit done) {
  local_to_save_ = without(local_, change.removed);
  local_to_save_.insert(local_to_save_.end(), change.added.begin(), change.added.end());
  store::StoreWrite write{.history = change.history};
  if (change.receipt) write.receipts = {*change.receipt};
  save(std::move(write), [this, done = std::move(done)](const Status& status) {
    if (!status) {
      local_to_save_ = local_;
      return done(status.error());
    }
    local_ = local_to_save_;
    on_drains_(drains_in_force());
    done(store::Commit::kDone);
  });
}

void EtcdDrainStore::start_request(Task attempt, std::function<void(const Error&)> give_up) {
  request_ = {std::move(attempt), std::move(give_up), steady_now() + kRequestPatience};
  request_timer_.start(0s);
}

void EtcdDrainStore::run_request() {
  // A copy, since finishing one errand may start the next.
  const Request request = *request_;
  const Time now = steady_now();
  if (!etcd_.joined()) {
    if (now < std::min(request.deadline, etcd_.left_at() + kRequestPatience))
      return retry_request();
    return request.give_up(failure("etcd cannot be reached ({})", etcd_.problem()));
  }
  if (!status_) return request.give_up(status_.error());
  if (now > request.deadline + kRequestPatience)
    return request.give_up(failure("etcd is too slow"));
  request.attempt();
}

void EtcdDrainStore::retry_request() { request_timer_.start(kRequestRetry); }

Result<EtcdTransaction> EtcdDrainStore::replacing_book(const DrainBook& book) const {
  std::string text = encode_book(book);
  if (text.size() > kLargestBook && book.entries.size() > book_.entries.size()) {
    return failure("the fleet's drains would take more than {} KiB in etcd; lift some first",
                   kLargestBook >> 10);
  }
  return EtcdTransaction{{{kDrainsKey, revision_}}, {{kDrainsKey, {std::move(text)}}}};
}

void EtcdDrainStore::join(std::span<const EtcdEntry> listing) {
  const auto known = std::exchange(changes_, {});
  const auto unsaved = unsaved_;
  book_ = {};
  revision_ = 0;
  status_ = {};
  for (const EtcdEntry& entry : listing) take(entry);
  std::erase_if(unsaved_, [&](const auto& change) {
    return known.contains(change.first) && !unsaved.contains(change.first);
  });
  reconcile();
  save_copy();
}

void EtcdDrainStore::follow(std::span<const EtcdEntry> changes) {
  bool news = false;
  for (const EtcdEntry& entry : changes) news |= take(entry);
  if (!news) return;
  reconcile();
  save_copy();
}

// Returns whether it was the drain store's, and new.
bool EtcdDrainStore::take(const EtcdEntry& entry) {
  if (entry.key == kDrainsKey) {
    if (entry.revision <= revision_) return false;
    Result<DrainBook> book = entry.value ? decode_book(*entry.value) : DrainBook();
    status_ = book ? Status() : failure("etcd's drains cannot be read: {}", book.error().message);
    if (book) book_ = *std::move(book);
    revision_ = entry.value ? entry.revision : 0;
    return true;
  }
  if (!entry.key.starts_with(kChangeKeys)) return false;
  if (!entry.value) {
    changes_.erase(entry.key);
    return false;
  }
  const Result<ChangeRecord> change = decode_change(*entry.value);
  if (!changes_.emplace(entry.key, change ? *change : ChangeRecord()).second) return false;
  unsaved_[entry.key] = changes_[entry.key];
  return true;
}

void EtcdDrainStore::reconcile() {
  if (status_) {
    DrainBook merged = book_;
    merged.merge(copy_, wall_now());
    for (const steering::Drain& drain : std::exchange(unshared_, {}))
      merged.enter(drain, wall_now());
    copy_ = std::move(merged);
    write_back();
  }
  on_drains_(drains_in_force());
}

// Gives etcd what this node knows and it does not. If another write comes first, that one is merged
// when it arrives, and this is tried again.
void EtcdDrainStore::write_back() {
  if (copy_ == book_ || !etcd_.joined()) return;
  const Result<EtcdTransaction> transaction = replacing_book(copy_);
  if (!transaction) return log_error("{}", transaction.error().message);
  etcd_.commit(*transaction, [count = copy_.entries.size()](const Result<EtcdReply>& reply) {
    if (!reply || !reply->succeeded) return;
    log_info("merged this node's drains into etcd's; the fleet now has {}", count);
  });
}

std::vector<steering::Drain> EtcdDrainStore::drains_with(
    const std::vector<steering::Drain>& local) const {
  std::vector<steering::Drain> drains = copy_.drains();
  drains.insert(drains.end(), unshared_.begin(), unshared_.end());
  drains.insert(drains.end(), local.begin(), local.end());
  std::ranges::stable_sort(drains, {}, &steering::Drain::created_at);
  return drains;
}

void EtcdDrainStore::save(store::StoreWrite write, std::function<void(Status)> done) {
  write.now = steady_now();
  write.drains = drains_with(local_to_save_);
  write.documents[kBookDocument] = encode_book(copy_);
  auto changes = std::exchange(unsaved_, {});
  for (const auto& [key, change] : changes) {
    write.history.insert(write.history.end(), change.history.begin(), change.history.end());
    if (change.receipt) write.receipts.push_back(*change.receipt);
  }
  keeper_.write(std::move(write), [this, changes, done = std::move(done)](const Status& status) {
    if (!status) {
      unsaved_.insert(changes.begin(), changes.end());
      while (unsaved_.size() > kChangesKept) unsaved_.erase(unsaved_.begin());
      save_timer_.start(kSaveRetry);
    }
    done(status);
  });
}

void EtcdDrainStore::save_copy() {
  save({}, [](const Status& /*status*/) {});
}

}  // namespace gslb::fleet
