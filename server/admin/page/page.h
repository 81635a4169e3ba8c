#pragma once

#include <optional>
#include <string_view>

// The status page's files. They hold no data: the page gets that from the API.
namespace gslb::admin {

// The Content-Security-Policy. Users' text could run nothing, even if it became markup.
inline constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct PageAsset {
  const char* content_type;
  std::string_view body;
};

// For "/", and for each file that the page loads.
std::optional<PageAsset> find_page_asset(std::string_view path);

}  // namespace gslb::admin
