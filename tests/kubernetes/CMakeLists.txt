gslb_tests(kubernetes_tests gslb_daemon gslb_mock_region gslb_test_support
  nlohmann_json::nlohmann_json)
add_dependencies(kubernetes_tests gslbctl gslbd)
