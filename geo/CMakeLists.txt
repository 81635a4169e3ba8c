gslb_library(gslb_geo PUBLIC gslb_base PRIVATE PkgConfig::maxminddb WITH latency)

# Every start of gslbd walks a whole database, which unoptimised would be most of the tests' time.
if(GSLB_SANITIZE)
  target_compile_options(gslb_geo PRIVATE -O1)
endif()
