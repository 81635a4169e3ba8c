gslb_tests(end_to_end_tests gslb_test_support gslb_geo_fixtures gslb_mock_region
  PkgConfig::maxminddb)
add_dependencies(end_to_end_tests gslbd gslb-mock-region)
