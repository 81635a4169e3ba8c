gslb_library(gslb_zones PUBLIC gslb_base PRIVATE PkgConfig::ldns)
gslb_subfolders()
