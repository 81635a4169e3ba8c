#include "server/net/answerer.h"

namespace gslb {
namespace {

Worth worth_of(const Catalog& catalog, const Query& query) noexcept {
  if (classify(catalog, query) != QueryClass::kRealName) return Worth::kJunk;
  return query.has_valid_cookie() ? Worth::kProven : Worth::kUnproven;
}

void accumulate(uint64_t& total, const Counter& counter) { total += counter.value(); }

template <typename Total, typename Counters, size_t kSize>
void accumulate(std::array<Total, kSize>& totals, const std::array<Counters, kSize>& counters) {
  for (size_t i = 0; i < kSize; ++i) accumulate(totals[i], counters[i]);
}

}  // namespace

Answerer::Answerer(unsigned worker, std::shared_ptr<const Orders> orders)
    : worker_(worker), orders_(std::move(orders)) {}

void Answerer::begin_batch() {
  mailbox_.collect(orders_);
  now_ = steady_now();
  wall_time_ = wall_now();
}

size_t Answerer::answer_datagram(Carrier carrier, Shedder& shedder, Bytes message,
                                 const IpAddress& source, std::span<uint8_t> reply) noexcept {
  if (shedder.stale() && orders_->shed_load) return drop(Drop::kShedStale);
  const Query query(catalog(), {message, source, Transport::kUdp, wall_time_});
  if (!query.deserves_reply) return drop(Drop::kMalformed);

  // The limit comes first, so that a flooding source cannot crowd out others of the same worth.
  auto verdict = RateLimiter::Verdict::kAnswer;
  if (orders_->limiter && !query.has_valid_cookie()) {
    verdict = orders_->limiter->judge(query.source, now_);
    if (verdict == RateLimiter::Verdict::kDrop) return drop(Drop::kRateLimited);
  }
  const bool slips = verdict == RateLimiter::Verdict::kSlip;
  if (shedder.overloaded() && orders_->shed_load) {
    if (const auto reason = shedder.judge(slips ? Worth::kJunk : worth_of(catalog(), query))) {
      return drop(slips ? Drop::kRateLimited : *reason);
    }
  }
  if (slips) {
    traffic_.slipped.add();
    return record(carrier, respond_truncated(catalog(), query, reply));
  }
  const Outcome outcome = respond(*orders_->snapshot, query, reply, &signer_);
  if (outcome.truncated) traffic_.truncated.add();
  return record(carrier, outcome);
}

size_t Answerer::answer_stream(Bytes message, const IpAddress& source,
                               std::span<uint8_t> reply) noexcept {
  const Request request{message, source, Transport::kTcp, wall_time_};
  return record(Carrier::kTcp, respond(*orders_->snapshot, request, reply, &signer_));
}

size_t Answerer::drop(Drop reason) noexcept {
  count_drop(reason);
  return 0;
}

size_t Answerer::record(Carrier carrier, const Outcome& outcome) noexcept {
  if (outcome.size == 0) return drop(Drop::kMalformed);
  traffic_.queries[static_cast<size_t>(carrier)][static_cast<size_t>(outcome.rcode)].add();
  if (outcome.steered) {
    orders_->tally->count(worker_, *outcome.steered);
    if (orders_->sample_one_in != 0 && ++since_sample_ >= orders_->sample_one_in) {
      since_sample_ = 0;
      samples_.offer({wall_time_, catalog().plan.get(), *outcome.steered});
    }
  }
  return outcome.size;
}

void Answerer::add_traffic_to(TrafficCounts& counts) const {
  accumulate(counts.queries, traffic_.queries);
  accumulate(counts.dropped, traffic_.dropped);
  accumulate(counts.truncated, traffic_.truncated);
  accumulate(counts.slipped, traffic_.slipped);
  for (size_t need = 0; need < kSigningNeedNames.size(); ++need) {
    counts.signed_on_demand[need] += signer_.made(static_cast<SigningNeed>(need));
    counts.signing_refused[need] += signer_.refused(static_cast<SigningNeed>(need));
  }
  // Closings are read first, so that they never outnumber the openings.
  accumulate(counts.tcp_closed, traffic_.tcp_closed);
  accumulate(counts.tcp_accepted, traffic_.tcp_accepted);
  accumulate(counts.tcp_evicted, traffic_.tcp_evicted);
}

}  // namespace gslb
