#pragma once

#include <string>
#include <vector>

#include "server/sources/config/yaml_reader.h"

namespace gslb::config {

// The files that the patterns of `include` name: each once, in the order of the patterns and then
// of their names, and never `main_file` itself.
std::vector<std::string> list_included_files(const YamlValue& include,
                                             const std::string& main_file);

}  // namespace gslb::config
