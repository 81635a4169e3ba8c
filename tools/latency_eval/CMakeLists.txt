if(NOT GSLB_TESTS)
  return()
endif()

gslb_library(gslb_latency_eval PUBLIC gslb_geo gslb_geo_fixtures)
gslb_program(gslb-latency-eval gslb_latency_eval)
