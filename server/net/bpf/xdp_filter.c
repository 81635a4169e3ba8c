// Sends UDP for our addresses to the AF_XDP socket of the queue it came in on, and all else to the
// kernel.

#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>

#include "server/net/bpf/destination.h"
#include "server/net/bpf/shedding.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, struct Destination);
  __type(value, __u32);
} destinations SEC(".maps");

// By queue, as the gates are.
struct {
  __uint(type, BPF_MAP_TYPE_XSKMAP);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} sockets SEC(".maps");

struct Datagram {
  const struct udphdr* header;
  const void* source;
  __u64 source_size;
  const __u8* frame_end;
};

// False unless the frame is plain UDP for one of the destinations.
static __always_inline bool find_datagram(const struct xdp_md* frame, struct Datagram* datagram) {
  const struct ethhdr* const ethernet = (void*)(long)frame->data;
  const void* const end = (void*)(long)frame->data_end;
  // A jumbo frame would not fit our buffers.
  if ((void*)(ethernet + 1) > end || (void*)ethernet + ETH_FRAME_LEN < end) return false;

  struct Destination destination = {.ether_type = ethernet->h_proto};
  if (ethernet->h_proto == bpf_htons(ETH_P_IP)) {
    const struct iphdr* const ip = (void*)(ethernet + 1);
    *datagram = (struct Datagram){(void*)(ip + 1), &ip->saddr, sizeof ip->saddr, end};
    if ((void*)(datagram->header + 1) > end || ip->protocol != IPPROTO_UDP) return false;
    const bool is_fragment = (ip->frag_off & bpf_htons(0x3fff)) != 0;
    if (ip->version != 4 || ip->ihl != sizeof *ip / 4 || is_fragment) return false;
    __builtin_memcpy(destination.address, &ip->daddr, sizeof ip->daddr);
    destination.port = datagram->header->dest;
  } else if (ethernet->h_proto == bpf_htons(ETH_P_IPV6)) {
    const struct ipv6hdr* const ip = (void*)(ethernet + 1);
    *datagram = (struct Datagram){(void*)(ip + 1), &ip->saddr, sizeof ip->saddr, end};
    if ((void*)(datagram->header + 1) > end || ip->nexthdr != IPPROTO_UDP) return false;
    __builtin_memcpy(destination.address, &ip->daddr, sizeof ip->daddr);
    destination.port = datagram->header->dest;
  } else {
    return false;
  }
  return bpf_map_lookup_elem(&destinations, &destination) != 0;
}

// By hand, since bpf_xdp_load_bytes() takes Linux 5.18. Returns how much the frame had.
static __always_inline __u64 copy_payload(const struct Datagram* datagram, __u8* to) {
  const __u8* const from = (const __u8*)(datagram->header + 1);
  __u64 size = 0;
#pragma nounroll
  for (; size < kMessageRoom; size += 8) {
    const __u8* next = from + size;
    asm volatile("" : "+r"(next));
    if (next + 8 > datagram->frame_end) break;
    *(__u64*)(to + size) = *(const __u64*)next;
  }
#pragma nounroll
  for (; size < kMessageRoom; ++size) {
    const __u8* next = from + size;
    asm volatile("" : "+r"(next));
    if (next + 1 > datagram->frame_end) break;
    to[size] = *next;
    if (size % 8 == 7) break;
  }
  return size;
}

static __always_inline enum Verdict judge_datagram(struct GateState* gate,
                                                   const struct Datagram* datagram) {
  struct Message* const message = only_entry(&scratch);
  if (!message) return kQueue;
  message->source_size = datagram->source_size;
  __builtin_memcpy(message->source, datagram->source, 4);
  if (datagram->source_size == 16) __builtin_memcpy(message->source, datagram->source, 16);
  // The frame may be padded.
  const __u64 stated_size = (__u64)bpf_ntohs(datagram->header->len) - kUdpHeaderSize;
  message->size = copy_payload(datagram, message->bytes);
  if (stated_size < message->size) message->size = stated_size;
  return judge(gate, message);
}

// A queue that has no socket leaves the frame to the kernel.
static __always_inline int hand_to_socket(const struct xdp_md* frame) {
  return bpf_redirect_map(&sockets, frame->rx_queue_index, XDP_PASS);
}

SEC("xdp")
int gslbd_take(struct xdp_md* frame) {
  struct Datagram datagram;
  return find_datagram(frame, &datagram) ? hand_to_socket(frame) : XDP_PASS;
}

SEC("xdp")
int gslbd_shed(struct xdp_md* frame) {
  struct Datagram datagram;
  if (!find_datagram(frame, &datagram)) return XDP_PASS;
  const __u32 queue = frame->rx_queue_index;
  struct GateState* const gate = bpf_map_lookup_elem(&gates, &queue);
  if (gate && gate->is_shedding) {
    const enum Verdict verdict = is_short_of_room(gate) ? judge_datagram(gate, &datagram) : kQueue;
    if (!carry_out(gate, verdict, 1)) return XDP_DROP;
  }
  return hand_to_socket(frame);
}
