gslb_tests(fleet_end_to_end_tests gslb_test_support gslb_daemon gslb_mock_region gslb_shifted_clock
  nlohmann_json::nlohmann_json yaml-cpp)
target_sources(fleet_end_to_end_tests PRIVATE ../end_to_end/browser.cpp ../end_to_end/openapi.cpp)
add_dependencies(fleet_end_to_end_tests gslbd gslbctl)
