#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "server/admin/json_forms.h"
#include "server/admin/metrics.h"
#include "server/admin/status.h"
#include "server/model/difference.h"
#include "server/steering/engine.h"
#include "tests/query_fixtures/sample_snapshot.h"

namespace gslb::test {

inline nlohmann::json status_json(const admin::ServerView& view) {
  return nlohmann::json::parse(admin::write_status(view).unpacked());
}

inline std::string metrics_text(const admin::ServerView& view) {
  return admin::write_metrics(view).unpacked();
}

// The real Engine on a virtual clock, as the API sees it. The regions us, in and eu each have a
// feed with ejection, and an endpoint of each service. Probes pass but for the addresses below.
class Watched {
 public:
  // If `shared`, the two services use one pool, named edge.
  explicit Watched(bool shared = false) : catalog_(make_catalog(shared)) { pass(1s); }

  void send(steering::Event event) {
    steering::ProbesFinished finished;
    for (const probes::ProbeOrder& order : engine_.handle(std::move(event), now_).probes) {
      const std::string& host = order.check->destination.host;
      probes::ProbeResult result{order.id, probes::Verdict::kPassed};
      if (failing.contains(host)) result = {order.id, probes::Verdict::kFailed, "refused"};
      if (hanging.contains(host)) {
        result = {order.id, probes::Verdict::kFailed, "timed out",
                  order.check->probe.timing.timeout};
      }
      finished.results.push_back(std::move(result));
    }
    if (!finished.results.empty()) engine_.handle(std::move(finished), now_);
  }

  void pass(Duration time) {
    for (const Time end = now_ + time; now_ < end;) {
      now_ += 250ms;
      send(steering::Tick{});
    }
  }

  // `errors` are among 100 requests.
  void report(const std::string& region, double utilization, double errors = 0) {
    pass(250ms);
    send(steering::FeedRead{
        region, probes::LoadReport{utilization, "cpu", now_, probes::RequestCounts{errors, 100}}});
  }

  // In place of any other.
  void drain(steering::Drain only) {
    only.starts_at = only.created_at = now_;
    send(steering::DrainsChanged{{std::move(only)}});
  }

  [[nodiscard]] admin::ServerView view() const {
    admin::ServerView view(engine_.state(now_));
    view.answers = answers_;
    return view;
  }
  [[nodiscard]] nlohmann::json status() const { return status_json(view()); }
  [[nodiscard]] nlohmann::json region(geo::RegionId id) const { return status()["regions"][id]; }
  [[nodiscard]] nlohmann::json endpoint(geo::RegionId id) const {
    return status()["services"][0]["endpoints"][id];
  }
  [[nodiscard]] const steering::Engine& engine() const { return engine_; }
  [[nodiscard]] const std::shared_ptr<const query::Catalog>& catalog() const { return catalog_; }
  [[nodiscard]] Time now() const { return now_; }

  void count_answers(model::EndpointId endpoint, int answers) const {
    for (int i = 0; i < answers; ++i) answers_->count(0, {.endpoint = endpoint});
  }

  std::set<std::string> failing;
  std::set<std::string> hanging;

 private:
  static std::shared_ptr<const query::Catalog> make_catalog(bool shared) {
    Site site{
        .zones = {{"example.com", ""}},
        .services = {service_everywhere("app.example.com"), service_everywhere("api.example.com")}};
    for (model::Service& service : site.services) service.pool.edit().probes.emplace_back();
    const std::shared_ptr<const query::Catalog> plain = snapshot_of(site).catalog;
    model::Plan plan = model::Plan::of(*plain->model);
    for (model::Region& region : plan.regions)
      region.load = probes::FeedSettings{.ejection = probes::EjectionSettings()};
    if (shared) {
      plan.pools.emplace_back(*plan.services.front().pool).name = "edge";
      for (model::Service& service : plan.services) service.pool_name = "edge";
    }
    return std::make_shared<query::Catalog>(
        query::Catalog{zones::ZoneSet(), *plan.to_model(), plain->atlas});
  }

  Time now_ = Time(1000h);
  std::shared_ptr<const query::Catalog> catalog_;
  std::shared_ptr<net::AnswerCounts> answers_ =
      std::make_shared<net::AnswerCounts>(catalog_->model, 1);
  steering::Engine engine_{catalog_->model, 1, now_};
};

}  // namespace gslb::test
