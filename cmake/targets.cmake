# One target for each folder, made of the sources in it.

# gslb_folder_sources(OUT [subfolder...])
function(gslb_folder_sources out)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${patterns})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# gslb_library(NAME [PUBLIC|PRIVATE dependency...] [WITH subfolder...]): all but main.cpp.
function(gslb_library name)
  cmake_parse_arguments(given "" "" WITH ${ARGN})
  gslb_folder_sources(sources ${given_WITH})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} ${given_UNPARSED_ARGUMENTS})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(folder MATCHES "^(zones|probes|server)")
    gslb_join(server ${name})
  elseif(folder MATCHES "^tools/(ctl|importer|ttl|campaign)")
    gslb_join(tools ${name})
  endif()
endfunction()

# gslb_program(NAME dependency...): the folder's main.cpp.
function(gslb_program name)
  add_executable(${name} main.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  gslb_not_hot(${name})
endfunction()

# gslb_not_hot(TARGET...): for code that runs once or waits on people. Optimising CLI11 and
# nlohmann-json takes longer than all the rest of the build.
set(GSLB_NOT_HOT $<$<CONFIG:Release>:-Og>)
function(gslb_not_hot)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE ${GSLB_NOT_HOT})
  endforeach()
endfunction()

# gslb_hot_files(FILE...): those of such a target whose work goes with the size of the model.
function(gslb_hot_files)
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O2)
  endif()
endfunction()

# Adds every subfolder that has a CMakeLists.txt.
function(gslb_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
