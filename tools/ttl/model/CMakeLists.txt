gslb_library(gslb_ttl_model PUBLIC gslb_base)
