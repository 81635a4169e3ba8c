gslb_library(gslb_mock_region
  PUBLIC gslb_base
  PRIVATE PkgConfig::microhttpd)
gslb_program(gslb-mock-region gslb_mock_region CLI11::CLI11)
gslb_not_hot(gslb_mock_region)
