gslb_library(gslb_net PUBLIC gslb_query)
