gslb_library(gslb_steering PUBLIC gslb_model)
