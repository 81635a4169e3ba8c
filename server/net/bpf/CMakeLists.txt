# Compiles each program with clang, whatever compiles the rest, and puts it in a library as bytes.
add_library(gslb_bpf_objects STATIC)
foreach(name socket_filter xdp_filter)
  # Debugging information becomes the BTF that describes the maps.
  add_custom_command(OUTPUT ${name}.cpp BYPRODUCTS ${name}.o DEPFILE ${name}.d
    COMMAND ${GSLB_CLANG} -target bpf -mcpu=v2 -std=gnu17 -O2 -g -ffreestanding -fno-strict-aliasing
      -Wall -Wextra $<$<BOOL:${GSLB_WERROR}>:-Werror> -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
      -fdebug-compilation-dir=. -I${PROJECT_SOURCE_DIR}
      "$<$<BOOL:${xdp_INCLUDE_DIRS}>:-isystem$<JOIN:${xdp_INCLUDE_DIRS},;-isystem>>"
      -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
      -MD -MF ${name}.d -MT ${name}.cpp -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c -o ${name}.o
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS ${name}.c embed.cmake
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(gslb_bpf_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()
