#pragma once

// Whether a query is queued: the part that the socket filter and the XDP program have in common.
// The worker's Shedder says how much room each kind has. This only tells the kinds apart, and where
// it cannot be sure that a query is junk, it leaves that to the worker.

#include "server/net/bpf/cookie.h"
#include "server/net/bpf/message.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct GateState);
} gates SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct Facts);
} facts SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct NameTable);
} names SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct Message);
} scratch SEC(".maps");

enum { kOpcodeQuery = 0, kOpcodeNotify = 4, kOpcodeUpdate = 5, kTypeIxfr = 251, kTypeAxfr = 252 };

static __always_inline void* only_entry(void* map) {
  const __u32 first = 0;
  return bpf_map_lookup_elem(map, &first);
}

// While this is false, a query need not even be read. The lease is timed by our own clock, since
// that of a process in a time namespace differs.
static __always_inline bool is_short_of_room(struct GateState* gate) {
  if (!gate->is_shedding || gate->queued < gate->junk_limit) return false;
  const __u64 now = bpf_ktime_get_ns();
  const __u64 since = *(volatile __u64*)&gate->short_since;
  if (since != 0) return (__s64)(now - since) < kLeaseMilliseconds * 1000000LL;
  gate->short_since = now;
  return true;
}

static __always_inline bool has_key(const struct NameTable* table, __u64 key) {
  return (~table->words[word_of_key(key)] & bits_of_key(key)) == 0;
}

// For the name that was read.
static __always_inline bool may_exist(const struct Message* message) {
  const struct NameTable* const table = only_entry(&names);
  if (!table) return true;
  __u64 key = kRootKey;
#pragma nounroll
  for (__u64 depth = 1; depth <= kMaxLabels; ++depth) {
    __u64 label = message->label_count - depth;
    asm volatile("" : "+r"(label));
    if (label >= kMaxLabels) break;
    if (has_key(table, key_of_descendants(key))) return true;
    key = stir(key, message->label_hashes[label]);
  }
  return has_key(table, key);
}

// Neither a signature nor the right to send an errand can be checked here, so only a few are
// spared.
static __always_inline enum Verdict spare_or(struct GateState* gate, enum Verdict drop) {
  const __u32 spare = *(volatile __u32*)&gate->spare_errands;
  if (spare == 0) return drop;
  gate->spare_errands = spare - 1;
  return kQueue;
}

// For when there is no room for junk.
static __always_inline enum Verdict judge(struct GateState* gate, struct Message* message) {
  const struct Facts* const known = only_entry(&facts);
  if (!known) return kQueue;
  if (message->size < kHeaderSize || (message->bytes[2] & 0x80) != 0) return kDropMalformed;
  if (number_at(message, 4) != 1) return kDropJunk;
  const __u8 opcode = message->bytes[2] >> 3;
  if (opcode == kOpcodeNotify || opcode == kOpcodeUpdate) return spare_or(gate, kDropJunk);
  if (opcode != kOpcodeQuery) return kDropJunk;

  const enum NameReading name = read_name(message);
  if (name == kNameTooDeep) return gate->queued < gate->unproven_limit ? kQueue : kDropUnproven;
  const __u64 type = number_at(message, message->position);
  message->position += 4;
  if (name == kNameBroken || message->position > message->size) return kDropJunk;
  if (type == kTypeIxfr || type == kTypeAxfr) return spare_or(gate, kDropJunk);

  const bool is_real = !known->knows_names || may_exist(message);
  if (is_real && gate->queued < gate->unproven_limit) return kQueue;
  const bool has_opt = is_at_opt(message);
  if (is_real && has_opt && find_cookie(message) &&
      is_valid_cookie(message, known, gate->wall_seconds)) {
    return kQueue;
  }
  const enum Verdict drop = is_real ? kDropUnproven : kDropJunk;
  const bool may_be_signed = number_at(message, 10) > (has_opt ? 1 : 0);
  return may_be_signed ? spare_or(gate, drop) : drop;
}

// Counts the verdict, and says whether it is to queue the query.
static __always_inline bool carry_out(struct GateState* gate, enum Verdict verdict, __u64 cost) {
  __u64 index = verdict;
  asm volatile("" : "+r"(index));
  if (index < kQueue) {
    __sync_fetch_and_add(&gate->dropped[index], 1);
    return false;
  }
  __sync_fetch_and_add(&gate->queued, cost);
  return true;
}
