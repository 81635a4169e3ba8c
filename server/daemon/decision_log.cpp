#include "server/daemon/decision_log.h"

#include <array>

#include "base/log.h"

namespace gslb::daemon {
namespace {

void log_decision(const model::Model& model, const query::SteeredChoice& choice) {
  const model::Service& service = model.services[choice.service];
  const model::Endpoint* endpoint = choice.endpoint == steering::SteeredAnswer::kFallback
                                        ? nullptr
                                        : &service.pool->endpoints[choice.endpoint];
  const std::string region = endpoint ? model.regions[endpoint->region].name : "";
  const std::string name = endpoint ? endpoint->name : "";
  const std::string resolver = choice.client.resolver.to_string();
  const std::string subnet = choice.client.subnet ? choice.client.subnet->to_string() : "";
  const std::string_view address_type = choice.family == Family::kIpv4 ? "A" : "AAAA";
  const std::string_view type = service.pool->is_alias() ? "CNAME" : address_type;

  const auto fields = std::to_array<LogField>({{"event", "decision"},
                                               {"service", service.name},
                                               {"type", type},
                                               {"resolver", resolver},
                                               {"client", subnet},
                                               {"region", region},
                                               {"endpoint", name},
                                               {"ttl", int64_t{choice.ttl}},
                                               {"scope", int64_t{choice.scope}}});
  log_line(LogLevel::kInfo,
           fmt::format("decision: {} {} for {}{}{} -> {}, TTL {}, scope /{}", service.name, type,
                       subnet, subnet.empty() ? "" : " via ", resolver,
                       endpoint ? region + "/" + name : "the fallback", choice.ttl, choice.scope),
           fields);
}

}  // namespace

void DecisionLog::operator()(const net::DecisionSample& sample) {
  if (std::chrono::abs(sample.at - second_began_) >= 1s) {
    if (skipped_ > 0) {
      log_warning("{} sampled decisions were not logged: raise log.decisions_one_in", skipped_);
    }
    *this = {};
    second_began_ = sample.at;
  }
  if (++logged_ > kMostPerSecond) {
    ++skipped_;
  } else {
    log_decision(*sample.model, sample.choice);
  }
}

}  // namespace gslb::daemon
