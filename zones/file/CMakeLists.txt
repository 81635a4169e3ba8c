gslb_library(gslb_zone_file PUBLIC gslb_zones PRIVATE PkgConfig::ldns PkgConfig::sodium)
