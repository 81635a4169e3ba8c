gslb_tests(latency_end_to_end_tests gslb_geo gslb_geo_fixtures gslb_test_support
  nlohmann_json::nlohmann_json yaml-cpp)
target_sources(latency_end_to_end_tests PRIVATE
  ../end_to_end/browser.cpp ../end_to_end/openapi.cpp ../fleet_end_to_end/etcd_cluster.cpp)
add_dependencies(latency_end_to_end_tests gslbd gslbctl)
