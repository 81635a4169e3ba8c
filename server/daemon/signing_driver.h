#pragma once

#include <memory>
#include <mutex>

#include "base/loop.h"
#include "server/query/catalog.h"

namespace gslb::daemon {

// Keeps the signatures that are made ahead in step with the catalog, the steering table and the
// wall clock. All but a few are made on the thread pool.
class SigningDriver : Pinned {
 public:
  // Signs `first` before it returns. `on_new_signatures` asks for a new snapshot to be published.
  SigningDriver(Loop& loop, std::shared_ptr<const query::Catalog> first, Task on_new_signatures);
  // Waits for the signing in progress.
  ~SigningDriver();

  // Signs a catalog that is about to be served. It blocks, and is for a thread of the pool.
  void prepare(std::shared_ptr<const query::Catalog> next);

  // With signatures for the table's answers.
  [[nodiscard]] std::shared_ptr<const query::Snapshot> snapshot(
      std::shared_ptr<const query::Catalog> catalog, std::shared_ptr<const steering::Table> table);

  // Of the signatures being served; kNever if no zone is signed.
  [[nodiscard]] Time earliest_expiry() const;

 private:
  std::shared_ptr<const query::Signatures> take_prepared(
      const std::shared_ptr<const query::Catalog>& catalog);
  void catch_up();
  void finish(std::shared_ptr<const query::Signatures> made);
  void adopt(std::shared_ptr<const query::Signatures> signatures);

  Loop& loop_;
  Task on_new_signatures_;
  query::Snapshot current_;
  std::mutex mutex_;  // For prepared_, and for changing current_.signatures, which prepare() reads.
  query::Snapshot prepared_;
  bool is_signing_ = false;
  bool is_closing_ = false;
  Timer timer_;
};

}  // namespace gslb::daemon
