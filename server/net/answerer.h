#pragma once

#include <memory>
#include <span>

#include "base/random.h"
#include "server/net/answer_counts.h"
#include "server/net/client_sample.h"
#include "server/net/counter.h"
#include "server/net/errand.h"
#include "server/net/mailbox.h"
#include "server/net/rate_limiter.h"
#include "server/net/ring.h"
#include "server/net/shedder.h"
#include "server/net/traffic.h"
#include "server/query/look_ahead.h"
#include "server/query/online_signer.h"

namespace gslb::net {

// Everything that control tells the workers, replaced as a whole.
struct Orders {
  std::shared_ptr<const query::Snapshot> snapshot;
  std::shared_ptr<const AnswerCounts> answers;  // For the model of the snapshot.
  std::shared_ptr<RateLimiter> limiter;         // Null when there is no limit.
  bool shed_load = true;
  uint32_t sample_one_in = 0;
  std::shared_ptr<ClientSample> clients;  // Null when there is nobody to ask for it.
  ErrandDesk* desk = nullptr;             // Without one, errands are refused.
  std::vector<Prefix> proxies;
};

struct Datagram {
  zones::Bytes message;
  IpAddress source;
  std::span<uint8_t> reply;  // The room for it; once answered, the reply itself, or empty for none.
};

// A transport's way to reply later to the message in hand. It gives an empty path if it cannot.
using OpenReturnPath = std::function<ReturnPath(ErrandDesk&)>;
using OpenDatagramPath = std::function<ReturnPath(const Datagram&)>;

// What one worker does with a query, whichever transport brought it: defend, respond and count.
// The answer functions lock only to make a signature or to hand over an errand.
class alignas(kCacheLineSize) Answerer {
 public:
  Answerer(unsigned worker, std::shared_ptr<const Orders> orders);

  // Call after reading a batch and before answering it.
  void begin_batch();
  // When the batch began, by a clock that never steps.
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] bool sheds_load() const { return orders_->shed_load; }

  // At most kMaxBatchSize.
  void answer_datagrams(Carrier carrier, Shedder& shedder, std::span<Datagram> batch,
                        const OpenDatagramPath& open_path = {}) noexcept;
  // Returns the reply's size, or 0 for none, or nothing if it will come by the return path.
  std::optional<size_t> answer_stream(zones::Bytes message, const IpAddress& source,
                                      std::span<uint8_t> reply,
                                      const OpenReturnPath& open_path) noexcept;

  // Whether `peer` may speak for others. If not, it is counted as a dropped query.
  bool admit_proxy(const IpAddress& peer) noexcept;

  void count_drop(Drop reason, uint64_t queries = 1) noexcept {
    traffic_.dropped[static_cast<size_t>(reason)].add(queries);
  }
  Traffic<Counter>& traffic() { return traffic_; }

  // The rest is for the control thread.
  void post(std::shared_ptr<const Orders> orders) { mailbox_.put(std::move(orders)); }
  void drain_samples(const SampleSink& sink) { samples_.drain(sink); }
  void add_traffic_to(TrafficCounts& counts) const;

 private:
  [[nodiscard]] const query::Catalog& catalog() const { return *orders_->snapshot->catalog; }
  query::Request request_of(zones::Bytes message, const IpAddress& source,
                            query::Transport transport) noexcept {
    return {message, source, transport, wall_time_, static_cast<uint32_t>(random_.next())};
  }
  bool admit(Carrier carrier, Shedder& shedder, const query::Query& query,
             Datagram& datagram) noexcept;
  std::optional<size_t> answer_special(Carrier carrier, query::Query query,
                                       std::span<uint8_t> reply,
                                       const OpenReturnPath& open_path) noexcept;
  bool turn_away(Datagram& datagram, Drop reason) noexcept;
  void record(Carrier carrier, const query::Outcome& outcome) noexcept;
  void record(const query::SteeredChoice& choice) noexcept;

  unsigned worker_;
  std::shared_ptr<const Orders> orders_;
  Mailbox<std::shared_ptr<const Orders>> mailbox_;
  Time now_{};
  Time wall_time_{};
  uint32_t since_sample_ = 0;
  Random random_{worker_};
  Traffic<Counter> traffic_;
  query::OnlineSigner signer_;
  Ring<DecisionSample, 1024> samples_;
};

}  // namespace gslb::net
