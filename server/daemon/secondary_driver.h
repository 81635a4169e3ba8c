#pragma once

#include <deque>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/work_thread.h"
#include "server/daemon/reloader.h"
#include "server/net/errand.h"
#include "server/sources/secondary/install.h"
#include "server/sources/secondary/refresh.h"
#include "server/sources/secondary/state.h"
#include "server/store/state_folder.h"

namespace gslb::daemon {

// Keeps the secondary zones up to date: it runs their refreshes, each on a thread of its own, and
// has what they bring served and stored.
class SecondaryDriver : Pinned {
 public:
  // `reloader` is not used before this has returned.
  SecondaryDriver(Loop& loop, const store::StateFolder& folder, Reloader& reloader);
  ~SecondaryDriver();

  // Call with the first configuration, and with each that a reload puts to work.
  void follow(const config::Configuration& configuration);
  // Calls back once each zone that cannot answer has had a refresh, or a few seconds have passed.
  void await_copies(Task done);
  void take_notify(net::Errand& notify);
  // Calls back, perhaps at once, when the copies that are served have been written or have failed.
  void when_saved(Task done);
  // Nothing is begun, served or stored afterwards.
  void stop();

  [[nodiscard]] secondary::States states() const;

 private:
  struct Followed;
  using Zone = std::shared_ptr<Followed>;
  // The zones that begin at one primary, so that a slow one holds up no others.
  struct Lane {
    size_t running = 0;
    std::deque<Zone> waiting;
  };
  struct Delivery {
    Zone zone;
    zones::Replica replica;
    std::optional<secondary::Refreshed> cause;  // Nothing for an expiry.
  };

  Zone adopt(const std::string& name, const zones::Zone& served);
  void hasten(const Zone& zone);
  void enqueue(const Zone& zone);
  void advance(const SocketAddress& primary);
  Status launch(const Zone& zone, const SocketAddress& lane);
  void receive(const Zone& zone, const Result<secondary::Refreshed>& result);
  void expire(const Zone& zone);
  void deliver_waiting();
  void settle(const Delivery& delivery, const Status& outcome);
  void succeed(const Zone& zone, const secondary::Refreshed& refreshed);
  void fail(const Zone& zone, const Error& error);
  void rest(const Zone& zone);
  void store(const Zone& zone);
  void check_awaited();

  Loop& loop_;
  const store::StateFolder& folder_;
  Reloader& reloader_;
  zones::TsigKeys keys_;
  std::map<std::string, Zone> zones_;  // By the wire form of the origin.
  std::map<SocketAddress, Lane> lanes_;
  std::vector<Delivery> undelivered_;
  std::vector<Delivery> delivering_;
  bool is_stopped_ = false;
  Task on_copies_;
  Timer patience_;
  std::optional<WorkThread> disk_;
  Inbox inbox_;
  // Last, since their threads post to the inbox.
  std::map<std::shared_ptr<secondary::Refresh>, std::future<void>> running_;
};

}  // namespace gslb::daemon
