# Preloaded into the programs under test, whichever sanitizer they have.
add_library(gslb_shifted_clock_preload MODULE preload.cpp)
target_compile_options(gslb_shifted_clock_preload PRIVATE
  -fno-sanitize=all -Wno-unused-command-line-argument)
target_link_options(gslb_shifted_clock_preload PRIVATE -fno-sanitize=all)

add_library(gslb_shifted_clock INTERFACE)
target_compile_definitions(gslb_shifted_clock INTERFACE
  GSLB_SHIFTED_CLOCK="$<TARGET_FILE:gslb_shifted_clock_preload>")
add_dependencies(gslb_shifted_clock gslb_shifted_clock_preload)
