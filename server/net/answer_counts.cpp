#include "server/net/answer_counts.h"

#include <map>
#include <optional>
#include <string_view>

namespace gslb::net {
namespace {

// By slot: the slot of an earlier block that it continues.
using Origins = std::vector<std::optional<size_t>>;

}  // namespace

// A row of counters for each worker.
class AnswerCounts::Block {
 public:
  Block(size_t slots, unsigned workers) : rows_(std::make_shared<Rows>(slots, workers)) {}

  // Workers may count in `earlier` for a moment yet, so its rows are kept until the next change.
  Block(const Block& earlier, const Origins& origins, unsigned workers)
      : rows_(std::make_shared<Rows>(origins.size(), workers)), settled_(origins.size()) {
    inherited_.push_back({earlier.rows_, origins});
    for (size_t slot = 0; slot < origins.size(); ++slot) {
      if (origins[slot] && !earlier.settled_.empty()) {
        settled_[slot] = earlier.settled_[*origins[slot]];
      }
    }
    for (const Inherited& older : earlier.inherited_) inherit(older, origins);
  }

  [[nodiscard]] Line* lines() const { return rows_->lines.data(); }
  [[nodiscard]] size_t lines_per_worker() const { return rows_->lines_per_worker; }

  [[nodiscard]] uint64_t sum(size_t slot) const {
    uint64_t total = rows_->sum(slot) + (settled_.empty() ? 0 : settled_[slot]);
    for (const auto& [rows, origins] : inherited_) {
      if (origins[slot]) total += rows->sum(*origins[slot]);
    }
    return total;
  }

 private:
  struct Rows {
    Rows(size_t slots, unsigned workers)
        : lines_per_worker((slots + kPerLine - 1) / kPerLine), lines(lines_per_worker * workers) {}

    [[nodiscard]] uint64_t sum(size_t slot) const {
      uint64_t total = 0;
      for (size_t line = slot / kPerLine; line < lines.size(); line += lines_per_worker) {
        total += lines[line].counters[slot % kPerLine].value();
      }
      return total;
    }

    size_t lines_per_worker;
    std::vector<Line> lines;
  };
  struct Inherited {
    std::shared_ptr<Rows> rows;
    Origins origins;
  };

  // Rows that only their successor holds have no writer left, and their sums will do.
  void inherit(const Inherited& older, const Origins& origins) {
    Origins through(origins.size());
    for (size_t slot = 0; slot < origins.size(); ++slot) {
      if (origins[slot]) through[slot] = older.origins[*origins[slot]];
    }
    if (older.rows.use_count() > 1) return inherited_.push_back({older.rows, std::move(through)});
    for (size_t slot = 0; slot < through.size(); ++slot) {
      if (through[slot]) settled_[slot] += older.rows->sum(*through[slot]);
    }
  }

  std::shared_ptr<Rows> rows_;
  std::vector<uint64_t> settled_;
  std::vector<Inherited> inherited_;
};

AnswerCounts::AnswerCounts(std::shared_ptr<const model::Model> model, unsigned workers)
    : model_(model::Model::empty()), workers_(workers) {
  follow(std::move(model));
}

std::shared_ptr<const AnswerCounts> AnswerCounts::under(
    std::shared_ptr<const model::Model> next) const {
  auto counts = std::make_shared<AnswerCounts>(*this);
  counts->follow(std::move(next));
  return counts;
}

void AnswerCounts::follow(std::shared_ptr<const model::Model> next) {
  const std::shared_ptr<const model::Model> before = std::exchange(model_, std::move(next));
  model_->pools.for_each_change(before->pools, [&](const model::Pool* was, const model::Pool* is) {
    auto block = is != nullptr ? block_for(*is, was, *before) : nullptr;
    pool_blocks_.edit((is != nullptr ? is : was)->id) = std::move(block);
  });
  model_->services.for_each_change(
      before->services, [&](const model::Service* was, const model::Service* is) {
        std::shared_ptr<Block>& own = service_blocks_.edit((is != nullptr ? is : was)->id);
        if (is == nullptr || was == nullptr || was->name != is->name || !is->pool->is_shared) {
          own = nullptr;
        }
        if (is == nullptr) return;
        if (is->pool->is_shared && !own) own = std::make_shared<Block>(2, workers_);
        const Block& pool = *pool_blocks_[is->pool->id];
        by_service_.edit(is->id) = {pool.lines(), own ? own->lines() : nullptr,
                                    pool.lines_per_worker()};
      });
}

std::shared_ptr<AnswerCounts::Block> AnswerCounts::block_for(const model::Pool& pool,
                                                             const model::Pool* was,
                                                             const model::Model& before) const {
  if (was == nullptr || was->label() != pool.label()) {
    return std::make_shared<Block>(1 + pool.endpoints.size(), workers_);
  }
  std::map<std::pair<std::string_view, std::string_view>, size_t> slots;
  for (const model::Endpoint& old : was->endpoints) {
    slots.emplace(
        std::pair<std::string_view, std::string_view>(before.regions[old.region].name, old.name),
        slots.size() + 1);
  }
  Origins origins{0};
  bool same_slots = pool.endpoints.size() == was->endpoints.size();
  for (const model::Endpoint& endpoint : pool.endpoints) {
    const auto found = slots.find({model_->regions[endpoint.region].name, endpoint.name});
    same_slots = same_slots && found != slots.end() && found->second == origins.size();
    origins.push_back(found != slots.end() ? std::optional(found->second) : std::nullopt);
  }
  const std::shared_ptr<Block>& earlier = pool_blocks_[pool.id];
  return same_slots ? earlier : std::make_shared<Block>(*earlier, origins, workers_);
}

uint64_t AnswerCounts::of(const model::Pool& pool, model::EndpointId endpoint) const {
  return pool_blocks_[pool.id]->sum(slot_of(endpoint));
}

uint64_t AnswerCounts::of(const model::Service& service) const {
  return service.pool->is_shared ? service_blocks_[service.id]->sum(1)
                                 : of_endpoints(*service.pool);
}

uint64_t AnswerCounts::of_endpoints(const model::Pool& pool) const {
  const Block& block = *pool_blocks_[pool.id];
  uint64_t total = 0;
  for (size_t slot = pool.endpoints.size(); slot > 0; --slot) total += block.sum(slot);
  return total;
}

uint64_t AnswerCounts::of_fallback(const model::Service& service) const {
  return (service.pool->is_shared ? service_blocks_[service.id] : pool_blocks_[service.pool->id])
      ->sum(0);
}

std::vector<uint64_t> AnswerCounts::by_region() const {
  std::vector<uint64_t> totals(model_->regions.size());
  for (const model::Pool& pool : model_->pools) {
    const Block& block = *pool_blocks_[pool.id];
    for (size_t id = 0; id < pool.endpoints.size(); ++id) {
      // Most counts are zero in a large model, and the endpoint is a cache miss.
      if (const uint64_t count = block.sum(id + 1)) totals[pool.endpoints[id].region] += count;
    }
  }
  return totals;
}

}  // namespace gslb::net
