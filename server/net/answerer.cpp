#include "server/net/answerer.h"

#include <algorithm>

#include "base/fixed_list.h"

namespace gslb::net {
namespace {

Worth worth_of(const query::Catalog& catalog, const query::Query& query) noexcept {
  if (query::classify(catalog, query) != query::QueryClass::kRealName) return Worth::kJunk;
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

void Answerer::answer_datagrams(Carrier carrier, Shedder& shedder, std::span<Datagram> batch,
                                const OpenDatagramPath& open_path) noexcept {
  if (shedder.stale() && orders_->shed_load) {
    for (Datagram& datagram : batch) turn_away(datagram, Drop::kShedStale);
    return;
  }
  FixedList<query::Query, query::kMaxBatchSize> queries;
  std::array<std::span<uint8_t>*, query::kMaxBatchSize> replies;
  for (Datagram& datagram : batch) {
    replies[queries.size()] = &datagram.reply;
    const query::Request request =
        request_of(datagram.message, datagram.source, query::Transport::kUdp);
    const query::Query& query = queries.emplace(catalog(), request);
    if (!admit(carrier, shedder, query, datagram)) {
      queries.drop_last();
    } else if (query.is_signed || query.is_errand) [[unlikely]] {
      const auto size = answer_special(carrier, query, datagram.reply, [&](ErrandDesk& /*desk*/) {
        return open_path ? open_path(datagram) : ReturnPath();
      });
      datagram.reply = datagram.reply.first(size.value_or(0));
      queries.drop_last();
    }
  }
  query::look_ahead(*orders_->snapshot, queries);

  FixedList<query::SteeredChoice, query::kMaxBatchSize> choices;
  for (size_t i = 0; const query::Query& query : queries) {
    std::span<uint8_t>& reply = *replies[i++];
    const query::Outcome outcome = query::respond(*orders_->snapshot, query, reply, &signer_);
    reply = reply.first(outcome.size);
    record(carrier, outcome);
    if (outcome.truncated) traffic_.truncated.add();
    if (outcome.steered) choices.add(*outcome.steered);
  }
  // Their counters are seldom in the cache, and in a loop of their own the waits overlap.
  for (const query::SteeredChoice& choice : choices) record(choice);
}

std::optional<size_t> Answerer::answer_stream(zones::Bytes message, const IpAddress& source,
                                              std::span<uint8_t> reply,
                                              const OpenReturnPath& open_path) noexcept {
  const query::Query query(catalog(), request_of(message, source, query::Transport::kTcp));
  if (query.is_signed || query.is_errand) [[unlikely]]
    return answer_special(Carrier::kTcp, query, reply, open_path);
  const query::Outcome outcome = query::respond(*orders_->snapshot, query, reply, &signer_);
  record(Carrier::kTcp, outcome);
  if (outcome.steered) record(*outcome.steered);
  return outcome.size;
}

bool Answerer::admit_proxy(const IpAddress& peer) noexcept {
  const auto holds_peer = [&](const Prefix& network) { return network.contains(peer); };
  if (std::ranges::any_of(orders_->proxies, holds_peer)) return true;
  count_drop(Drop::kProxyUntrusted);
  return false;
}

// Whether the query is to be looked up. If not, the datagram has been dealt with.
bool Answerer::admit(Carrier carrier, Shedder& shedder, const query::Query& query,
                     Datagram& datagram) noexcept {
  if (!query.deserves_reply) return turn_away(datagram, Drop::kMalformed);

  // The limit comes first, so that a flooding source cannot crowd out others of the same worth.
  auto verdict = RateLimiter::Verdict::kAnswer;
  if (orders_->limiter && !query.has_valid_cookie()) {
    verdict = orders_->limiter->judge(query.source, now_);
    if (verdict == RateLimiter::Verdict::kDrop) return turn_away(datagram, Drop::kRateLimited);
  }
  const bool slips = verdict == RateLimiter::Verdict::kSlip;
  if (shedder.overloaded() && orders_->shed_load) {
    const auto reason = shedder.judge(slips ? Worth::kJunk : worth_of(catalog(), query));
    if (reason && !((query.is_signed || query.is_errand) && shedder.spare_errand())) {
      return turn_away(datagram, slips ? Drop::kRateLimited : *reason);
    }
  }
  if (slips) {
    const query::Outcome outcome = query::respond_truncated(catalog(), query, datagram.reply);
    datagram.reply = datagram.reply.first(outcome.size);
    traffic_.slipped.add();
    record(carrier, outcome);
  }
  return !slips;
}

bool Answerer::turn_away(Datagram& datagram, Drop reason) noexcept {
  datagram.reply = {};
  count_drop(reason);
  return false;
}

void Answerer::record(Carrier carrier, const query::Outcome& outcome) noexcept {
  if (outcome.size == 0) return count_drop(Drop::kMalformed);
  traffic_.queries[static_cast<size_t>(carrier)][static_cast<size_t>(outcome.rcode)].add();
}

void Answerer::record(const query::SteeredChoice& choice) noexcept {
  orders_->answers->count(worker_, choice);
  if (orders_->clients) orders_->clients->offer(worker_, *catalog().model, choice, now_);
  if (orders_->sample_one_in != 0 && ++since_sample_ >= orders_->sample_one_in) {
    since_sample_ = 0;
    samples_.offer({wall_time_, catalog().model.get(), choice});
  }
}

void Answerer::add_traffic_to(TrafficCounts& counts) const {
  accumulate(counts.queries, traffic_.queries);
  accumulate(counts.dropped, traffic_.dropped);
  accumulate(counts.truncated, traffic_.truncated);
  accumulate(counts.slipped, traffic_.slipped);
  accumulate(counts.tsig, traffic_.tsig);
  accumulate(counts.errands_refused, traffic_.errands_refused);
  for (size_t need = 0; need < query::kSigningNeedNames.size(); ++need) {
    counts.signed_on_demand[need] += signer_.made(static_cast<query::SigningNeed>(need));
    counts.signing_refused[need] += signer_.refused(static_cast<query::SigningNeed>(need));
  }
  // Closings are read first, so that they never outnumber the openings.
  accumulate(counts.tcp_closed, traffic_.tcp_closed);
  accumulate(counts.tcp_accepted, traffic_.tcp_accepted);
  accumulate(counts.tcp_evicted, traffic_.tcp_evicted);
}

}  // namespace gslb::net
