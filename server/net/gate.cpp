#include "server/net/gate.h"

#include <sys/socket.h>

#include <atomic>

#include "server/net/sockets.h"

namespace gslb::net {
namespace {

// No batch comes to say that a flood has ended.
constexpr Duration kGateReviewPeriod = 50ms;

template <typename Field>
Field read_shared(Field& field) {
  return std::atomic_ref(field).load(std::memory_order_relaxed);
}

template <typename Field>
void write_shared(Field& field, std::type_identity_t<Field> value) {
  std::atomic_ref(field).store(value, std::memory_order_release);
}

}  // namespace

Gate::Gate(bpf::GateState& state, int socket, int program, Task on_flood)
    : state_(state), socket_(socket), program_(program), on_flood_(std::move(on_flood)) {}

void Gate::engage() {
  const std::lock_guard lock(mutex_);
  if (engagements_++ > 0) return;
  write_shared(state_.is_shedding, 1);
  attach();
  on_flood_();
}

void Gate::disengage() {
  const std::lock_guard lock(mutex_);
  if (--engagements_ > 0) return;
  write_shared(state_.is_shedding, 0);
  if (program_ >= 0) remove_socket_filter(socket_);
}

void Gate::allow(uint64_t junk, uint64_t unproven, Time wall_time) noexcept {
  const uint64_t queued = read_shared(state_.queued);
  write_shared(state_.unproven_limit, queued + unproven);
  write_shared(state_.junk_limit, queued + junk);
  write_shared(state_.spare_errands, Shedder::kSpareErrands);
  write_shared(state_.wall_seconds, wall_time.time_since_epoch() / 1s);
  write_shared(state_.short_since, 0);
}

// In a replacement two processes hold the socket, and the other may have taken our program off.
void Gate::maintain() {
  const std::lock_guard lock(mutex_);
  const uint64_t activity = read_shared(state_.queued) + dropped();
  if (std::exchange(last_activity_, activity) == activity) attach();
  on_flood_();
}

uint64_t Gate::dropped(bpf::Verdict verdict) const { return read_shared(state_.dropped[verdict]); }

uint64_t Gate::dropped() const {
  return dropped(bpf::kDropMalformed) + dropped(bpf::kDropJunk) + dropped(bpf::kDropUnproven);
}

// If this fails, the worker sheds alone until maintain() tries again.
void Gate::attach() const {
  if (program_ >= 0) set_socket_option(socket_, SOL_SOCKET, SO_ATTACH_BPF, program_);
}

Gatekeeper::Gatekeeper(Loop& loop, Gate& gate, Shedder& shedder, Answerer& answerer,
                       uint64_t capacity, std::function<double()> fill)
    : gate_(gate),
      shedder_(shedder),
      answerer_(answerer),
      capacity_(static_cast<double>(capacity)),
      fill_(std::move(fill)),
      timer_(loop, [this] { review(); }) {
  shedder_.rely_on_gate();
}

Gatekeeper::~Gatekeeper() {
  if (engaged_) gate_.disengage();
}

void Gatekeeper::adjust() {
  const bool sheds = shedder_.overloaded() && answerer_.sheds_load();
  if (sheds) {
    const Room room = shedder_.room();
    gate_.allow(static_cast<uint64_t>(room.junk * capacity_),
                static_cast<uint64_t>(room.unproven * capacity_), wall_now());
  }
  if (std::exchange(engaged_, sheds) == sheds) return;
  if (sheds) {
    gate_.engage();
    timer_.repeat(kGateReviewPeriod);
  } else {
    gate_.disengage();
    timer_.stop();
  }
}

void Gatekeeper::review() {
  answerer_.begin_batch();
  shedder_.observe({.fill = fill_()}, answerer_.now());
  const uint64_t drops = gate_.dropped();
  shedder_.observe_gate(std::exchange(drops_seen_, drops) != drops);
  adjust();
  if (engaged_) gate_.maintain();
}

void remove_socket_filter(int socket) { set_socket_option(socket, SOL_SOCKET, SO_DETACH_BPF, 0); }

}  // namespace gslb::net
