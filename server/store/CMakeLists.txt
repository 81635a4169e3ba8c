pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)

gslb_library(gslb_store
  PUBLIC gslb_steering
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::sodium PkgConfig::sqlite)
gslb_not_hot(gslb_store)
