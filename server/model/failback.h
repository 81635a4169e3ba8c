#pragma once

#include "server/model/service.h"

namespace gslb::model {

// Whether the `failback` of the failover around this nested pool holds its endpoints one by one.
// If not, it is lost and held as a whole.
inline bool failback_reaches_into(const Pool& pool) {
  const bool is_in_order = pool.policy == Policy::kFailover || pool.as_declared().size() == 1;
  return is_in_order && pool.min_healthy == Quorum() && pool.endpoints.size() > 1;
}

}  // namespace gslb::model
