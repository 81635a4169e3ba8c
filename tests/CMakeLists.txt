find_package(GTest 1.12 REQUIRED)
find_package(benchmark 1.7 REQUIRED)
include(GoogleTest)

function(gslb_discover_tests program label)
  # Optimising GoogleTest's macros triples the build time and speeds up nothing under test.
  target_compile_options(${program} PRIVATE -O0)
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${label} TIMEOUT 400)
endfunction()

# gslb_tests(NAME dependency...): one GoogleTest program from the folder's sources. Each test is
# labelled, for `ctest -L`, with the name of its folder, or of its group when units are merged.
function(gslb_tests name)
  gslb_folder_sources(sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  if(NOT GSLB_MERGED_UNITS OR folder STREQUAL "closed_loop")
    gslb_discover_tests(${name} ${folder})
  elseif(folder MATCHES "end_to_end|aliases|kubernetes|secondary")
    gslb_join(end_to_end ${name})
  elseif(folder MATCHES "admin|ctl|import|net|probes|released|store|ttl")
    gslb_join(edge ${name})
  else()
    gslb_join(core ${name})
  endif()
endfunction()

gslb_subfolders()

if(GSLB_MERGED_UNITS)
  foreach(group core edge end_to_end)
    add_executable(all_${group}_tests)
    gslb_take_over(all_${group}_tests ${group})
    gslb_discover_tests(all_${group}_tests ${group})
  endforeach()
endif()
