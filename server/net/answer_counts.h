#pragma once

#include <array>
#include <memory>
#include <vector>

#include "server/model/model.h"
#include "server/net/counter.h"
#include "server/query/responder.h"

namespace gslb::net {

// The steered answers given under one model and those before it. Workers count into it while any
// thread reads it. An endpoint's count lasts as long as the names of its pool, its region and
// itself.
class AnswerCounts {
 public:
  AnswerCounts(std::shared_ptr<const model::Model> model, unsigned workers);

  // The same counters for another model, at a cost that goes with the difference.
  [[nodiscard]] std::shared_ptr<const AnswerCounts> under(
      std::shared_ptr<const model::Model> next) const;

  void count(unsigned worker, const query::SteeredChoice& choice) const noexcept {
    const Places& at = by_service_[choice.service];
    const size_t slot = slot_of(choice.endpoint);
    at.pool[worker * at.lines_per_worker + slot / kPerLine].counters[slot % kPerLine].add();
    if (at.own != nullptr) at.own[worker].counters[slot == 0 ? 0 : 1].add();
  }

  [[nodiscard]] const model::Model& model() const { return *model_; }
  // For all the services of the pool. `endpoint` may be SteeredAnswer::kFallback.
  [[nodiscard]] uint64_t of(const model::Pool& pool, model::EndpointId endpoint) const;
  // Those that named an endpoint, and those that did not.
  [[nodiscard]] uint64_t of(const model::Service& service) const;
  [[nodiscard]] uint64_t of_fallback(const model::Service& service) const;
  // By RegionId.
  [[nodiscard]] std::vector<uint64_t> by_region() const;

 private:
  static constexpr size_t kPerLine = kCacheLineSize / sizeof(Counter);

  // No two workers write to one.
  struct alignas(kCacheLineSize) Line {
    std::array<Counter, kPerLine> counters;
  };
  class Block;
  // Where a service's answers are counted.
  struct Places {
    Line* pool = nullptr;
    Line* own = nullptr;  // If the pool is shared.
    size_t lines_per_worker = 0;
  };

  static size_t slot_of(model::EndpointId endpoint) noexcept {
    return endpoint == steering::SteeredAnswer::kFallback ? 0 : endpoint + 1;
  }

  [[nodiscard]] uint64_t of_endpoints(const model::Pool& pool) const;
  void follow(std::shared_ptr<const model::Model> next);
  [[nodiscard]] std::shared_ptr<Block> block_for(const model::Pool& pool, const model::Pool* was,
                                                 const model::Model& before) const;

  std::shared_ptr<const model::Model> model_;
  unsigned workers_;
  ChunkedVector<Places> by_service_;
  ChunkedVector<std::shared_ptr<Block>> pool_blocks_;     // By PoolId.
  ChunkedVector<std::shared_ptr<Block>> service_blocks_;  // By ServiceId.
};

}  // namespace gslb::net
