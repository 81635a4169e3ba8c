#include "server/admin/api.h"

#include "base/text.h"
#include "probes/feeds/feed_reader.h"
#include "server/admin/body_fields.h"
#include "server/admin/check_report.h"
#include "server/admin/json_forms.h"
#include "server/admin/page/page.h"
#include "server/latency/batch.h"
#include "server/store/objects.h"

namespace gslb::admin {
namespace {

constexpr size_t kMaxOrderBytes = 16384;
constexpr size_t kMaxChangesBytes = size_t{8} << 20;
constexpr size_t kMaxOfferedMapBytes = size_t{64} << 20;

size_t max_body_of(Operation operation) {
  if (operation == Operation::kPushLoad) return probes::max_feed_bytes(probes::FeedFormat::kJson);
  if (operation == Operation::kChangeObjects) return kMaxChangesBytes;
  if (operation == Operation::kAddSamples) return latency::kMaxBatchBytes;
  if (operation == Operation::kOfferLatencyMap) return kMaxOfferedMapBytes;
  return operation == Operation::kPutObject ? store::kMaxObjectBytes : kMaxOrderBytes;
}

Reply reload_reply(const ReloadReport& report) {
  if (report.applied) return json_reply(http_status::kOk, reload_json(report));
  const bool is_objected = !report.objections.empty();
  return json_reply(
      is_objected ? http_status::kConflict : http_status::kUnprocessable,
      {{"error", fmt::format("reload rejected; still serving generation {}", report.generation)},
       {is_objected ? "objections" : "errors", report.errors},
       {"warnings", report.warnings},
       {"generation", report.generation}});
}

Reply token_reply(const Caller& caller) {
  return json_reply(http_status::kOk, {{"name", null_if_empty(caller.name())},
                                       {"can", caller.rights()},
                                       {"names", caller.name_patterns()}});
}

}  // namespace

Api::Api(Loop& loop, Backend& backend, DrainHandler& drain_handler, bool on_loopback)
    : backend_(backend),
      drain_handler_(drain_handler),
      keyring_(on_loopback),
      inbox_(loop),
      read_handler_(loop, backend) {
  drain_handler.start_checker(loop);
}

HttpServer::Callbacks Api::callbacks() {
  return {std::bind_front(&Api::screen, this), std::bind_front(&Api::admit, this)};
}

std::variant<Caller, Reply> Api::authorize(const Request& request, const Route& route) const {
  std::variant<Caller, Reply> caller = keyring_.authorize(request, route.needs);
  const Caller* known = std::get_if<Caller>(&caller);
  const Status allowed = known != nullptr ? known->check(route.also_needs) : Status();
  if (!allowed) return forbidden(allowed);
  return caller;
}

Screening Api::screen(const Request& request) {
  RouteMatch match = match_route(request);
  if (match.route == nullptr) return {std::move(match.refusal)};
  const Route& route = *match.route;
  std::variant<Caller, Reply> caller = authorize(request, route);
  if (Reply* refusal = std::get_if<Reply>(&caller)) {
    ++refused_unauthorized_;
    return {std::move(*refusal)};
  }
  if (const Status known = check_parameters(route, request); !known) {
    return {error_reply(http_status::kBadRequest, known.error().message)};
  }
  return {.max_body = max_body_of(route.operation)};
}

void Api::admit(Request request, Respond respond) {
  RouteMatch match = match_route(request);
  const Route& route = *match.route;
  if (route.lane == Lane::kAtOnce) return respond(answer_at_once(route.operation, request));

  // Again, since the token may have been withdrawn while the body was arriving.
  std::variant<Caller, Reply> caller = authorize(request, route);
  if (Reply* refusal = std::get_if<Reply>(&caller)) return respond(std::move(*refusal));
  request.caller = std::get<Caller>(std::move(caller));

  std::atomic<int>& in_progress = in_progress_[static_cast<size_t>(route.lane)];
  if (++in_progress > kLaneRoom[static_cast<size_t>(route.lane)]) {
    --in_progress;
    ++refused_busy_;
    return respond(error_reply(http_status::kUnavailable,
                               "too many requests of this kind are in progress; try again"));
  }
  const Respond release_and_respond = [this, &in_progress,
                                       respond = std::move(respond)](Reply reply) {
    --in_progress;
    if (reply.status == http_status::kForbidden) ++refused_unauthorized_;
    respond(std::move(reply));
  };
  inbox_.post([this, match = std::move(match), request = std::move(request),
               release_and_respond]() mutable {
    dispatch(match, std::move(request), release_and_respond);
  });
}

Reply Api::answer_at_once(Operation operation, const Request& request) const {
  if (operation == Operation::kPage) {
    const auto asset = find_page_asset(request.path);
    return {http_status::kOk,
            std::string(asset->body),
            std::string(asset->content_type),
            {{"Content-Security-Policy", std::string(kPagePolicy)}}};
  }
  if (operation == Operation::kLiveness || ready_) return text_reply(http_status::kOk, "ok\n");
  return text_reply(http_status::kUnavailable, "not answering queries yet\n");
}

void Api::dispatch(const RouteMatch& match, Request request, Respond respond) {
  switch (match.route->operation) {
    case Operation::kMetrics:
      return read_handler_.metrics({refused_unauthorized_, refused_busy_}, std::move(respond));
    case Operation::kStatus:
      return read_handler_.status(std::move(respond));
    case Operation::kExplain:
      return read_handler_.explain(request, std::move(respond));
    case Operation::kWhatIf:
      return read_handler_.what_if(request, std::move(respond));
    case Operation::kHistory:
      return read_handler_.history(request, std::move(respond));
    case Operation::kCountries:
      return read_handler_.countries(std::move(respond));
    case Operation::kToken:
      return respond(token_reply(request.caller));
    case Operation::kListDrains:
      return read_handler_.drains(std::move(respond));
    case Operation::kListForceUps:
      return read_handler_.force_ups(std::move(respond));
    case Operation::kAddDrain:
      return add_order(steering::OrderKind::kDrain, request, std::move(respond));
    case Operation::kAddForceUp:
      return add_order(steering::OrderKind::kForceUp, request, std::move(respond));
    case Operation::kLiftForceUps:
      return change_drains(LiftOrder::parse(request, match.variable, steering::OrderKind::kForceUp),
                           "", request, std::move(respond));
    case Operation::kFailBack:
      return change_drains(FailbackOrder::parse(request, match.variable), "", request,
                           std::move(respond));
    case Operation::kLiftDrains:
    case Operation::kLiftDrain:
      return change_drains(LiftOrder::parse(request, match.variable), "", request,
                           std::move(respond));
    case Operation::kPushLoad:
      return write_once(request, respond, [&](const Writer& /*writer*/, const Respond& done) {
        done(push_load(match.variable, request));
      });
    case Operation::kPushCheck:
      return write_once(request, respond, [&](const Writer& /*writer*/, const Respond& done) {
        done(push_check(to_lower(match.variable), request));
      });
    case Operation::kReload:
      return write_once(request, respond, std::bind_front(&Api::reload, this, std::cref(request)));
    case Operation::kListObjects:
    case Operation::kGetObject:
    case Operation::kPutObject:
    case Operation::kDeleteObject:
    case Operation::kSetWeights:
    case Operation::kChangeObjects:
    case Operation::kListRevisions:
    case Operation::kGetRevision:
    case Operation::kRollBack:
      return backend_.serve_objects(match, request, std::move(respond));
    case Operation::kAddSamples:
    case Operation::kGetLatencyMap:
    case Operation::kOfferLatencyMap:
    case Operation::kLatencyReport:
      return backend_.serve_latency(match.route->operation, std::move(request), std::move(respond));
    case Operation::kPage:
    case Operation::kLiveness:
    case Operation::kReadiness:
      return respond(answer_at_once(match.route->operation, request));
  }
}

void Api::add_order(steering::OrderKind kind, const Request& request, Respond respond) {
  const Result<DrainOrder> order = DrainOrder::parse(request.body, kind);
  // Until the first probes are over nothing counts as healthy, so any drain would be refused.
  if (order && kind == steering::OrderKind::kDrain && !order->force && !ready_) {
    return respond(error_reply(http_status::kUnavailable,
                               "the first probes are not over; try again, or force the drain"));
  }
  change_drains(order, order ? order->canonical_body : "", request, std::move(respond));
}

template <typename Order>
void Api::change_drains(Result<Order> order, std::string_view content, const Request& request,
                        Respond respond) {
  Result<Writer> writer = order ? Writer::of(request, content) : order.error();
  if (!writer) return respond(error_reply(http_status::kBadRequest, writer.error().message));
  if (const Status allowed = order->check_rights(request.caller); !allowed) {
    return respond(forbidden(allowed));
  }
  const Result<bool> dry_run = switch_in_query(request, "dry_run");
  if (!dry_run) return respond(error_reply(http_status::kBadRequest, dry_run.error().message));
  drain_handler_.submit(*std::move(order), *std::move(writer), *dry_run, std::move(respond));
}

void Api::write_once(const Request& request, const Respond& respond,
                     const std::function<void(const Writer&, const Respond&)>& write) {
  const Result<Writer> writer = Writer::of(request, request.body);
  if (!writer) return respond(error_reply(http_status::kBadRequest, writer.error().message));
  if (const store::Receipt* receipt = receipts_.find(writer->key, steady_now())) {
    return respond(writer->replay(*receipt));
  }
  write(*writer, [this, writer, respond](Reply reply) {
    const std::optional<store::Receipt> receipt = writer->receipt(reply, steady_now());
    if (receipt && reply.status == http_status::kOk) receipts_.add(*receipt);
    respond(std::move(reply));
  });
}

Reply Api::push_load(const std::string& region, const Request& request) {
  const Status allowed = request.caller.check(Right::kLoad, region);
  if (!allowed) return forbidden(allowed);
  const model::Model& model = backend_.engine().model();
  const std::optional<geo::RegionId> id = model.find_region(region);
  if (!id) return error_reply(http_status::kNotFound, unknown_region(model, region).message);
  const model::Region& reporter = model.regions[*id];
  if (!reporter.load || !reporter.load->url.empty()) {
    return error_reply(http_status::kConflict,
                       reporter.name + " takes no pushed reports: it needs `load` without a `url`");
  }
  if (const Status taken = backend_.push_load(reporter, request.body); !taken) {
    return error_reply(http_status::kBadRequest, taken.error().message);
  }
  const steering::RegionLoad& load = backend_.engine().loads()[*id];
  if (!load.fault.empty()) return error_reply(http_status::kBadRequest, load.fault);
  const probes::LoadReport report = load.report.value_or(probes::LoadReport());
  return json_reply(http_status::kOk,
                    {{"region", reporter.name},
                     {"utilization", null_unless(load.report.has_value(), report.utilization)},
                     {"binding", null_if_empty(report.binding)},
                     {"admit", load.admission.admit}});
}

Reply Api::push_check(const std::string& name, const Request& request) {
  const Status allowed = request.caller.check(Right::kChecks, name);
  if (!allowed) return forbidden(allowed);
  const Result<probes::PushedReport> report = parse_check_report(request.body, steady_now());
  if (!report) return error_reply(http_status::kBadRequest, report.error().message);
  const Backend::Pushed outcome = backend_.push_check(name, *report);
  if (outcome == Backend::Pushed::kUnknown) {
    return error_reply(http_status::kNotFound,
                       fmt::format("no probe of type push has the name \"{}\"", name));
  }
  if (outcome == Backend::Pushed::kBeingReplaced) {
    return error_reply(http_status::kUnavailable, "gslbd is being replaced; send the report again");
  }
  return json_reply(http_status::kOk, {{"name", name}, {"healthy", report->healthy}});
}

void Api::reload(const Request& request, const Writer& writer, const Respond& respond) {
  const Result<bool> force = request.query.contains("force")
                                 ? parse_switch(request.parameter("force"))
                                 : Result<bool>(false);
  if (!force)
    return respond(error_reply(http_status::kBadRequest, "force " + force.error().message));
  backend_.reload(writer.actor, *force,
                  [respond](const ReloadReport& report) { respond(reload_reply(report)); });
}

}  // namespace gslb::admin
