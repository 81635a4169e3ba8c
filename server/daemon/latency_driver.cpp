#include "server/daemon/latency_driver.h"

#include <filesystem>

#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "server/guards/holding_back.h"
#include "server/sources/config/latency_section.h"

namespace gslb::daemon {
namespace {

constexpr size_t kInstanceBytes = 16;

latency::Role first_role(latency::Source source) {
  if (source == latency::Source::kSamples) return latency::Role::kBuilder;
  return source == latency::Source::kFile ? latency::Role::kFile : latency::Role::kFollower;
}

std::string problem_in(const Status& status) { return status ? "" : status.error().message; }

}  // namespace

void recall_latency_map(const store::StateFolder& folder, config::Configuration& first) {
  if (!first.settings.latency || first.catalog->atlas->latency_map()) return;
  const std::string path = folder.file(latency::kMapFile);
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return;
  Diagnostics diagnostics;
  if (auto map = config::read_latency_map(path, *first.catalog->model, diagnostics)) {
    first.set_catalog(query::with_latency_map(*first.catalog, std::move(map)));
  } else {
    log_warning("going on without the stored latency map: {}",
                guards::summarise_errors(diagnostics));
  }
}

LatencyDriver::LatencyDriver(Loop& loop, const store::StateFolder& folder, Reloader& reloader,
                             fleet::Fleet* fleet)
    : loop_(loop),
      folder_(folder),
      reloader_(reloader),
      fleet_(fleet),
      build_timer_(loop, [this] { take_turn(); }),
      poll_timer_(loop, [this] { poll(); }),
      file_watch_(loop, {.awaits_writers = true}, [this](const auto& /*seen*/) { read_file(); }) {}

void LatencyDriver::follow(const config::Configuration& configuration, Reloader::Scope scope) {
  if (settings_ != configuration.settings.latency) reconfigure(configuration.settings.latency);
  if (const Map& map = configuration.catalog->atlas->latency_map(); map != served_) publish(map);
  if (scope == Reloader::Scope::kEverything) watch_file();
}

void LatencyDriver::reconfigure(const std::optional<latency::Settings>& settings) {
  // A builder that has found itself at `from` need not do so again for a new token.
  const bool keeps_role = settings && settings_ && settings->source == settings_->source &&
                          settings->from == settings_->from &&
                          settings->interval == settings_->interval;
  if (!keeps_role) take_role(std::nullopt);
  settings_ = settings;
  of_settings_ = Lifetime();
  is_building_ = is_polling_ = false;
  builder_etag_.clear();
  source_problem_.clear();
  poll_timer_.stop();
  if (settings_ && !thread_) {
    instance_ = store::random_hex(kInstanceBytes);
    thread_.emplace(loop_);
  }
  if (settings_ && !keeps_role) take_role(first_role(settings_->source));
  if (settings_ && settings_->source == latency::Source::kAnotherNode) {
    if (!link_) link_.emplace(loop_, instance_);
    poll_timer_.start(0s);
  }
  tell_fleet();
}

void LatencyDriver::take_role(std::optional<latency::Role> role) {
  if (role == role_) return;
  if (std::exchange(role_, role) == latency::Role::kBuilder) {
    save_samples();
    thread_->post([this] { builder_.reset(); });
    build_timer_.stop();
    build_problem_.clear();
  }
  if (role != latency::Role::kBuilder) return;
  log_info("this node builds the latency map, every {}", format_duration(settings_->interval));
  has_waiting_moves_ = false;
  build_timer_.repeat(schedule_.emplace(settings_->interval).period());
  thread_->ask(
      [this, folder = folder_.file("."), interval = settings_->interval] {
        std::vector<std::string> warnings;
        builder_.emplace(std::filesystem::path(folder).parent_path(), interval, warnings);
        for (const std::string& warning : warnings) log_line(LogLevel::kWarning, warning);
        return builder_->view();
      },
      [this](latency::TableView table) { view_.table = table; });
}

// The map before goes along, so that it is not freed on the loop.
void LatencyDriver::publish(const Map& map) {
  // A builder at `from` begins as a follower, with its own map.
  if (role_ == latency::Role::kFile || (role_ == latency::Role::kFollower && served_)) {
    forget_holds();
  }
  const auto make_edition = [map, before = std::exchange(served_, map)] {
    std::optional<Edition> edition;
    if (!map) return edition;
    edition =
        Edition{{fmt::format("{:016x}", map->steering_digest()), map->entries.size(), map->built}};
    const Status fitted = within_memory([&] {
      const std::string text = geo::to_text(*map);
      edition->etag = fmt::format("\"{:016x}\"", stable_hash(text));
      edition->text = std::make_shared<admin::PackedText>(text);
    });
    if (!fitted) log_error("{} while writing the latency map", fitted.error().message);
    return edition;
  };
  thread_->ask(make_edition, [this](std::optional<Edition> edition) {
    if (edition && (!edition_ || edition_->view.digest != edition->view.digest)) {
      log_info("the latency map is now {}, with {} {}", edition->view.digest, edition->view.entries,
               edition->view.entries == 1 ? "entry" : "entries");
    }
    edition_ = std::move(edition);
    is_map_stored_ = false;
    store_map();
    tell_fleet();
  });
}

// They go with a map that this node built. Should it build again, it must go on from the one that
// it has been given, as a node does that never built.
void LatencyDriver::forget_holds() {
  if (!may_write()) return;
  thread_->post([path = folder_.file(latency::kHoldsFile)] {
    std::error_code absent;
    std::filesystem::remove(path, absent);
  });
}

void LatencyDriver::store_map() {
  if (!edition_ || !edition_->text || !may_write() || std::exchange(is_map_stored_, true)) return;
  thread_->ask(
      [path = folder_.file(latency::kMapFile), text = edition_->text,
       source = settings_ ? settings_->map_file : ""] {
        // The operator's own file must never be written over.
        if (std::error_code absent; std::filesystem::equivalent(path, source, absent))
          return Status();
        Status written;
        const Status fitted =
            within_memory([&] { written = replace_file(path, text->unpacked(), 0600); });
        return fitted ? written : fitted;
      },
      [this](const Status& written) {
        if (!written) is_map_stored_ = false;
        note(map_disk_problem_, problem_in(written), "the latency map is stored again");
      });
}

void LatencyDriver::save_samples() {
  if (!thread_ || !may_write()) return;
  thread_->ask([this] { return builder_ ? builder_->save() : Status(); },
               [this](const Status& saved) {
                 note(samples_disk_problem_, problem_in(saved), "the samples are stored again");
               });
}

void LatencyDriver::tell_fleet() {
  if (fleet_ == nullptr) return;
  std::optional<fleet::MapStamp> stamp;
  if (settings_) stamp.emplace();
  if (settings_ && edition_) {
    const Time built = edition_->view.built.value_or(wall_now());
    stamp = {edition_->view.digest, built.time_since_epoch() / 1s};
  }
  if (stamp) stamp->is_builder = role_ == latency::Role::kBuilder;
  fleet_->note_latency_map(std::move(stamp));
}

void LatencyDriver::note(std::string& problem, std::string now, std::string_view mended) {
  if (now == problem) return;
  problem = std::move(now);
  problem.empty() ? log_line(LogLevel::kInfo, mended) : log_line(LogLevel::kWarning, problem);
}

void LatencyDriver::pause() {
  store_map();
  save_samples();
  is_paused_ = true;
}

void LatencyDriver::resume() {
  is_paused_ = false;
  store_map();
  if (settings_ && settings_->source == latency::Source::kAnotherNode) poll_timer_.start(0s);
}

void LatencyDriver::when_saved(Task done) {
  if (!thread_) return done();
  thread_->ask([] { return true; }, [done = std::move(done)](bool /*nothing*/) { done(); });
}

void LatencyDriver::stop() {
  pause();
  of_settings_.end();
  file_watch_.watch({});
}

std::optional<latency::View> LatencyDriver::view() const {
  if (!role_) return std::nullopt;
  latency::View view = view_;
  view.role = *role_;
  if (edition_) view.map = edition_->view;
  if (role_ != latency::Role::kBuilder) {
    view.table.reset();
    view.last_build.reset();
  }
  for (const std::string& problem :
       {source_problem_, build_problem_, map_disk_problem_, samples_disk_problem_}) {
    if (!problem.empty()) view.problems.push_back(problem);
  }
  return view;
}

}  // namespace gslb::daemon
