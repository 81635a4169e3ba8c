if(GSLB_TESTS)
  gslb_library(gslb_probebench PUBLIC gslb_prober)
  gslb_program(gslb-probebench gslb_probebench gslb_mock_region gslb_test_support CLI11::CLI11)
endif()
