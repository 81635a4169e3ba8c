gslb_library(gslb_geo PUBLIC gslb_base PRIVATE PkgConfig::maxminddb)
