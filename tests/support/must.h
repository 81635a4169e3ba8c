#pragma once

#include <stdexcept>
#include <string_view>
#include <utility>

#include "base/result.h"

// For set-up steps, after whose failure nothing can go on. GoogleTest reports the exception's
// message as the test's failure.
namespace gslb::test {

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

inline void must(const Status& status) {
  if (!status) throw std::runtime_error(status.error().message);
}

// For a system call: must(listen(fd, 1) == 0, "cannot listen").
inline void must(bool succeeded, std::string_view doing) {
  if (!succeeded) must(Status(system_failure(doing)));
}

}  // namespace gslb::test
