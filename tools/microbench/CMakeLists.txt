if(NOT GSLB_TESTS)
  return()
endif()

find_package(benchmark 1.7 REQUIRED)
gslb_library(gslb_microbench
  PUBLIC gslb_insight gslb_net gslb_rig gslb_signing gslb_ttl gslb_zone_file
    benchmark::benchmark)
gslb_program(gslb-microbench gslb_microbench)
target_compile_definitions(gslb_microbench PRIVATE GSLB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
