#include "server/control/answer_meter.h"

namespace gslb {

AnswersCounted AnswerMeter::read(const AnswerCounts& counts) {
  const std::vector<Service>& services = counts.plan().services;
  std::vector<uint64_t> totals(services.size());
  for (ServiceId id = 0; id < services.size(); ++id) {
    for (size_t endpoint = 0; endpoint < services[id].endpoints.size(); ++endpoint) {
      totals[id] += counts.of(id, static_cast<EndpointId>(endpoint));
    }
  }
  AnswersCounted event;
  if (slots_ && &slots_->plan() == &counts.plan()) {
    for (size_t id = 0; id < totals.size(); ++id) event.answers.push_back(totals[id] - totals_[id]);
  }
  slots_ = counts.slots;
  totals_ = std::move(totals);
  return event;
}

}  // namespace gslb
