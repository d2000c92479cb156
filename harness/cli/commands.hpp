#pragma once

#include "cli/options.hpp"

namespace percycle::harness {

ExitStatus run_command(const Options& options);
ExitStatus list_command(const Options& options);
ExitStatus report_command(const Options& options);
ExitStatus profile_command(const Options& options);
ExitStatus gate_command(const Options& options);
ExitStatus history_command(const Options& options);
ExitStatus doctor_command(const Options& options);

}  // namespace percycle::harness
