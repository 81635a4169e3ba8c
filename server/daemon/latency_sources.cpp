#include "base/log.h"
#include "server/daemon/latency_driver.h"
#include "server/guards/holding_back.h"
#include "server/sources/config/latency_section.h"

namespace gslb::daemon {
namespace {

constexpr const char* kMapRoute = "/v1/latency/map";
constexpr Duration kLongestMapPollPeriod = 10s;
// A builder that is starting or being replaced is soon back.
constexpr Duration kFirstMapPollRetry = 1s;
constexpr Duration kMapTransferTimeout = 40s;

}  // namespace

// Nothing changes if the settings have, or if `previous` is no longer the map that is served.
void LatencyDriver::propose(const Map& next, const Map& previous,
                            std::function<void(bool is_served)> done) {
  // Weak, so that it is not freed on the loop.
  const auto make = [next, expected = std::weak_ptr(previous),
                     settings = settings_](Reloader::Candidate& candidate) {
    if (candidate.settings.latency != settings) return;
    if (candidate.catalog->atlas->latency_map() != expected.lock()) return;
    candidate.catalog = query::with_latency_map(*candidate.catalog, next);
  };
  reloader_.transact(
      {.make = make,
       .commit = [](const auto& /*catalog*/, const Reloader::Staged& proceed) { proceed({}); },
       .done =
           [this, next, done = std::move(done)](const Status& status) {
             if (!status) log_error("cannot take up a latency map: {}", status.error().message);
             done(served_ == next);
           }});
}

void LatencyDriver::read_map(Read read, std::function<void(const Reading&)> done) {
  thread_->ask(
      [read = std::move(read), served = served_, model = reloader_.current().catalog->model] {
        Reading reading;
        reading.map = read(*model, reading.diagnostics);
        reading.is_new = reading.map && (!served || *reading.map != *served);
        if (reading.map && !reading.is_new) reading.map = served;
        return reading;
      },
      std::move(done));
}

void LatencyDriver::take_reading(const Reading& reading, std::function<void(bool is_served)> done) {
  if (!reading.is_new) return done(reading.map != nullptr);
  propose(reading.map, served_, of_settings_.guard(std::move(done)));
}

void LatencyDriver::take_turn() {
  using Turn = geo::BuildSchedule::Turn;
  if (is_paused_ || is_building_) return;
  const Turn turn = schedule_->next_turn(has_waiting_moves_);
  if (turn != Turn::kRest) build(turn == Turn::kStep);
}

void LatencyDriver::build(bool is_step) {
  is_building_ = true;
  const query::Catalog& catalog = *reloader_.current().catalog;
  const auto work = [this, is_step, atlas = catalog.atlas,
                     regions = config::latency_regions(*catalog.model)] {
    const Time began = steady_now();
    builder_->set_regions(regions);
    Result<latency::Builder::Built> built = builder_->build(*atlas, wall_now(), is_step);
    return std::tuple(std::move(built), steady_now() - began, builder_->view());
  };
  const auto finish = [this, is_step, previous = served_](const auto& outcome) {
    const auto& [built, took, table] = outcome;
    view_.table = table;
    note(build_problem_, built ? "" : "cannot build the latency map: " + built.error().message,
         "the latency map is being built again");
    has_waiting_moves_ = built && built->has_waiting_moves;
    is_building_ = built && built->map && role_ == latency::Role::kBuilder && !is_paused_;
    if (is_building_) {
      const geo::LatencyReport& found = built->report;
      view_.last_build = {took, found.covered_share, found.moved_share, found.mean_gain_ms};
      propose(built->map, previous, [this](bool /*is_served*/) { is_building_ = false; });
    }
    // The holds that are stored still serve after a step.
    if (!is_step) save_samples();
  };
  thread_->ask(work, of_settings_.guard(finish));
}

// The file is read once more even if it stays as it is, since a load may have done without it.
void LatencyDriver::watch_file() {
  config::Inputs inputs{.were_changing = true};
  if (role_ == latency::Role::kFile) inputs.stamps[settings_->map_file];
  file_watch_.watch(std::move(inputs));
}

void LatencyDriver::read_file() {
  if (role_ != latency::Role::kFile || of_settings_.has_ended()) return;
  read_map(std::bind_front(config::read_latency_map, settings_->map_file),
           of_settings_.guard([this](const Reading& reading) {
             if (reading.is_new) log_diagnostics(reading.diagnostics);
             note(source_problem_,
                  reading.map ? ""
                              : "the latency map on disk is refused, and the last one stays: " +
                                    guards::summarise_errors(reading.diagnostics),
                  "the latency map on disk is sound again");
             // It loses only to another reading of the file, which may be the older of the two.
             take_reading(reading, [this, is_sound = reading.map != nullptr](bool is_served) {
               if (is_sound && !is_served) watch_file();
             });
           }));
}

void LatencyDriver::poll() {
  if (is_paused_ || std::exchange(is_polling_, true)) return;
  probes::HttpRequest request{
      .url = kMapRoute, .timeout = kMapTransferTimeout, .max_body = geo::LatencyMap::kMaxBytes};
  if (!builder_etag_.empty()) request.headers.push_back({"If-None-Match", builder_etag_});
  link_->send(*settings_, std::move(request),
              of_settings_.guard(std::bind_front(&LatencyDriver::hear_builder, this)));
}

void LatencyDriver::hear_builder(probes::HttpResponse response) {
  using namespace admin::http_status;
  // The reply may be that of the process which is taking this one's place.
  if (is_paused_) return end_poll(source_problem_);
  const auto instance = probes::find_header(response.headers, kInstanceHeader);
  if (!response.answered() || !instance) {
    return end_poll(describe_builder_failure(*settings_, response));
  }
  const auto role = instance == instance_ ? latency::Role::kBuilder : latency::Role::kFollower;
  if (role != role_) {
    take_role(role);
    tell_fleet();
  }
  if (response.status == kNotModified) return end_poll("");
  builder_etag_.clear();
  if (response.status == kNotFound) return offer_map();

  const std::string etag(probes::find_header(response.headers, "ETag").value_or(""));
  auto read = [text = std::move(response.body), name = settings_->from + kMapRoute](
                  const model::Model& model, Diagnostics& diagnostics) {
    return config::latency_map_in(text, name, model, diagnostics);
  };
  read_map(std::move(read), of_settings_.guard([this, etag](const Reading& reading) {
    if (!reading.map) {
      return end_poll("the builder's latency map is refused, and the last one stays: " +
                      guards::summarise_errors(reading.diagnostics));
    }
    take_reading(reading, [this, etag](bool is_served) {
      if (is_served) builder_etag_ = etag;
      end_poll("");
    });
  }));
}

// A builder that has lost its disk goes on from the fleet's map, and not from none.
void LatencyDriver::offer_map() {
  if (!edition_ || !edition_->text) return end_poll("");
  const auto done = of_settings_.guard([this](const probes::HttpResponse& response) {
    end_poll(response.status == admin::http_status::kOk
                 ? ""
                 : "the builder has no latency map, and did not take this node's: " +
                       describe_builder_failure(*settings_, response));
  });
  thread_->post([this, to = *settings_, text = edition_->text, done] {
    link_->send(to,
                {.url = kMapRoute,
                 .method = "PUT",
                 .headers = {{"Content-Type", "text/plain"}},
                 .body = text->unpacked(),
                 .timeout = kMapTransferTimeout},
                done);
  });
}

void LatencyDriver::end_poll(std::string problem) {
  is_polling_ = false;
  Duration wait = std::min(kLongestMapPollPeriod, settings_->interval / 2);
  if (!problem.empty() && source_problem_.empty()) wait = std::min(wait, kFirstMapPollRetry);
  note(source_problem_, std::move(problem), "in touch with the builder of the latency map again");
  store_map();
  poll_timer_.start(wait);
}

}  // namespace gslb::daemon
