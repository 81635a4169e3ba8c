set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Most of the time goes on system headers, so each target is compiled as one file.
option(CMAKE_UNITY_BUILD "Compile each target as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

include_directories(${PROJECT_SOURCE_DIR})
# Without HAVE_STDBOOL_H, ldns's header redefines true and false as integers.
add_compile_definitions(HAVE_STDBOOL_H)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises these inside std::string, std::optional and std::span on correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overflow)
  # Later ones raise this for any call that is passed a temporary and returns a reference.
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options(-Wno-dangling-reference)
  endif()
  # In a unity build it takes each source for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  add_compile_options(-fPIE -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
  add_link_options(-pie LINKER:-z,relro,-z,now)
endif()
if(GSLB_WERROR)
  add_compile_options(-Werror)
endif()
if(GSLB_SANITIZE)
  add_compile_options(-fsanitize=${GSLB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GSLB_SANITIZE})
endif()
if(GSLB_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(ignorelist ${CMAKE_CURRENT_LIST_DIR}/sanitizer_ignorelist.txt)
  add_compile_options(-fsanitize-ignorelist=${ignorelist})
  if(GSLB_SANITIZE MATCHES "fuzzer")
    # Edge counters guide the fuzzers. The other hooks are calls, which slow every test severalfold.
    add_compile_options(-fsanitize-coverage-ignorelist=${ignorelist}
      -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
  endif()
endif()
