gslb_tests(net_tests gslb_net gslb_test_support)
target_compile_definitions(net_tests PRIVATE GSLB_XDP=$<BOOL:${GSLB_XDP}>)
