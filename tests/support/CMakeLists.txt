# All but the daemon's launcher does without GoogleTest, so that the benchmark can use it too.
gslb_folder_sources(sources)
list(FILTER sources EXCLUDE REGEX "/gslbd\\.cpp$")
add_library(gslb_rig STATIC ${sources})
target_link_libraries(gslb_rig PUBLIC gslb_base PRIVATE PkgConfig::ldns)
target_compile_options(gslb_rig PRIVATE -O0)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "GSLB_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";GSLB_BIN_DIR=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\"")

if(GSLB_TESTS)
  add_library(gslb_test_support STATIC gslbd.cpp)
  target_link_libraries(gslb_test_support PUBLIC gslb_rig GTest::gtest)
  target_compile_options(gslb_test_support PRIVATE -O0)
  add_subdirectory(shifted_clock)
endif()
