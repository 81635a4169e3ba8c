#include "tools/ttl/report/findings.h"

namespace gslb::ttl {

Forecast forecast(Inquiry inquiry) {
  const Conditions& conditions = inquiry.conditions;
  Forecast result{.prediction = predict(conditions),
                  .queries_per_second = queries_per_second(conditions, inquiry.cache_entries)};
  if (inquiry.request_rate) {
    const bool still_answers = conditions.failure == Failure::kDrain;
    result.requests_lost =
        still_answers ? 0 : *inquiry.request_rate * result.prediction.departure.mean();
  }
  if (inquiry.anycast) result.anycast = predict_anycast(conditions, *inquiry.anycast);
  result.inquiry = std::move(inquiry);
  return result;
}

Judgement check(const Inquiry& inquiry, const Objective& objective) {
  const bool met = meets(inquiry.conditions, objective);
  return {objective, forecast(inquiry), met,
          met ? "" : limiting_term(inquiry.conditions, objective),
          largest_ttl(inquiry.conditions, objective)};
}

Judgement solve(const Inquiry& inquiry, const Objective& objective) {
  Inquiry best = inquiry;
  best.conditions.ttl = largest_ttl(inquiry.conditions, objective).value_or(1s);
  Judgement judgement = check(best, objective);
  judgement.solved = true;
  return judgement;
}

std::map<model::ServiceId, double> Run::request_rates() const {
  std::map<model::ServiceId, double> rates;
  for (const Population& population : scenario.populations) {
    rates[population.service] += population.rate;
  }
  return rates;
}

}  // namespace gslb::ttl
