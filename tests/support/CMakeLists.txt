gslb_library(gslb_test_support
  PUBLIC gslb_base GTest::gtest
  PRIVATE PkgConfig::ldns)
target_compile_options(gslb_test_support PRIVATE -O0)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "GSLB_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";GSLB_BIN_DIR=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\"")
