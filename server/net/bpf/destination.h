#pragma once

#include <linux/types.h>

#ifdef __cplusplus
namespace gslb::net::bpf {
#endif

// An address and port whose UDP the XDP program takes, in network byte order. This is C and C++.
struct Destination {
  __u8 address[16];  // Zeros follow one of IPv4.
  __u16 port;
  __u16 ether_type;
};

#ifdef __cplusplus
}  // namespace gslb::net::bpf
#endif
