gslb_tests(geo_sample_tests gslb_geo gslb_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(geo_sample_tests PRIVATE GSLB_MMDB_SAMPLES="$ENV{GSLB_MMDB_SAMPLES}")
