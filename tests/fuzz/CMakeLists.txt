# Each NAME_fuzzer.cpp is a libFuzzer target. scripts/fuzz.sh runs them, starting from the inputs in
# seeds/NAME/, both here and in the build tree.
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND GSLB_SANITIZE MATCHES "fuzzer-no-link"))
  return()
endif()

add_executable(write_responder_seeds write_responder_seeds.cpp)
target_link_libraries(write_responder_seeds PRIVATE gslb_query_fixtures)
set_target_properties(write_responder_seeds PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT seeds/responder/0
  COMMAND ${CMAKE_COMMAND} -E make_directory seeds/responder
  COMMAND write_responder_seeds seeds/responder
  DEPENDS write_responder_seeds)
add_custom_target(fuzzers ALL DEPENDS seeds/responder/0)

file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE
    $<TARGET_NAME_IF_EXISTS:gslb_config> gslb_api gslb_importer gslb_net gslb_query_fixtures
    gslb_ctl gslb_kubernetes gslb_secondary
    gslb_test_support yaml-cpp)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(fuzzers ${name})
endforeach()
