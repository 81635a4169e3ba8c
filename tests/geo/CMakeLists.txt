gslb_tests(geo_tests gslb_geo_fixtures gslb_test_support)
add_dependencies(geo_tests gslb_geo_database)

# MaxMind's test databases are not ours to keep; point GSLB_MMDB_SAMPLES at a folder of them.
if(IS_DIRECTORY "$ENV{GSLB_MMDB_SAMPLES}")
  add_subdirectory(samples)
endif()
