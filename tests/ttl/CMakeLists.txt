gslb_tests(ttl_tests gslb_ttl gslb_test_support nlohmann_json::nlohmann_json)
add_dependencies(ttl_tests gslb-ttl)
