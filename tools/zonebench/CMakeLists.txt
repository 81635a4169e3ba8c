if(GSLB_TESTS)
  gslb_program(gslb-zonebench gslb_zone_file)
endif()
