#include "tools/ctl/command.h"

int main(int argc, char** argv) { return gslb::ctl::run_command_line(argc, argv); }
