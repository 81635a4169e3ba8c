#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/text.h"
#include "server/admin/latency_forms.h"
#include "server/daemon/latency_driver.h"
#include "server/guards/holding_back.h"
#include "server/sources/config/latency_section.h"

namespace gslb::daemon {
namespace {

namespace http = admin::http_status;

// The refusal of a body that is not to be taken at all.
std::optional<admin::Reply> refusal_of(const Result<latency::Batch>& batch) {
  if (!batch) return admin::error_reply(http::kBadRequest, batch.error().message);
  if (!batch->is_too_long) return std::nullopt;
  return admin::error_reply(
      http::kTooLarge,
      fmt::format("the batch is over the limit of {} samples", latency::kMaxBatchSamples));
}

}  // namespace

void LatencyDriver::serve(admin::Operation operation, admin::Request request,
                          admin::Respond respond) {
  using enum admin::Operation;
  const auto refuse = [&](int status, std::string_view why) {
    respond(admin::error_reply(status, why));
  };
  if (!role_) return refuse(http::kNotFound, "the configuration has no `latency` section");
  if (is_paused_) return refuse(http::kUnavailable, "gslbd is being replaced; try again");

  // Requests between nodes make one hop, so that no mistake in `from` can make a loop.
  const std::string asker = request.header(to_lower(kInstanceHeader));
  const bool is_own_poll = asker == instance_ && operation == kGetLatencyMap;
  if (role_ == latency::Role::kFollower && !asker.empty() && !is_own_poll) {
    return refuse(
        http::kUnavailable,
        fmt::format("it does not build the latency map, but follows {}", settings_->from));
  }
  if (operation == kGetLatencyMap) return respond(map_reply(request));
  if (role_ == latency::Role::kFile) {
    return refuse(http::kConflict, "the latency map is read from a file, and not built here");
  }
  if (operation == kOfferLatencyMap) return take_offer(std::move(request.body), std::move(respond));
  if (operation == kLatencyReport) return report(std::move(respond));
  take_samples(std::move(request.body), std::move(respond));
}

void LatencyDriver::take_samples(std::string body, admin::Respond respond) {
  if (role_ == latency::Role::kFollower) {
    return thread_->ask(
        [body = std::move(body)] {
          Result<latency::Batch> batch = latency::parse_batch(body);
          std::string sound_part = batch ? latency::to_json(batch->samples) : "";
          return std::pair(std::move(batch), std::move(sound_part));
        },
        [this, respond = std::move(respond)](auto read) {
          if (const auto refusal = refusal_of(read.first)) return respond(*refusal);
          pass_on(*read.first, std::move(read.second), respond);
        });
  }
  thread_->ask(
      [this, body = std::move(body),
       regions = config::latency_regions(*reloader_.current().catalog->model)] {
        Result<latency::Batch> batch = latency::parse_batch(body);
        if (auto refusal = refusal_of(batch)) {
          return std::tuple(*std::move(refusal), latency::Tally(), builder_->view());
        }
        builder_->set_regions(regions);
        builder_->take(*batch, wall_now());
        return std::tuple(admin::Reply{.body = batch->outcome.to_json()}, batch->outcome.tally,
                          builder_->view());
      },
      [this, respond = std::move(respond)](auto taken) {
        auto& [reply, tally, table] = taken;
        view_.samples += tally;
        view_.table = table;
        respond(std::move(reply));
      });
}

// Nothing is queued: the sender waits for the builder's answer, and keeps what was not taken.
void LatencyDriver::pass_on(const latency::Batch& batch, std::string body, admin::Respond respond) {
  if (role_ != latency::Role::kFollower) {
    return respond(admin::error_reply(http::kUnavailable, "the builder has changed; try again"));
  }
  link_->send(
      *settings_,
      {.url = "/v1/latency/samples",
       .method = "POST",
       .headers = {{"Content-Type", "application/json"}},
       .body = std::move(body)},
      [this, to = *settings_, own = batch.outcome, count = batch.samples.size(),
       respond = std::move(respond)](const probes::HttpResponse& response) {
        latency::Outcome whole = own;
        if (response.answered() && response.status == http::kOk && whole.add_reply(response.body)) {
          view_.samples += own.tally;
          view_.samples[latency::Fate::kPassedOn] += count;
          return respond({.body = whole.to_json()});
        }
        view_.samples[latency::Fate::kUndelivered] += count;
        respond(admin::error_reply(
            http::kUnavailable, "send the batch again: " + describe_builder_failure(to, response)));
      });
}

// Only the replies that a follower may act on name this process.
admin::Reply LatencyDriver::map_reply(const admin::Request& request) const {
  admin::Reply reply{.content_type = "text/plain; charset=utf-8"};
  if (request.header(to_lower(kInstanceHeader)) == instance_) {
    reply.status = http::kNotModified;
  } else if (edition_ && edition_->text) {
    const bool is_known = request.header("if-none-match").find(edition_->etag) != std::string::npos;
    reply.status = is_known ? http::kNotModified : http::kOk;
    reply.long_body = is_known ? nullptr : edition_->text;
    reply.headers.emplace_back("ETag", edition_->etag);
  } else if (served_) {
    return admin::error_reply(http::kUnavailable, "the latency map is being written; try again");
  } else {
    reply = admin::error_reply(http::kNotFound, "there is no latency map yet");
  }
  reply.headers.emplace_back(kInstanceHeader, instance_);
  return reply;
}

void LatencyDriver::take_offer(std::string body, admin::Respond respond) {
  const admin::Reply unwanted =
      admin::error_reply(http::kConflict, "only a builder that has no latency map takes one");
  if (role_ != latency::Role::kBuilder || served_) return respond(unwanted);
  auto read = [text = std::move(body)](const model::Model& model, Diagnostics& diagnostics) {
    return config::latency_map_in(text, "the map", model, diagnostics);
  };
  read_map(std::move(read), [this, unwanted, respond = std::move(respond)](const Reading& reading) {
    if (!reading.map) {
      return respond(
          admin::error_reply(http::kUnprocessable, guards::summarise_errors(reading.diagnostics)));
    }
    if (is_paused_ || role_ != latency::Role::kBuilder) return respond(unwanted);
    propose(reading.map, nullptr, [=, entries = reading.map->entries.size()](bool is_served) {
      if (is_served) log_info("going on from a latency map that was sent to this node");
      respond(is_served ? admin::json_reply(http::kOk, {{"entries", entries}}) : unwanted);
    });
  });
}

void LatencyDriver::report(admin::Respond respond) {
  if (role_ == latency::Role::kFollower) {
    return link_->send(
        *settings_, {.url = "/v1/latency/report"},
        [to = *settings_, respond = std::move(respond)](probes::HttpResponse response) {
          respond(
              response.answered() && response.status == http::kOk
                  ? admin::Reply{.body = std::move(response.body)}
                  : admin::error_reply(http::kUnavailable, describe_builder_failure(to, response)));
        });
  }
  const query::Catalog& catalog = *reloader_.current().catalog;
  thread_->ask(
      [this, model = catalog.model, atlas = catalog.atlas] {
        builder_->set_regions(config::latency_regions(*model));
        const Result<geo::LatencyReport> found = builder_->report(*atlas, wall_now());
        return found ? admin::latency_report_reply(*found, *model)
                     : admin::error_reply(http::kUnavailable, found.error().message);
      },
      std::move(respond));
}

}  // namespace gslb::daemon
