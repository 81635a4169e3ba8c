#pragma once

#include <functional>

#include "base/file.h"

namespace gslb::test {

// A second private network, joined to the current one by a veth pair. This end is `near`, with
// 198.51.100.1 and 2001:db8::1; the other is `far`, with 198.51.100.2 and 2001:db8::2.
class VethLink {
 public:
  explicit VethLink(int queues = 1);

  // Sockets that `work` opens, and children that it starts, stay in the far network.
  void on_far_side(const std::function<void()>& work) const;

 private:
  FileDescriptor near_;
  FileDescriptor far_;
};

}  // namespace gslb::test
