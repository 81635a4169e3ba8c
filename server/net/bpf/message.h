#pragma once

// Reading a query in a BPF program: as much of query::Query as it takes to rank one.

#include <linux/bpf.h>
#include <stdbool.h>

// These need the types above.
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "server/net/bpf/shared.h"

enum {
  kMessageRoom = 512,  // What lies beyond is not read.
  kMaxLabelSize = 63,
  kMaxLabels = 40,  // A name under ip6.arpa has 34.
  kMaxOptions = 8,
  kHeaderSize = 12,
  kUdpHeaderSize = 8,
};

// The verifier does not follow values through a map. Keeping positions here lets the paths through
// a loop meet again, where they would otherwise multiply past its limit.
struct Message {
  __u8 bytes[kMessageRoom + 2 * (kMaxLabelSize + 1)];  // Then room for any read that starts within.
  __u8 source[16];
  volatile __u64 source_size;
  volatile __u64 size;
  volatile __u64 position;
  volatile __u64 label_count;
  __u64 label_hashes[kMaxLabels];
  __u64 cookie_words[5];
};

// A position beyond the message gives leftovers of another, so check it against the size too.
static __always_inline const __u8* bytes_at(const struct Message* message, __u64 position) {
  // Or else the compiler drops a mask that it knows to be needless, and the verifier does not.
  asm volatile("" : "+r"(position));
  return &message->bytes[position & (kMessageRoom - 1)];
}

static __always_inline __u64 number_at(const struct Message* message, __u64 position) {
  return bpf_ntohs(*(const __u16*)bytes_at(message, position));
}

enum NameReading { kNameRead, kNameBroken, kNameTooDeep };

// Hashes the labels of the question's name, and leaves the position after it.
static __always_inline enum NameReading read_name(struct Message* message) {
  message->position = kHeaderSize;
#pragma nounroll
  for (__u64 count = 0; count < kMaxLabels; ++count) {
    const __u8* const label = bytes_at(message, message->position);
    const __u64 size = label[0];
    message->position += 1 + size;
    message->label_count = count;
    if (size > kMaxLabelSize || message->position > message->size) return kNameBroken;
    if (size == 0) return kNameRead;
    message->label_hashes[count] = label_hash(label + 1, size & kMaxLabelSize);
  }
  return kNameTooDeep;
}

// RFC 6891 §6.1.2. The position is at a record.
static __always_inline bool is_at_opt(const struct Message* message) {
  return message->position + 11 <= message->size && *bytes_at(message, message->position) == 0 &&
         number_at(message, message->position + 1) == 41;
}

// Moves from an OPT record to the value of its cookie, if that is of the size that we give out.
static __always_inline bool find_cookie(struct Message* message) {
  message->position += 11;
#pragma nounroll
  for (int option = 0; option < kMaxOptions; ++option) {
    const __u64 code = number_at(message, message->position);
    const __u64 size = number_at(message, message->position + 2);
    message->position += 4;
    if (message->position + size > message->size) return false;
    if (code == 10) return size == 24;
    message->position += size;
  }
  return false;
}
