#pragma once

// What gslbd and its BPF programs must agree on. This is both C and C++.

#include <asm/byteorder.h>
#include <linux/types.h>

#ifdef __cplusplus
namespace gslb::net::bpf {
#endif

enum {
  kMaxSecrets = 4,
  kNameTableWords = 1 << 16,
  // A gate whose worker has been silent for this long drops nothing.
  kLeaseMilliseconds = 500,
  // What a datagram is taken to cost its socket, beyond its length. It depends on the driver.
  kDatagramOverhead = 2048,
};

enum Verdict { kDropMalformed, kDropJunk, kDropUnproven, kQueue };

// The way into one receive queue. Amounts are bytes for a socket, and frames for XDP.
struct GateState {
  // The worker sets these afresh with each batch.
  __u64 junk_limit;      // Junk is queued while `queued` is below this.
  __u64 unproven_limit;  // And so are real names without a valid cookie, below this.
  __u64 short_since;     // Zero, until the program notes by its own clock that room has run out.
  __u32 is_shedding;
  __u32 wall_seconds;
  __u32 spare_errands;

  // These only grow.
  __u64 queued __attribute__((aligned(64)));
  __u64 dropped[kQueue];  // By Verdict.
};

struct Facts {
  __u64 secrets[kMaxSecrets][2];  // Those of cookies, as SipHash reads its key.
  __u32 secret_count;
  __u32 knows_names;  // Until then any name may be real.
};

// A Bloom filter of the names that exist, and of those below which any name may.
struct NameTable {
  __u64 words[kNameTableWords];
};

// A BPF program would otherwise read these a byte at a time.
static inline __u64 little_endian_word(const __u8* at) {
#ifdef __bpf__
  return __le64_to_cpu(*(const __u64*)at);
#else
  __u64 word = 0;
  __builtin_memcpy(&word, at, sizeof word);
  return __le64_to_cpu(word);
#endif
}

static inline __u64 stir(__u64 hash, __u64 word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

// Of a label's size and its first and last eight bytes, which takes no loop. It ignores letter
// case. There must be eight bytes to read, however short the label is.
static inline __u64 label_hash(const __u8* label, __u64 size) {
  const __u64 lower_case = 0x2020202020202020;
  const __u64 head = little_endian_word(label) | lower_case;
  if (size < 8) return stir(size, head << (64 - 8 * size));
  return stir(stir(size << 56, head), little_endian_word(label + size - 8) | lower_case);
}

// A name's key is its parent's, stirred with the hash of its first label. The root's is this.
static const __u64 kRootKey = 1;

static inline __u64 key_of_descendants(__u64 key) { return stir(key, '*'); }
static inline __u64 word_of_key(__u64 key) { return key >> 32 & (kNameTableWords - 1); }
static inline __u64 bits_of_key(__u64 key) {
  return 1ULL << (key & 63) | 1ULL << (key >> 6 & 63) | 1ULL << (key >> 12 & 63);
}

#ifdef __cplusplus
}  // namespace gslb::net::bpf
#endif
