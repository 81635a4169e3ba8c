# cmake -DNAME=PROGRAM -P embed.cmake
# Turns PROGRAM.o into PROGRAM.cpp, which defines its function of objects.h.

file(READ ${NAME}.o hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${hex})
file(WRITE ${NAME}.cpp "#include \"server/net/bpf/objects.h\"

std::string_view gslb::net::bpf::${NAME}_object() {
  alignas(8) static constexpr char kBytes[] = \"${escaped}\";
  return {kBytes, sizeof kBytes - 1};
}
")
