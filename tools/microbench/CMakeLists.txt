if(NOT GSLB_TESTS)
  return()
endif()

find_package(benchmark REQUIRED)
gslb_library(gslb_microbench PUBLIC gslb_query gslb_zone_file benchmark::benchmark)
gslb_program(gslb-microbench gslb_microbench)
