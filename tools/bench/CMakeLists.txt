# Its load generator needs AF_XDP.
if(NOT GSLB_XDP)
  return()
endif()

gslb_folder_sources(sources soak)
add_executable(gslb-bench main.cpp ${sources})
target_link_libraries(gslb-bench PRIVATE
  gslb_net gslb_geo_bundle gslb_mock_region gslb_prober gslb_rig CLI11::CLI11 PkgConfig::ldns
  PkgConfig::xdp)
if(NOT GSLB_TESTS)
  set_target_properties(gslb-bench PROPERTIES EXCLUDE_FROM_ALL ON)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/support support EXCLUDE_FROM_ALL)
endif()
