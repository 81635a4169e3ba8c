gslb_tests(released_tests gslb_test_support gslb_config gslb_fleet gslb_mock_region
  gslb_shifted_clock nlohmann_json::nlohmann_json)
target_sources(released_tests PRIVATE ../fleet_end_to_end/etcd_cluster.cpp)
add_dependencies(released_tests gslb-ttl gslbctl gslbd)
