#include "base/log.h"
#include "server/daemon/daemon.h"

namespace gslb::daemon {
namespace {

// For the admin requests that a replaced process has already accepted.
constexpr Duration kLingering = 1s;

}  // namespace

// A start serves what it can, but here the predecessor can go on serving it all.
Status Daemon::check_objects() const {
  const Status& fit = objects_.first_fit();
  if (fit) return revisions_.status();
  return failure("not taking over, since {}; mend the files, or change or delete it first",
                 fit.error().message);
}

void Daemon::succeed(Predecessor predecessor) {
  keeper_.set_ownership(Ownership::kShared);
  latency_.pause();
  takeover_.emplace(
      loop_, std::move(predecessor),
      Takeover::Callbacks{.on_in_charge = [this](bool outdated) { take_charge(outdated); },
                          .on_alone = [this] { complete_takeover(); },
                          .on_refused =
                              [this](Error why) {
                                outcome_ = std::move(why);
                                loop_.stop();
                              }});
}

void Daemon::take_charge(bool outdated) {
  keeper_.set_ownership(Ownership::kOurs);
  guards_.keep([] {});
  latency_.resume();
  if (outdated) reload({}, /*force=*/false, {});
}

// With nobody left to fall back on, answering more slowly is better than stopping.
void Daemon::complete_takeover() {
  std::optional<net::XdpSettings>& xdp = resources_.net.xdp;
  if (const Status started = xdp ? workers_->start_xdp(*xdp) : Status(); !started) {
    log_error("{}; answering through the sockets until a restart", started.error().message);
    xdp.reset();
  }
  become_the_service();
  log_info("the takeover is complete");
}

// Whatever we served from here on, the successor might lack at first, and so would take back. Each
// step waits for what those before it may still have begun.
void Daemon::hold_changes(Handover::OnSaved done) {
  const Task share = of_hold_.guard([this, done = std::move(done)] { share_state(done); });
  const Task await_map = of_hold_.guard([this, share] { latency_.when_saved(share); });
  const Task await_copies = [this, await_map] { secondaries_.when_saved(await_map); };
  objects_.pause([this, await_copies] { reloader_.pause(await_copies); });
}

void Daemon::share_state(Handover::OnSaved done) {
  remember();
  aliases_.remember();
  kubernetes_.remember();
  latency_.pause();
  keeper_.save([this, done = std::move(done)](const Status& saved) {
    latency_.when_saved([done, saved] { done(saved); });
  });
  keeper_.set_ownership(Ownership::kShared);
  if (fleet_) fleet_->set_silent(true);
}

void Daemon::resume() {
  keeper_.set_ownership(Ownership::kOurs);
  guards_.keep([] {});
  latency_.resume();
  if (fleet_) fleet_->set_silent(false);
  of_hold_ = Lifetime();
  reloader_.resume();
  objects_.resume();
}

void Daemon::retire() {
  is_the_service_ = false;
  secondaries_.stop();
  kubernetes_.stop();
  keeper_.set_ownership(Ownership::kLost);
  if (admin_) admin_->stop_accepting();
  primary_.stop();
  objects_.retire();  // While the workers can still reply to an update.
  workers_.reset();
  // The successor repeats a reload that has waited, but whoever asked for it is owed the verdict.
  reloader_.resume();
  reloader_.pause([this] { lingering_.start(kLingering); });
}

}  // namespace gslb::daemon
