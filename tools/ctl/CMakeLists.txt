gslb_library(gslb_ctl
  PUBLIC gslb_api gslb_insight gslb_latency gslb_prober
  PRIVATE gslb_importer ${GSLB_LIBCSV} OpenSSL::Crypto PkgConfig::curl PkgConfig::ldns ZLIB::ZLIB)
gslb_not_hot(gslb_ctl)
gslb_program(gslbctl gslb_ctl)
install(TARGETS gslbctl)
