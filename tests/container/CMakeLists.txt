# The image is made of the ordinary build.
if(NOT GSLB_SANITIZE)
  gslb_tests(container_tests gslb_test_support nlohmann_json::nlohmann_json)
  add_dependencies(container_tests gslbd gslbctl)
endif()
