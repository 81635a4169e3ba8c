gslb_tests(fleet_end_to_end_tests gslb_test_support gslb_fleet gslb_mock_region
  nlohmann_json::nlohmann_json yaml-cpp)
target_sources(fleet_end_to_end_tests PRIVATE ../end_to_end/browser.cpp ../end_to_end/openapi.cpp)
add_dependencies(fleet_end_to_end_tests gslbd gslbctl)
