#pragma once

#include "base/command_line.h"

namespace gslb::ctl {

class Session;

// Each is defined in a file of its own, and listed in commands.cpp.
struct Command {
  CommandSpec spec;
  int (*run)(Session&);  // Returns the exit status.
};

using Count = OptionSpec::Count;

Command status_command();
Command explain_command();
Command drain_command();
Command undrain_command();
Command force_up_command();
Command unforce_command();
Command failback_command();
Command reload_command();
Command apply_command();
Command get_command();
Command delete_command();
Command weight_command();
Command revisions_command();
Command rollback_command();
Command history_command();
Command what_if_command();
Command latency_report_command();
Command latency_ship_command();
Command size_command();
Command diff_command();
Command delegation_command();
Command geo_fetch_command();
Command latency_build_command();
Command import_gdnsd_command();
Command import_route53_command();
Command dnssec_keygen_command();
Command dnssec_ds_command();
Command dnssec_list_command();
Command dnssec_activate_command();

int run_command_line(int argc, const char* const* argv);

}  // namespace gslb::ctl
