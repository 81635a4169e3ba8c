gslb_library(gslb_ttl_report PUBLIC gslb_base)
