#include "server/net/flood_filter.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>

namespace gslb::net {
namespace {

// Zones that keep changing in a flood then take at most a quarter of a core from it.
constexpr int kRestPerLearning = 3;

// Null if it fails.
template <typename Value>
std::shared_ptr<Value> map_array(const FileDescriptor& array, size_t count = 1) {
  const size_t size = count * sizeof(Value);
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, array.get(), 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<Value*>(start), [size](Value* mapped) { munmap(mapped, size); }};
}

uint64_t table_key_of(zones::NameView name) {
  if (name.is_root()) return bpf::kRootKey;
  const zones::Bytes label = name.wire().subspan(1, name.wire()[0]);
  std::array<uint8_t, zones::kMaxLabelSize> padded{};
  std::ranges::copy(label, padded.begin());
  return bpf::stir(table_key_of(name.parent()), bpf::label_hash(padded.data(), label.size()));
}

// Every name that Zone::match() does not find absent. The table is mapped only meanwhile, so that
// it adds nothing to our resident memory.
bool write_name_table(const FileDescriptor& array, const zones::ZoneSet& served) {
  const auto table = map_array<bpf::NameTable>(array);
  if (!table) return false;
  std::ranges::fill(table->words, 0);
  const auto add = [&table](uint64_t key) {
    table->words[bpf::word_of_key(key)] |= bpf::bits_of_key(key);
  };
  for (const auto& zone : served.all()) {
    zone->for_each_node([&add](zones::NameView name, zones::Node node) {
      const uint64_t key = table_key_of(name);
      add(key);
      if (node.is_cut() || node.has_dname()) add(bpf::key_of_descendants(key));
      if (name.is_wildcard()) add(bpf::key_of_descendants(table_key_of(name.parent())));
    });
  }
  return true;
}

}  // namespace

Result<std::shared_ptr<FloodFilter>> FloodFilter::open(Loop& control, FloodMaps maps,
                                                       std::span<const int> sockets,
                                                       FileDescriptor program) {
  const auto filter = std::make_shared<FloodFilter>(control);
  filter->program_ = std::move(program);
  filter->states_ = map_array<bpf::GateState>(maps.gates, sockets.size());
  filter->facts_ = map_array<bpf::Facts>(maps.facts);
  if (!filter->states_ || !filter->facts_) return system_failure("cannot map a BPF array");
  filter->names_ = std::make_shared<FileDescriptor>(std::move(maps.names));

  const Task ask_for_names = [self = filter.get()] {
    if (!self->knows_names()) self->inbox_.post([self] { self->learn_names(); });
  };
  for (bpf::GateState* state = filter->states_.get(); const int socket : sockets) {
    filter->gates_.emplace_back(*state++, socket, filter->program_.get(), ask_for_names);
  }
  return filter;
}

void FloodFilter::follow(const std::shared_ptr<const query::Catalog>& catalog) {
  if (catalog == catalog_) return;
  catalog_ = catalog;
  ++catalogs_followed_;
  std::atomic_ref(facts_->knows_names) = 0;

  const size_t count = std::min<size_t>(catalog->cookie_secrets.size(), bpf::kMaxSecrets);
  for (size_t i = 0; i < count; ++i) {
    const query::CookieSecret& secret = catalog->cookie_secrets[i];
    facts_->secrets[i][0] = bpf::little_endian_word(secret.data());
    facts_->secrets[i][1] = bpf::little_endian_word(secret.data() + 8);
  }
  std::atomic_ref(facts_->secret_count) = count;
}

bool FloodFilter::knows_names() const { return std::atomic_ref(facts_->knows_names) != 0; }

void FloodFilter::learn_names() {
  const Time began = steady_now();
  if (knows_names() || began < may_learn_at_) return;
  may_learn_at_ = kNever;
  const auto written = std::make_shared<bool>();
  control_.run_in_pool(
      [written, names = names_, catalog = catalog_]() mutable {
        // Ours may be the last hold on the catalog, which is not for control to free.
        *written = write_name_table(*names, std::exchange(catalog, {})->zones);
      },
      [written, began, followed = catalogs_followed_, weak = weak_from_this()] {
        const std::shared_ptr<FloodFilter> self = weak.lock();
        if (!self) return;
        const Time now = steady_now();
        self->may_learn_at_ = now + kRestPerLearning * (now - began);
        const bool is_current = *written && followed == self->catalogs_followed_;
        std::atomic_ref(self->facts_->knows_names) = is_current ? 1 : 0;
      });
}

Gate* FloodFilter::gate_of(int socket) {
  const auto found = std::ranges::find(gates_, socket, &Gate::socket);
  return found == gates_.end() ? nullptr : &*found;
}

uint64_t FloodFilter::add_drops_to(TrafficCounts& counts) const {
  uint64_t total = 0;
  for (const auto& [verdict, reason] : {std::pair{bpf::kDropMalformed, Drop::kMalformed},
                                        {bpf::kDropJunk, Drop::kShedJunk},
                                        {bpf::kDropUnproven, Drop::kShedUnproven}}) {
    for (const Gate& gate : gates_) {
      const uint64_t dropped = gate.dropped(verdict);
      counts.dropped[static_cast<size_t>(reason)] += dropped;
      total += dropped;
    }
  }
  return total;
}

}  // namespace gslb::net
