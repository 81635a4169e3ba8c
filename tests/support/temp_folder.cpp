#include "tests/support/temp_folder.h"

#include <fcntl.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "base/file.h"
#include "tests/support/must.h"

namespace gslb::test {

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "gslb-XXXXXX") {
  must(mkdtemp(path_.data()) != nullptr, "cannot make " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::path(std::string_view name) const {
  return std::filesystem::path(path_) / name;
}

std::string TempFolder::write(std::string_view name, std::string_view text) const {
  const std::filesystem::path target = path(name);
  std::filesystem::create_directories(target.parent_path());
  const FileDescriptor file(open(target.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  must(static_cast<bool>(file), "cannot write " + target.string());
  must(write_all(file, text));
  return target;
}

std::string TempFolder::read(std::string_view name) const {
  return must(read_file(path(name), SIZE_MAX));
}

}  // namespace gslb::test
