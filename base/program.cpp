#include "base/program.h"

#include <filesystem>

namespace gslb {

std::string_view version() { return GSLB_VERSION; }

std::string program_folder() {
  std::error_code without_proc;
  return std::filesystem::read_symlink("/proc/self/exe", without_proc).parent_path();
}

}  // namespace gslb
