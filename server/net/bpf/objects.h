#pragma once

#include <string_view>

// The ELF files that the build makes of the C files in this folder.
namespace gslb::net::bpf {

std::string_view socket_filter_object();
std::string_view xdp_filter_object();

}  // namespace gslb::net::bpf
