cmake_minimum_required(VERSION 3.25)
project(gslbd VERSION 0.2.0 LANGUAGES C CXX)

option(GSLB_TESTS "Build the tests and benchmarks" ON)
option(GSLB_XDP "Build what needs BPF: the AF_XDP transport and the flood filter" ON)
option(GSLB_WERROR "Treat compiler warnings as errors" OFF)
set(GSLB_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/merged_units.cmake)
include(cmake/targets.cmake)

add_custom_target(gslb_layers ALL
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake
  COMMENT "Checking the order of folders")

add_subdirectory(base)
add_subdirectory(zones)
add_subdirectory(geo)
add_subdirectory(probes)
add_subdirectory(server)
add_subdirectory(tools)
add_subdirectory(packaging)

# In an optimised build each library has flags of its own.
if(GSLB_MERGED_UNITS AND CMAKE_BUILD_TYPE STREQUAL "Debug")
  gslb_merge_libraries(server)
  gslb_merge_libraries(tools)
endif()

if(GSLB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
