#pragma once

#include <string>
#include <string_view>

namespace gslb {

// Exit statuses, the same in every program.
inline constexpr int kExitOk = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;

std::string_view version();

// The folder that holds the running executable.
std::string program_folder();

}  // namespace gslb
