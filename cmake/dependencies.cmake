# The minimum versions are Debian 12's, the oldest that are tested, unless a comment says otherwise.

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14))
  message(FATAL_ERROR "gslbd needs GCC 12 or Clang 14, and ${CMAKE_CXX_COMPILER} is version "
    "${CMAKE_CXX_COMPILER_VERSION}. Name another with -DCMAKE_CXX_COMPILER=PROGRAM.")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

find_package(CLI11 2.1 REQUIRED)
find_package(fmt 9.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)
find_package(spdlog 1.10 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)
find_package(ZLIB 1.2 REQUIRED)

pkg_check_modules(cares REQUIRED IMPORTED_TARGET libcares>=1.18)
# The first with CURLOPT_CA_CACHE_TIMEOUT.
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)
pkg_check_modules(ldns REQUIRED IMPORTED_TARGET ldns>=1.8)
pkg_check_modules(maxminddb REQUIRED IMPORTED_TARGET libmaxminddb>=1.7)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
# That of 2022-06-01, which gives its version as 0.0.0.
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium>=1.0.18)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.40)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd>=252)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv>=1.44)

# 3.0.3, which has no file for pkg-config.
find_library(GSLB_LIBCSV csv REQUIRED)

if(GSLB_XDP)
  pkg_check_modules(xdp REQUIRED IMPORTED_TARGET libxdp>=1.3 libbpf>=1.1)
  find_program(GSLB_CLANG clang REQUIRED DOC "Compiles the BPF programs")
endif()
