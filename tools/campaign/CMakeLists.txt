if(GSLB_TESTS)
  gslb_library(gslb_campaign PUBLIC gslb_ttl_simulation)
  gslb_program(gslb-campaign gslb_campaign CLI11::CLI11)
endif()
