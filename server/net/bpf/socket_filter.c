// Sheds queries on their way into a UDP socket. The packet begins at its UDP header.

#include "server/net/bpf/shedding.h"

// From the kernel's number for a socket.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, __u64);
  __type(value, __u32);
} gate_numbers SEC(".maps");

static __always_inline bool copy_source(struct __sk_buff* packet, struct Message* message) {
  // An IPv6 socket may be given IPv4 too, so it is the packet that says.
  if (packet->protocol == bpf_htons(0x0800)) {
    message->source_size = 4;
    return bpf_skb_load_bytes_relative(packet, 12, message->source, 4, BPF_HDR_START_NET) == 0;
  }
  message->source_size = 16;
  return bpf_skb_load_bytes_relative(packet, 8, message->source, 16, BPF_HDR_START_NET) == 0;
}

static __always_inline enum Verdict judge_packet(struct GateState* gate, struct __sk_buff* packet) {
  struct Message* const message = only_entry(&scratch);
  if (!message || !copy_source(packet, message)) return kQueue;
  __u64 size = packet->len - kUdpHeaderSize;
  if (size > kMessageRoom) size = kMessageRoom;
  asm volatile("" : "+r"(size));
  if (size < kHeaderSize) return kDropMalformed;
  if (bpf_skb_load_bytes(packet, kUdpHeaderSize, message->bytes, size) != 0) return kQueue;
  message->size = size;
  return judge(gate, message);
}

// Returns how many bytes to keep.
SEC("socket")
int gslbd_shed(struct __sk_buff* packet) {
  const __u64 socket = bpf_get_socket_cookie(packet);
  const __u32* const number = bpf_map_lookup_elem(&gate_numbers, &socket);
  struct GateState* const gate = number ? bpf_map_lookup_elem(&gates, number) : 0;
  if (!gate) return packet->len;
  const enum Verdict verdict = is_short_of_room(gate) ? judge_packet(gate, packet) : kQueue;
  return carry_out(gate, verdict, packet->len + kDatagramOverhead) ? packet->len : 0;
}
