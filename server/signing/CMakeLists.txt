gslb_library(gslb_signing PUBLIC gslb_query)
