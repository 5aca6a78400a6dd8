// What `exec` and `advise` share.
#pragma once

#include "cli/command.hpp"
#include "launch/exec/launch.hpp"

namespace numagauge::cli {

inline const Option kArmAfterOption{
    "arm-after", "SECONDS",
    "auto-next-touch: arm this long after the first thread starts, not at once"};
inline const Option kSerialLimitOption{
    "serial-limit", "SIZE", "auto-next-touch: what the serial phase may take from the first node"};

// A launch that holds only these two flags. Throws InputError for a bad value.
inline Launch next_touch_options(const Arguments& arguments) {
  Launch launch;
  if (arguments.get("arm-after", "0") != "0")
    launch.arm_after_seconds = arguments.parsed("arm-after", "", parse_duration);
  if (arguments.has("serial-limit"))
    launch.serial_limit = arguments.parsed("serial-limit", "", parse_size);
  return launch;
}

}  // namespace numagauge::cli
