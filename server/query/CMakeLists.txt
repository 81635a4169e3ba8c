gslb_library(gslb_query
  PUBLIC gslb_steering gslb_zones
  PRIVATE PkgConfig::sodium)
# In one unit, the steps of respond() can be inlined into one another.
set_target_properties(gslb_query PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
