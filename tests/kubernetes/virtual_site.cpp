#include "tests/kubernetes/virtual_site.h"

#include "base/text.h"
#include "server/sources/kubernetes/document.h"
#include "server/sources/kubernetes/messages.h"
#include "tests/support/must.h"

namespace gslb::test::kubernetes_tests {
namespace {

Kind kind_of(const Json& object) {
  return *std::ranges::find(kubernetes::kKinds, object.at("kind").get<std::string>(),
                            [](Kind kind) { return kubernetes::kNames[kind].kind; });
}

kubernetes::Limits limits_under(const config::Settings& settings) {
  return {std::bind_front(&config::ApiTargets::check, &settings.api_targets)};
}

std::string describe_endpoints(const model::Service& service) {
  std::vector<std::string> all;
  for (const model::Endpoint& endpoint : service.pool->as_declared()) {
    std::vector<std::string> targets;
    for (const IpAddress& address : endpoint.addresses) targets.push_back(address.to_string());
    if (!endpoint.options->alias.empty()) targets.push_back(endpoint.options->alias);
    all.push_back(endpoint.name + '=' + join(targets, ",") +
                  (endpoint.weight == 1 ? "" : fmt::format("*{}", endpoint.weight)));
  }
  return join(all, " ");
}

}  // namespace

std::string VirtualSite::reload() {
  if (std::exchange(written_zone_, records_) != records_) {
    folder_.write("zone",
                  "$TTL 60\n@ SOA ns admin 1 60 60 60 60\n@ NS ns.example.net.\n" + records_);
  }
  const std::string section =
      fmt::format("kubernetes:\n  clusters: {{{}}}\n  templates: {{{}}}\n", clusters_, templates_);
  const std::string path =
      folder_.write("gslbd.yaml", fmt::format("zones: {{{}}}\nregions: {{{}}}\n{}{}", zones_,
                                              regions_, clusters_.empty() ? "" : section, rest_));
  Diagnostics diagnostics;
  auto loaded = config::load_configuration(path, diagnostics,
                                           configuration_ ? &*configuration_ : nullptr, now_);
  if (!loaded) return diagnostics.to_string();
  configuration_ = std::move(loaded);
  discovery_.configure(configuration_->settings.kubernetes);
  configuration_->set_catalog(discovery_.settle(
      configuration_->catalog, limits_under(configuration_->settings), nullptr, now_));
  if (!engine_) engine_.emplace(configuration_->catalog->model, 1, now_);
  send(steering::ModelChanged{configuration_->catalog->model});
  return "";
}

std::string VirtualSite::restart() {
  discovery_ = kubernetes::Discovery(
      must(kubernetes::read_document(kubernetes::write_document(discovery_.inventories()))));
  configuration_.reset();
  engine_.reset();
  return reload();
}

void VirtualSite::send(steering::Event event) {
  steering::ProbesFinished finished;
  for (const probes::ProbeOrder& order : engine_->handle(std::move(event), now_).probes) {
    const bool fails = failing_.contains(order.check->destination.host);
    finished.results.push_back(
        {order.id, fails ? probes::Verdict::kFailed : probes::Verdict::kPassed});
  }
  if (!finished.results.empty()) send(std::move(finished));
}

void VirtualSite::settle() {
  const steering::State probed = engine_->state(now_);
  configuration_->set_catalog(discovery_.settle(
      configuration_->catalog, limits_under(configuration_->settings), &probed, now_));
  send(steering::ModelChanged{configuration_->catalog->model});
}

void VirtualSite::pass(Duration time) {
  const Time end = now_ + time;
  for (Time next; (next = engine_->next_deadline()) <= end; send(steering::Tick{})) {
    now_ = std::max(now_, next);
  }
  now_ = end;
  settle();
}

void VirtualSite::take(const kubernetes::Update& update) { discovery_.take({&update, 1}, now_); }

void VirtualSite::list(const std::string& cluster, Kind kind, const std::vector<Json>& items) {
  kubernetes::Objects objects;
  for (const kubernetes::Object& object : must(read_page(kind, list_of(items))).objects) {
    objects[object.id] = std::make_shared<kubernetes::Object>(object);
  }
  take({cluster, kind, kubernetes::Listed{objects}});
  take({cluster, kind, kubernetes::Link{.is_current = true, .lists = 1}});
  settle();
}

void VirtualSite::list_all(const std::string& cluster, const std::vector<Json>& items) {
  disconnect(cluster);
  for (const Kind kind : kubernetes::kKinds) {
    std::vector<Json> of_kind;
    std::ranges::copy_if(items, std::back_inserter(of_kind),
                         [&](const Json& item) { return kind_of(item) == kind; });
    list(cluster, kind, of_kind);
  }
}

void VirtualSite::put(const std::string& cluster, const Json& object, const char* type) {
  const Kind kind = kind_of(object);
  const kubernetes::Event event = must(read_event(kind, event_of(type, object)));
  if (event.type == kubernetes::Event::Type::kRemoved) {
    take({cluster, kind, kubernetes::Removed{event.object.id}});
  } else {
    take({cluster, kind, kubernetes::Put{std::make_shared<kubernetes::Object>(event.object)}});
  }
  settle();
}

void VirtualSite::disconnect(const std::string& cluster) {
  for (const Kind kind : kubernetes::kKinds)
    take({cluster, kind, kubernetes::Link{.error = "down"}});
  settle();
}

std::map<std::string, std::string> VirtualSite::everything() const {
  const query::Catalog& catalog = *configuration_->catalog;
  std::map<std::string, std::string> all;
  for (const model::Service& service : catalog.model->services) {
    const zones::Name name = must(zones::Name::parse(service.name));
    const zones::Zone* zone = catalog.zones.find(name);
    const auto node = zone != nullptr ? zone->find(name) : std::nullopt;
    EXPECT_TRUE(node && node->service() == service.id) << service.name << " is not in its zone";
    all[service.name] = describe_endpoints(service);
  }
  return all;
}

std::string VirtualSite::endpoints(const std::string& label) const {
  return everything()[label + ".example.com"];
}

const model::Service& VirtualSite::served(const std::string& label) const {
  const model::Service* service =
      configuration_->catalog->model->find_service(label + ".example.com");
  if (service == nullptr) throw std::runtime_error(label + " is not served:\n" + problems());
  return *service;
}

std::string VirtualSite::problems() const {
  std::string lines;
  for (const kubernetes::ClusterView& cluster : discovery_.view()) {
    for (const kubernetes::Problem& problem : *cluster.problems) {
      lines += fmt::format("{}: {}\n", to_string(problem.reason), describe(cluster.name, problem));
    }
  }
  return lines;
}

}  // namespace gslb::test::kubernetes_tests
