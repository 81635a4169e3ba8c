#include "tests/model/virtual_server.h"

#include "geo/latency/map.h"
#include "server/query/online_signer.h"
#include "server/query/responder.h"
#include "server/signing/sign_ahead.h"
#include "server/store/memory_documents.h"
#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/query_fixtures/raw_query.h"
#include "tests/support/must.h"

namespace gslb::test {
namespace {

Prefix subnet_after(std::string_view block, int index) {
  const uint64_t first = must(IpAddress::parse(block)).high();
  return {IpAddress::from_bits(Family::kIpv4, first + (static_cast<uint64_t>(index) << 40)), 24};
}

// One for all servers, so that they sign alike, and by which every file has long been as it is.
Time wall_time() {
  static const Time later = wall_now() + 24h;
  return later;
}

}  // namespace

ConfigFolder::ConfigFolder() {
  write_geo_database(path("geo.mmdb"), {{"49.32.0.0/13", 19.1, 72.9, "IN"},
                                        {"80.128.0.0/12", 52.5, 13.4, "DE"},
                                        {"80.144.0.0/12", 48.9, 2.4, "FR"},
                                        {"18.0.0.0/11", 42.4, -71.1, "US"}});
}

std::string ConfigFolder::configure(std::string_view text, std::string_view rules) const {
  return write("gslbd.yaml", fmt::format("zones: {{{}}}\n"
                                         "geo: {{databases: geo.mmdb, {}}}\n{}",
                                         zones, rules, text));
}

std::string four_regions(std::string_view keys) {
  return fmt::format(
      "regions:\n"
      "  india: {{location: [19.1, 72.9], {0}}}\n"
      "  europe: {{location: [50.1, 8.7], {0}}}\n"
      "  east: {{location: [38.9, -77.4], {0}}}\n"
      "  west: {{location: [37.4, -122], {0}}}\n",
      keys);
}

VirtualServer::VirtualServer(const ConfigFolder& folder, std::set<std::string> failing_hosts)
    : failing(std::move(failing_hosts)), folder_(folder) {
  start({});
  send(steering::Tick{});
}

VirtualServer::VirtualServer(const VirtualServer& other, steering::EngineMemory memory)
    : failing(other.failing), hanging(other.hanging), folder_(other.folder_), now_(other.now_) {
  start(std::move(memory));
}

void VirtualServer::start(steering::EngineMemory memory) {
  const std::string errors = load(nullptr);
  if (!errors.empty()) throw std::runtime_error(errors + folder_.read("gslbd.yaml"));
  engine_.emplace(catalog().model, /*seed=*/1, now_, std::move(memory));
}

std::string VirtualServer::load(const config::Configuration* previous) {
  Diagnostics diagnostics;
  auto next =
      config::load_configuration(folder_.path("gslbd.yaml"), diagnostics, previous, wall_time());
  if (!next) return diagnostics.to_string();
  configuration_ = *std::move(next);
  warnings = diagnostics.to_string();
  return "";
}

std::string VirtualServer::reload() {
  std::string errors = load(&configuration_);
  if (errors.empty()) send(steering::ModelChanged{catalog().model});
  return errors;
}

void VirtualServer::stage_reload() {
  config::Configuration serving = configuration_;
  if (const std::string errors = load(&serving); !errors.empty()) throw std::runtime_error(errors);
  staged_configuration_ = std::exchange(configuration_, std::move(serving));
  staged_ = std::make_shared<steering::StagedChange>(*engine_,
                                                     staged_configuration_->catalog->model, now_);
  staged_->prepare();
}

void VirtualServer::commit_reload() {
  configuration_ = *std::exchange(staged_configuration_, {});
  act_on(std::exchange(staged_, nullptr)->commit(*engine_, now_));
}

void VirtualServer::follow(std::string_view latency_map) {
  std::shared_ptr<const geo::LatencyMap> map;
  if (Diagnostics diagnostics; !latency_map.empty()) {
    auto parsed = geo::parse_latency_map(latency_map, "", {}, diagnostics);
    if (!parsed) throw std::runtime_error(diagnostics.to_string());
    map = std::make_shared<geo::LatencyMap>(*std::move(parsed));
  }
  configuration_.catalog = query::with_latency_map(*configuration_.catalog, std::move(map));
}

void VirtualServer::restart() {
  const steering::EngineMemory memory = engine_->state(now_).remember();
  const store::Store store(folder_.path("state.db"));
  must(store.write({.now = now_, .documents = store::MemoryDocuments().changes(memory, now_)}));
  steering::EngineMemory recalled = store::MemoryDocuments().recall(store, 1h, now_ + 1ms);
  recalled.drains = memory.drains;
  start(std::move(recalled));
}

VirtualServer VirtualServer::twin() const { return {*this, engine_->state(now_).remember()}; }

void VirtualServer::send(steering::Event event) {
  act_on(staged_ ? staged_->handle(*engine_, std::move(event), now_)
                 : engine_->handle(std::move(event), now_));
}

void VirtualServer::act_on(const steering::Actions& actions) {
  notices.insert(notices.end(), actions.notices.begin(), actions.notices.end());
  steering::ProbesFinished finished;
  for (const probes::ProbeOrder& order : actions.probes) {
    const std::string& host = order.check->destination.host;
    ++probes[host];
    if (inconclusive.contains(host)) {
      finished.results.push_back({order.id, probes::Verdict::kInconclusive, "not permitted"});
    } else if (!failing.contains(host)) {
      finished.results.push_back({order.id, probes::Verdict::kPassed});
    } else if (hanging.contains(host)) {
      const Duration timeout = order.check->probe.timing.timeout;
      finished.results.push_back({order.id, probes::Verdict::kFailed, "timed out", timeout});
    } else {
      finished.results.push_back({order.id, probes::Verdict::kFailed, "refused"});
    }
  }
  if (!finished.results.empty()) send(std::move(finished));
}

void VirtualServer::pass(Duration time) {
  const Time end = now_ + time;
  for (Time next; (next = engine_->next_deadline()) <= end; send(steering::Tick{})) {
    now_ = std::max(now_, next);
  }
  now_ = end;
  // An empty change has the table read its ramps at this very moment.
  if (!staged_) send(steering::ModelChanged{catalog().model});
}

void VirtualServer::set_failing(std::set<std::string> hosts) {
  failing = std::move(hosts);
  const auto has_followed = [&] {
    for (const model::Pool& pool : catalog().model->pools) {
      for (const steering::Member& member : engine_->health().members(pool)) {
        const bool is_down = engine_->health().target(member).status.breaker.down();
        if (is_down != failing.contains(steering::check_of(pool, member).destination.host))
          return false;
      }
    }
    return true;
  };
  for (const Time limit = now_ + 5min; !has_followed(); pass(100ms)) CHECK(now_ < limit);
}

void VirtualServer::drain(steering::Drain drain) {
  drain.id = std::to_string(++drains_made_);
  if (drain.starts_at == Time()) drain.starts_at = now_;
  std::vector<steering::Drain> drains = engine_->drains();
  drains.push_back(std::move(drain));
  send(steering::DrainsChanged{std::move(drains)});
}

std::string VirtualServer::reply(const std::string& name, const std::string& type,
                                 std::string_view block, int index) const {
  const steering::Table& table = *engine_->table();
  if (!signatures_ || signatures_->catalog != configuration_.catalog ||
      signatures_->is_behind(table, wall_time())) {
    signatures_ =
        signing::sign_ahead(configuration_.catalog, &table, signatures_.get(), wall_time());
  }
  constexpr uint16_t kDnssecOk = 0x8000;
  const RawOpt opt{.options = {subnet_option(subnet_after(block, index).to_string())},
                   .flags = kDnssecOk};
  const std::string query = RawQuery{name, type, opt}.wire();
  const query::Snapshot snapshot{configuration_.catalog, engine_->table(), signatures_};
  query::Request request{.message = zones::to_bytes(query), .now = wall_time()};
  std::array<uint8_t, 4096> buffer{};
  const auto text_of = [&](const query::Outcome& outcome) {
    return to_hex(zones::to_chars(zones::Bytes(buffer).first(outcome.size)));
  };
  // Without a signer, so that it shows whether the answer was signed ahead.
  const query::Outcome by_udp = query::respond(snapshot, request, buffer);
  std::string text = text_of(by_udp);
  if (!by_udp.truncated) return text;

  request.transport = query::Transport::kTcp;
  query::OnlineSigner signer;
  const query::Outcome by_tcp = query::respond(snapshot, request, buffer, &signer);
  if (by_tcp.truncated || by_tcp.rcode != by_udp.rcode) {
    throw std::runtime_error(fmt::format("no whole reply for {} {}", name, type));
  }
  return text + " " + text_of(by_tcp);
}

steering::Decision VirtualServer::decide(std::string_view name, std::string_view block, int index,
                                         Family family) const {
  return engine_->table()->decide(*catalog().atlas, catalog().model->find_service(name)->id, family,
                                  {.subnet = subnet_after(block, index)});
}

std::map<std::string, int> VirtualServer::spread(std::string_view name,
                                                 std::string_view block) const {
  const model::Pool& pool = *catalog().model->find_service(name)->pool;
  std::map<std::string, int> counts;
  for (int index = 0; index < 250; ++index) {
    const steering::SteeredAnswer* answer = decide(name, block, index).answer;
    ++counts[answer != nullptr ? pool.endpoints.at(answer->endpoint).name : "SERVFAIL"];
  }
  return counts;
}

}  // namespace gslb::test
