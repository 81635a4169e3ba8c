#include "server/daemon/answer_meter.h"

#include <algorithm>

namespace gslb::daemon {

steering::AnswersCounted AnswerMeter::read(const net::AnswerCounts& counts) {
  const model::IdTable<model::Service>& services = counts.model().services;
  totals_.resize(services.id_limit());
  steering::AnswersCounted event{std::vector<uint64_t>(services.id_limit())};
  for (const model::Service& service : services) {
    const uint64_t total = counts.of(service);
    // The total falls when a change takes an endpoint away, or gives the id to another service.
    event.answers[service.id] = total - std::min(total, std::exchange(totals_[service.id], total));
  }
  return event;
}

}  // namespace gslb::daemon
