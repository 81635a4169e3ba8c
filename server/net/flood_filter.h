#pragma once

#include <deque>
#include <memory>
#include <span>

#include "base/file.h"
#include "base/loop.h"
#include "base/result.h"
#include "server/net/gate.h"
#include "server/net/traffic.h"
#include "server/query/catalog.h"

namespace gslb::net {

// Those of bpf/shedding.h.
struct FloodMaps {
  FileDescriptor gates;
  FileDescriptor facts;
  FileDescriptor names;
};

// A BPF program that sheds queries before they are queued, as control sees it. It must outlive the
// workers that keep its gates.
class FloodFilter : Pinned, public std::enable_shared_from_this<FloodFilter> {
 public:
  // There is a gate for each of `sockets`. `program` is one that the gates are to attach to them.
  static Result<std::shared_ptr<FloodFilter>> open(Loop& control, FloodMaps maps,
                                                   std::span<const int> sockets,
                                                   FileDescriptor program = {});
  explicit FloodFilter(Loop& control) : control_(control), inbox_(control) {}

  // Call before any worker answers from `catalog`.
  void follow(const std::shared_ptr<const query::Catalog>& catalog);
  // It learns them only in a flood, on libuv's pool.
  [[nodiscard]] bool knows_names() const;

  // Null if the socket has none.
  Gate* gate_of(int socket);
  // Returns how many it added.
  uint64_t add_drops_to(TrafficCounts& counts) const;

 private:
  void learn_names();

  Loop& control_;
  Inbox inbox_;
  FileDescriptor program_;
  std::shared_ptr<bpf::GateState> states_;
  std::shared_ptr<bpf::Facts> facts_;
  std::shared_ptr<const FileDescriptor> names_;
  std::deque<Gate> gates_;
  std::shared_ptr<const query::Catalog> catalog_;
  uint64_t catalogs_followed_ = 0;
  Time may_learn_at_{};
};

// For UDP sockets. Fails without the privilege, and in a build without BPF.
Result<std::shared_ptr<FloodFilter>> load_socket_filter(Loop& control,
                                                        std::span<const int> sockets);

}  // namespace gslb::net
