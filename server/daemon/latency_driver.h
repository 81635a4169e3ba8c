#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/lifetime.h"
#include "base/work_thread.h"
#include "geo/latency/build_schedule.h"
#include "server/admin/routes.h"
#include "server/daemon/builder_link.h"
#include "server/daemon/change_watch.h"
#include "server/daemon/reloader.h"
#include "server/fleet/fleet.h"
#include "server/latency/builder.h"
#include "server/store/state_folder.h"

namespace gslb::daemon {

// Gives `first` the map that the last process served, unless it has one. Blocks.
void recall_latency_map(const store::StateFolder& folder, config::Configuration& first);

// Keeps the latency map up to date: by building it, by following the node that does, or from a
// file. The catalog holds the map, and this only proposes the next. Without a `latency` section it
// has no thread, and does nothing.
class LatencyDriver : Pinned {
 public:
  // `fleet` may be null. `reloader` is not used before follow(), nor after stop().
  LatencyDriver(Loop& loop, const store::StateFolder& folder, Reloader& reloader,
                fleet::Fleet* fleet);

  // Call with each configuration that is put to work.
  void follow(const config::Configuration& configuration, Reloader::Scope scope);
  // While another process may come to own the folder, this takes no sample and writes no file. What
  // it has is saved first.
  void pause();
  void resume();
  void when_saved(Task done);
  // Saves, and proposes nothing more.
  void stop();

  // The routes under /v1/latency.
  void serve(admin::Operation operation, admin::Request request, admin::Respond respond);

  [[nodiscard]] std::optional<latency::View> view() const;

 private:
  using Map = std::shared_ptr<const geo::LatencyMap>;

  // A map as it is stored and sent.
  struct Edition {
    latency::MapView view;
    std::string etag;
    std::shared_ptr<const admin::PackedText> text;
  };
  struct Reading {
    Map map;  // Null if it was refused.
    bool is_new = false;
    Diagnostics diagnostics;
  };
  using Read = std::function<Map(const model::Model&, Diagnostics&)>;

  // Roles, and the map that is served.
  void reconfigure(const std::optional<latency::Settings>& settings);
  void take_role(std::optional<latency::Role> role);
  void publish(const Map& map);
  void forget_holds();
  void store_map();
  void save_samples();
  void tell_fleet();
  void note(std::string& problem, std::string now, std::string_view mended);
  [[nodiscard]] bool may_write() const { return !is_paused_ && folder_.status().ok(); }

  // Where the next map comes from, in latency_sources.cpp.
  void propose(const Map& next, const Map& previous, std::function<void(bool is_served)> done);
  void read_map(Read read, std::function<void(const Reading&)> done);
  void take_reading(const Reading& reading, std::function<void(bool is_served)> done);
  void take_turn();
  void build(bool is_step);
  void watch_file();
  void read_file();
  void poll();
  void hear_builder(probes::HttpResponse response);
  void offer_map();
  void end_poll(std::string problem);

  // The routes, in latency_routes.cpp.
  void take_samples(std::string body, admin::Respond respond);
  void pass_on(const latency::Batch& batch, std::string body, admin::Respond respond);
  [[nodiscard]] admin::Reply map_reply(const admin::Request& request) const;
  void take_offer(std::string body, admin::Respond respond);
  void report(admin::Respond respond);

  Loop& loop_;
  const store::StateFolder& folder_;
  Reloader& reloader_;
  fleet::Fleet* const fleet_;
  std::string instance_;
  std::optional<latency::Settings> settings_;
  std::optional<latency::Role> role_;  // With `from` it changes as the polls say.
  Lifetime of_settings_;               // For what must not outlast them.
  bool is_paused_ = false;

  Map served_;
  std::optional<Edition> edition_;  // It follows `served_` by a moment.
  bool is_map_stored_ = false;
  std::string builder_etag_;
  std::optional<geo::BuildSchedule> schedule_;  // That of `build_timer_`.
  bool has_waiting_moves_ = false;
  bool is_building_ = false;
  bool is_polling_ = false;

  latency::View view_;
  std::string source_problem_;  // With the file, or the way to the builder.
  std::string build_problem_;
  std::string map_disk_problem_;
  std::string samples_disk_problem_;

  Timer build_timer_;
  Timer poll_timer_;
  ChangeWatch file_watch_;
  std::optional<BuilderLink> link_;
  std::optional<latency::Builder>
      builder_;  // The thread's own. It is there while that is the role.
  // It stays once it is made, since to end it would be to wait for it. Last, since it uses the
  // rest.
  std::optional<WorkThread> thread_;
};

}  // namespace gslb::daemon
