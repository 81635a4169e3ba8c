gslb_library(gslb_query_fixtures
  PUBLIC gslb_signing
  PRIVATE gslb_geo_fixtures PkgConfig::ldns PkgConfig::sodium)
target_compile_options(gslb_query_fixtures PRIVATE -O0)
