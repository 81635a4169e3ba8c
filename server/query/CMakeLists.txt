gslb_library(gslb_query
  PUBLIC gslb_steering gslb_zones
  PRIVATE PkgConfig::sodium)
