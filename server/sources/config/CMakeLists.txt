gslb_library(gslb_config
  PUBLIC gslb_query
  PRIVATE gslb_zone_file yaml-cpp PkgConfig::sodium)
