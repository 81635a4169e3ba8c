#include "server/daemon/signing_driver.h"

#include "base/log.h"
#include "server/signing/sign_ahead.h"

namespace gslb::daemon {
namespace {

// The most that a health change waits for signatures.
constexpr Duration kPublicationAllowance = 250ms;
// Timers do not follow the wall clock when it steps.
constexpr Duration kClockCheckPeriod = 10s;

}  // namespace

SigningDriver::SigningDriver(Loop& loop, std::shared_ptr<const query::Catalog> first,
                             Task on_new_signatures)
    : loop_(loop),
      on_new_signatures_(std::move(on_new_signatures)),
      timer_(loop, [this] { catch_up(); }) {
  prepare(std::move(first));
}

SigningDriver::~SigningDriver() {
  is_closing_ = true;
  loop_.finish_pool_work();
}

void SigningDriver::prepare(std::shared_ptr<const query::Catalog> next) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const query::Signatures> previous = current_.signatures;
  lock.unlock();
  auto signatures = signing::sign_ahead(next, nullptr, previous.get(), wall_now());
  lock.lock();
  prepared_ = {std::move(next), nullptr, std::move(signatures)};
}

std::shared_ptr<const query::Snapshot> SigningDriver::snapshot(
    std::shared_ptr<const query::Catalog> catalog, std::shared_ptr<const steering::Table> table) {
  const auto signatures =
      catalog == current_.catalog ? current_.signatures : take_prepared(catalog);
  current_.catalog = std::move(catalog);
  current_.table = std::move(table);
  adopt(signatures ? signing::sign_unforeseen(signatures, *current_.table, kPublicationAllowance)
                   : nullptr);
  catch_up();
  return std::make_shared<query::Snapshot>(current_);
}

Time SigningDriver::earliest_expiry() const {
  return current_.signatures ? current_.signatures->validity.expiry() : kNever;
}

std::shared_ptr<const query::Signatures> SigningDriver::take_prepared(
    const std::shared_ptr<const query::Catalog>& catalog) {
  const std::lock_guard lock(mutex_);
  if (prepared_.catalog == catalog) return std::exchange(prepared_, {}).signatures;
  // Before the first snapshot, the next reload may already have been prepared.
  return signing::sign_ahead(catalog, nullptr, prepared_.signatures.get(), wall_now());
}

void SigningDriver::catch_up() {
  if (is_signing_ || is_closing_ || !current_.signatures) return;
  const Time now = wall_now();
  if (!current_.signatures->is_behind(*current_.table, now)) {
    timer_.start(std::min(current_.signatures->deadline() - now, kClockCheckPeriod));
    return;
  }
  is_signing_ = true;
  const auto job = std::make_shared<query::Snapshot>(current_);
  loop_.run_in_pool(
      [job, now] {
        job->signatures =
            signing::sign_ahead(job->catalog, job->table.get(), job->signatures.get(), now);
      },
      [this, job] { finish(job->signatures); });
}

void SigningDriver::finish(std::shared_ptr<const query::Signatures> made) {
  is_signing_ = false;
  if (is_closing_) return;
  // A reload overtook it.
  if (made->catalog != current_.catalog) return catch_up();

  if (made->next_key_change != current_.signatures->next_key_change) {
    log_info("DNSSEC keys changed roles, as the dates in their files say");
  }
  if (made->validity.expiry() != earliest_expiry()) {
    log_info("DNSSEC signatures renewed until {}", format_rfc3339(made->validity.expiry()));
  }
  adopt(std::move(made));
  on_new_signatures_();
  catch_up();
}

void SigningDriver::adopt(std::shared_ptr<const query::Signatures> signatures) {
  const std::lock_guard lock(mutex_);
  current_.signatures = std::move(signatures);
}

}  // namespace gslb::daemon
