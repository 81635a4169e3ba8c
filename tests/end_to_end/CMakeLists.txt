gslb_tests(end_to_end_tests gslb_daemon gslb_test_support gslb_geo_fixtures gslb_mock_region
  nlohmann_json::nlohmann_json PkgConfig::maxminddb yaml-cpp)
add_dependencies(end_to_end_tests gslb-ttl gslbctl gslbd gslb-mock-region)
