#include "server/daemon/secondary_driver.h"

#include <algorithm>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "server/sources/config/values.h"
#include "server/sources/secondary/soa.h"

namespace gslb::daemon {
namespace {

constexpr size_t kRefreshesPerPrimary = 8;  // BIND serves ten transfers at once.
// Between the starts of a zone's refreshes, however many NOTIFY messages come.
constexpr Duration kRefreshSpacing = 200ms;
constexpr Duration kLongestWaitForCopies = 10s;

using CopyState = zones::Replica::State;

}  // namespace

// Shared with the thread that writes it.
struct StoredCopy {
  Status keep(const secondary::Copy& copy) {
    if (written.lock() == copy && secondary::redate_copy(path)) return {};
    Status status = secondary::write_copy(path, *copy);
    if (status) written = copy;
    return status;
  }

  std::string path;
  std::weak_ptr<const zones::Zone> written;
  std::atomic<uint64_t> requests = 0;  // Only the latest is worth carrying out.
};

struct SecondaryDriver::Followed {
  [[nodiscard]] Time expires_at() const {
    return *state.refreshed_at + secondary::timers_of(*replica.copy).expire;
  }
  [[nodiscard]] bool can_answer() const {
    return replica.state == CopyState::kCurrent || replica.state == CopyState::kInherited;
  }
  // The one that notified us, or else the one that last answered, comes first.
  [[nodiscard]] secondary::Settings in_order_of_asking() const {
    secondary::Settings ordered = settings;
    const auto first =
        std::ranges::find(ordered.primaries, notifier ? notifier : answerer,
                          [](const auto& one) { return std::optional(one.address); });
    if (first != ordered.primaries.end()) std::rotate(ordered.primaries.begin(), first, first + 1);
    return ordered;
  }
  void retire() {
    is_retired = true;
    if (refresh) refresh->is_cancelled = true;
    next_refresh.reset();
    expiry.reset();
  }

  std::string name;
  zones::Name origin;
  secondary::Settings settings;
  zones::Replica replica;
  secondary::State state;
  std::shared_ptr<StoredCopy> stored = std::make_shared<StoredCopy>();
  std::shared_ptr<secondary::Refresh> refresh;  // While one runs.
  std::optional<SocketAddress> notifier;        // Since the last refresh began.
  std::optional<SocketAddress> answerer;
  Time began_at;
  int failures = 0;                  // In a row.
  bool is_busy = false;              // From joining a lane until the outcome is known.
  bool is_due_again = false;         // As soon as it is no longer busy.
  bool is_installing = false;        // A copy is on its way to being served.
  bool is_notifier_certain = false;  // No other primary can have notified us too.
  bool is_retired = false;
  std::optional<Timer> next_refresh;
  std::optional<Timer> expiry;
};

SecondaryDriver::SecondaryDriver(Loop& loop, const store::StateFolder& folder, Reloader& reloader)
    : loop_(loop),
      folder_(folder),
      reloader_(reloader),
      patience_(loop, [this] { std::exchange(on_copies_, {})(); }),
      inbox_(loop) {}

SecondaryDriver::~SecondaryDriver() { stop(); }

void SecondaryDriver::stop() {
  is_stopped_ = true;
  patience_.stop();
  on_copies_ = {};
  for (const auto& [origin, zone] : zones_) zone->retire();
}

void SecondaryDriver::follow(const config::Configuration& configuration) {
  if (is_stopped_) return;
  keys_ = configuration.catalog->tsig_keys;
  std::map<std::string, Zone> before = std::exchange(zones_, {});
  for (const config::ZoneSettings& settings : configuration.settings.zones) {
    if (!settings.secondary) continue;
    const zones::Zone& served =
        *configuration.catalog->zones.find(config::wire_name(settings.name));
    const std::string origin(zones::to_chars(served.origin().wire()));
    const auto known = before.extract(origin);
    const Zone zone = zones_[origin] = known ? known.mapped() : adopt(settings.name, served);
    const bool is_changed = zone->settings != *settings.secondary;
    zone->settings = *settings.secondary;
    if (is_changed && zone->refresh) zone->refresh->is_cancelled = true;
    // The reload may have mended whatever was wrong.
    if (is_changed || zone->failures > 0) hasten(zone);
  }
  for (const auto& [origin, zone] : before) zone->retire();
}

SecondaryDriver::Zone SecondaryDriver::adopt(const std::string& name, const zones::Zone& served) {
  auto zone = std::make_shared<Followed>();
  zone->name = name.empty() ? "." : name;
  zone->origin = zones::Name(served.origin());
  zone->replica = served.replica();
  zone->stored->path = folder_.file(secondary::copy_name(name));
  const std::weak_ptr<Followed> weak = zone;
  zone->next_refresh.emplace(loop_, [this, weak] { enqueue(weak.lock()); });
  zone->expiry.emplace(loop_, [this, weak] { expire(weak.lock()); });

  const CopyState state = zone->replica.state;
  if (state == CopyState::kCurrent || state == CopyState::kExpired) {
    const Time date = secondary::date_of_copy(zone->stored->path).value_or(wall_now());
    zone->state.refreshed_at = std::min(to_steady(date), steady_now());
  }
  if (state == CopyState::kCurrent) zone->expiry->start(zone->expires_at() - steady_now());
  return zone;
}

void SecondaryDriver::await_copies(Task done) {
  on_copies_ = std::move(done);
  patience_.start(kLongestWaitForCopies);
  check_awaited();
}

void SecondaryDriver::check_awaited() {
  if (!on_copies_) return;
  for (const auto& [origin, zone] : zones_) {
    if (!zone->can_answer() && zone->failures == 0) return;
  }
  patience_.stop();
  std::exchange(on_copies_, {})();
}

// It is only a hint to ask (RFC 1996 §3.11), so a primary's address is enough, as is its key.
void SecondaryDriver::take_notify(net::Errand& notify) {
  const auto found = zones_.find(std::string(zones::to_chars(notify.zone.wire())));
  if (found == zones_.end() || notify.type != zones::RecordType::kSoa) {
    return notify.reply(query::Rcode::kRefused);
  }
  const Zone& zone = found->second;
  const std::vector<secondary::Primary>& primaries = zone->settings.primaries;
  const auto is_source = [&](const secondary::Primary& primary) {
    return primary.address.ip == notify.source.unmapped();
  };
  auto sender = std::ranges::find_if(primaries, is_source);
  if (sender == primaries.end() && notify.key() != nullptr) {
    sender = std::ranges::find(primaries, notify.key()->name.to_string(), &secondary::Primary::key);
  }
  if (sender == primaries.end()) return notify.reply(query::Rcode::kRefused);

  notify.reply(query::Rcode::kNoError);
  if (zone->is_retired) return;
  ++zone->state.notifies;
  zone->is_notifier_certain = std::ranges::count_if(primaries, is_source) == 1 &&
                              zone->notifier.value_or(sender->address) == sender->address &&
                              (!zone->notifier || zone->is_notifier_certain);
  zone->notifier = sender->address;
  // A round of the primaries may be waiting for one that is dead. One that a NOTIFY began does not
  // yield, so that a stream of them cannot keep every refresh from ending.
  if (zone->refresh && !zone->refresh->is_notified) zone->refresh->should_yield = true;
  hasten(zone);
}

void SecondaryDriver::hasten(const Zone& zone) {
  zone->is_due_again = zone->is_busy;
  if (!zone->is_busy) zone->next_refresh->start(zone->began_at + kRefreshSpacing - steady_now());
}

void SecondaryDriver::enqueue(const Zone& zone) {
  zone->is_busy = true;
  const SocketAddress first = zone->in_order_of_asking().primaries.front().address;
  lanes_[first].waiting.push_back(zone);
  advance(first);
}

void SecondaryDriver::advance(const SocketAddress& primary) {
  Lane& lane = lanes_[primary];
  while (lane.running < kRefreshesPerPrimary && !lane.waiting.empty()) {
    const Zone zone = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    if (zone->is_retired) continue;
    const Status launched = launch(zone, primary);
    lane.running += launched.ok();
    if (!launched) fail(zone, launched.error());
  }
}

Status SecondaryDriver::launch(const Zone& zone, const SocketAddress& lane) {
  const auto refresh = std::make_shared<secondary::Refresh>();
  refresh->origin = zone->origin;
  refresh->settings = zone->in_order_of_asking();
  refresh->keys = keys_;
  refresh->replica = zone->replica;
  refresh->is_notified = std::exchange(zone->notifier, {}).has_value();
  refresh->trusts_the_first = refresh->is_notified && zone->is_notifier_certain;
  zone->is_due_again = false;
  zone->began_at = steady_now();

  // The zone's timers must be destroyed on the loop, so the thread gives up its share of it.
  auto run = [this, share = zone, refresh, lane]() mutable {
    inbox_.post(
        [this, ended = std::move(share), refresh, lane, result = secondary::run_refresh(*refresh)] {
          running_.erase(refresh);
          --lanes_[lane].running;
          receive(ended, result);
          advance(lane);
        });
  };
  try {
    running_.emplace(refresh, std::async(std::launch::async, std::move(run)));
  } catch (const std::system_error& error) {
    return failure("cannot start a thread: {}", error.what());
  }
  zone->refresh = refresh;
  return {};
}

void SecondaryDriver::receive(const Zone& zone, const Result<secondary::Refreshed>& result) {
  const auto refresh = std::exchange(zone->refresh, nullptr);
  if (zone->is_retired) return;
  if (!result && (refresh->is_cancelled || refresh->should_yield)) return rest(zone);
  if (!result) return fail(zone, result.error());
  if (result->copy == zone->replica.copy && zone->replica.state == CopyState::kCurrent) {
    return succeed(zone, *result);
  }
  zone->is_installing = true;
  undelivered_.push_back({zone, {result->copy, CopyState::kCurrent}, *result});
  deliver_waiting();
}

void SecondaryDriver::expire(const Zone& zone) {
  if (zone->is_installing) return;  // Its outcome sets the timer again.
  log_error("the secondary zone {} has expired, and answers SERVFAIL until a primary is reached",
            zone->name);
  zone->replica.state = CopyState::kExpired;
  undelivered_.push_back({zone, zone->replica});
  deliver_waiting();
  hasten(zone);
}

// All that wait share one turn of the reloader.
void SecondaryDriver::deliver_waiting() {
  if (!delivering_.empty() || is_stopped_ || undelivered_.empty()) return;
  const auto arrivals = std::make_shared<std::vector<secondary::Arrival>>();
  for (const Delivery& delivery : undelivered_) {
    arrivals->push_back({delivery.zone->origin, delivery.replica});
  }
  delivering_ = std::exchange(undelivered_, {});
  reloader_.transact(
      {.make =
           [arrivals](Reloader::Candidate& next) {
             next.catalog = secondary::install(next.catalog, *arrivals);
           },
       .commit = [](const auto& /*catalog*/, const Reloader::Staged& proceed) { proceed({}); },
       .done =
           [this, arrivals](const Status& applied) {
             const std::vector<Delivery> deliveries = std::exchange(delivering_, {});
             for (size_t index = 0; index < deliveries.size(); ++index) {
               settle(deliveries[index], applied ? (*arrivals)[index].outcome : applied);
             }
             deliver_waiting();
           }});
}

void SecondaryDriver::settle(const Delivery& delivery, const Status& outcome) {
  const Zone& zone = delivery.zone;
  if (zone->is_retired || !delivery.cause) return;
  zone->is_installing = false;
  const uint32_t serial = secondary::serial_of(*delivery.replica.copy);
  if (!outcome) {
    return fail(zone, failure("cannot serve the serial {}: {}", serial, outcome.error().message));
  }
  // It may hold the last share of a large zone.
  loop_.run_in_pool([old = std::exchange(zone->replica, delivery.replica)]() mutable { old = {}; },
                    [] {});
  const bool is_incremental = delivery.cause->kind == secondary::Refreshed::Kind::kIncremental;
  if (delivery.cause->kind != secondary::Refreshed::Kind::kUnchanged) {
    log_info("the secondary zone {} is at the serial {} with {}, by {} from {}", zone->name, serial,
             counted(zone->replica.copy->record_count(), "record"),
             is_incremental ? "IXFR" : "AXFR", delivery.cause->primary.to_string());
  }
  succeed(zone, *delivery.cause);
}

void SecondaryDriver::succeed(const Zone& zone, const secondary::Refreshed& refreshed) {
  using enum secondary::Refreshed::Kind;
  secondary::State& state = zone->state;
  state.refreshed_at = steady_now();
  state.primary = refreshed.primary.to_string();
  zone->answerer = refreshed.primary;
  store(zone);
  // The copy has been vouched for, and so does not expire, but it is known to be out of date.
  if (!refreshed.missed.empty()) return fail(zone, {refreshed.missed});

  if (zone->failures > 0) log_info("the secondary zone {} is up to date again", zone->name);
  state.unchanged += refreshed.kind == kUnchanged;
  state.full += refreshed.kind == kFull;
  state.incremental += refreshed.kind == kIncremental;
  state.error.clear();
  zone->failures = 0;
  rest(zone);
}

void SecondaryDriver::fail(const Zone& zone, const Error& error) {
  ++zone->failures;
  ++zone->state.failed;
  if (std::exchange(zone->state.error, error.message) != error.message) {
    log_warning("cannot refresh the secondary zone {}: {}; {}", zone->name, error.message,
                zone->can_answer() ? "keeping its last good copy" : "it answers SERVFAIL");
  }
  rest(zone);
}

void SecondaryDriver::rest(const Zone& zone) {
  zone->is_busy = false;
  if (zone->replica.state == CopyState::kCurrent) {
    zone->expiry->start(zone->expires_at() - steady_now());
  }
  zone->next_refresh->start(secondary::wait_after(zone->failures, zone->replica));
  if (zone->is_due_again) hasten(zone);
  check_awaited();
}

void SecondaryDriver::store(const Zone& zone) {
  const auto note = [zone_name = zone->name, weak = std::weak_ptr(zone)](const Status& kept) {
    const Zone followed = weak.lock();
    const std::string error = kept ? "" : kept.error().message;
    if (!followed || std::exchange(followed->state.store_error, error) == error || kept) return;
    log_warning("the secondary zone {} would not survive a restart: {}", zone_name, error);
  };
  if (const Status held = folder_.check_held(); !held) return note(held);
  if (!disk_) disk_.emplace(loop_);
  disk_->ask(
      [stored = zone->stored, copy = zone->replica.copy, request = ++zone->stored->requests] {
        return request == stored->requests ? std::optional(stored->keep(copy)) : std::nullopt;
      },
      [note](const std::optional<Status>& kept) {
        if (kept) note(*kept);
      });
}

void SecondaryDriver::when_saved(Task done) {
  if (!disk_) return done();
  disk_->ask([] { return true; }, [done = std::move(done)](bool /*nothing*/) { done(); });
}

secondary::States SecondaryDriver::states() const {
  secondary::States states;
  for (const auto& [origin, zone] : zones_) {
    secondary::State& state = states[zone->name] = zone->state;
    state.is_serving = zone->can_answer();
    if (!state.refreshed_at) continue;
    state.serial = secondary::serial_of(*zone->replica.copy);
    state.records = zone->replica.copy->record_count();
    state.expires_at = zone->expires_at();
  }
  return states;
}

}  // namespace gslb::daemon
