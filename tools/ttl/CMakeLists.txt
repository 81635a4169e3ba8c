gslb_subfolders()
gslb_library(gslb_ttl PUBLIC gslb_ttl_findings gslb_ttl_input)
gslb_program(gslb-ttl gslb_ttl CLI11::CLI11)
