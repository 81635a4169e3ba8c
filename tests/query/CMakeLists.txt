gslb_tests(query_tests gslb_query_fixtures gslb_test_support PkgConfig::ldns)
