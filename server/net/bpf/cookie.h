#pragma once

// query::check_cookie(), for a BPF program.

#include "server/net/bpf/message.h"

// RFC 9018 §4.3.
enum { kCookieLifetimeSeconds = 3600, kCookieClockSkewSeconds = 300 };

static __always_inline __u64 rotated(__u64 word, int bits) {
  return word << bits | word >> (64 - bits);
}

// Loops stay rolled: a socket's filter must fit in net.core.optmem_max, which may be 20 KB.
static __always_inline void sip_rounds(__u64 v[4], int count) {
#pragma nounroll
  for (int round = 0; round < count; ++round) {
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotated(v[1], 13) ^ v[0];
    v[3] = rotated(v[3], 16) ^ v[2];
    v[0] = rotated(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotated(v[1], 17) ^ v[2];
    v[3] = rotated(v[3], 21) ^ v[0];
    v[2] = rotated(v[2], 32);
  }
}

// SipHash-2-4, of input that has been padded and given its length.
static __always_inline __u64 sip_hash(const __u64 key[2], const __u64* words, __u64 count) {
  __u64 v[4] = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
                key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573};
#pragma nounroll
  for (__u64 i = 0; i < count; ++i) {
    v[3] ^= words[i];
    sip_rounds(v, 2);
    v[0] ^= words[i];
  }
  v[2] ^= 0xff;
  sip_rounds(v, 4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

// The first 16 bytes of the cookie, and then the source (RFC 9018 §4.4). Returns how many words.
static __always_inline __u64 lay_out_cookie_words(struct Message* message, const __u8* cookie) {
  __u64* const words = message->cookie_words;
  words[0] = little_endian_word(cookie);
  words[1] = little_endian_word(cookie + 8);
  words[2] = little_endian_word(message->source);
  if (message->source_size == 4) {
    words[2] = (words[2] & 0xffffffff) | 20ULL << 56;
    return 3;
  }
  words[3] = little_endian_word(message->source + 8);
  words[4] = 32ULL << 56;
  return 5;
}

// The position is at a cookie of 24 bytes.
static __always_inline bool is_valid_cookie(struct Message* message, const struct Facts* facts,
                                            __u32 wall_seconds) {
  const __u8* const cookie = bytes_at(message, message->position);
  const __s32 age = wall_seconds - bpf_ntohl(*(const __u32*)(cookie + 12));
  if (cookie[8] != 1 || age > kCookieLifetimeSeconds || age < -kCookieClockSkewSeconds) {
    return false;
  }
  const __u64 stated = little_endian_word(cookie + 16);
  const __u64 words = lay_out_cookie_words(message, cookie);
#pragma nounroll
  for (__u64 i = 0; i < kMaxSecrets; ++i) {
    if (i >= *(const volatile __u32*)&facts->secret_count) return false;
    if (sip_hash(facts->secrets[i], message->cookie_words, words) == stated) return true;
  }
  return false;
}
