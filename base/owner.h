#pragma once

#include <memory>

namespace gslb {

template <auto Release>
struct ReleaseWith {
  template <typename Handle>
  void operator()(Handle* handle) const noexcept {
    Release(handle);
  }
};

// The one owner of a C handle, as in `Owner<CURL, curl_easy_cleanup>`.
template <typename Handle, auto Release>
using Owner = std::unique_ptr<Handle, ReleaseWith<Release>>;

}  // namespace gslb
