gslb_library(gslb_base
  PUBLIC fmt::fmt PkgConfig::uv Threads::Threads
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::sodium spdlog::spdlog)
set_source_files_properties(program.cpp PROPERTIES
  COMPILE_DEFINITIONS GSLB_VERSION="${PROJECT_VERSION}")
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS "${GSLB_NOT_HOT}")
