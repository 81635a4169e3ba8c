gslb_subfolders()
gslb_library(gslb_ttl PUBLIC gslb_config gslb_ttl_report PRIVATE PkgConfig::ldns)
gslb_program(gslb-ttl gslb_ttl)
install(TARGETS gslb-ttl)
