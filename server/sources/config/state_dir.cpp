#include "server/sources/config/state_dir.h"

#include <cstdlib>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace gslb::config {
namespace {

std::string folder_beside(const std::string& config_path) {
  return path_beside(config_path, "state");
}

bool may_exist(const std::string& path) {
  std::error_code unknown;
  return std::filesystem::exists(path, unknown) || unknown;
}

}  // namespace

std::string default_state_dir(const std::string& config_path) {
  std::string beside = folder_beside(config_path);
  const char* const given = std::getenv("STATE_DIRECTORY");
  if (given == nullptr || *given == '\0' || may_exist(beside + "/state.db")) return beside;
  // A unit may name several.
  return std::string(split(given, ':').front());
}

std::string token_folder(const std::string& config_path, const std::string& state_dir,
                         const std::string& packaged) {
  const bool unused =
      state_dir == folder_beside(config_path) && !may_exist(state_dir + "/state.db");
  return unused && may_exist(packaged) ? packaged : state_dir;
}

}  // namespace gslb::config
