#include "base/result.h"

#include <cerrno>
#include <system_error>

namespace gslb {

Error system_failure(std::string_view doing) {
  const std::error_code cause(errno, std::generic_category());
  return failure("{}: {}", doing, cause.message());
}

}  // namespace gslb
