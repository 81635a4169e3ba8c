find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

# gslb_tests(NAME dependency...): one GoogleTest program from the folder's sources. Each test is
# labelled with the folder's name, for `ctest -L`.
function(gslb_tests name)
  gslb_folder_sources(sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  # Optimising GoogleTest's macros triples the build time and speeds up nothing under test.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME label)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${label} TIMEOUT 240)
endfunction()

gslb_subfolders()
