gslb_library(gslb_ttl_measure PUBLIC gslb_ttl_model PRIVATE PkgConfig::ldns)
