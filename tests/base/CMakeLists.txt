gslb_tests(base_tests gslb_base)
