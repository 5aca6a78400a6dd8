#include "cli/program_options.hpp"
#include "harness/plan/axes.hpp"
#include "launch/exec/launch.hpp"
#include "launch/exec/placements.hpp"
#include "launch/exec/program.hpp"

namespace numagauge::cli {
namespace {

Launch launch_from(const Arguments& arguments, const Mapping& mapping) {
  Launch launch = next_touch_options(arguments);
  launch.placement = arguments.get("placement");
  check_placement(launch.placement, mapping);
  const bool tunes_next_touch =
      arguments.has(kArmAfterOption.name) || arguments.has(kSerialLimitOption.name);
  if (tunes_next_touch && launch.placement != kAutoNextTouch) {
    throw InputError(
        "--arm-after and --serial-limit are for --placement auto-next-touch; leave them out");
  }
  if (arguments.has("threads"))
    launch.threads = static_cast<int>(arguments.integer("threads", 1, 1, kMostThreads));
  launch.binding = arguments.parsed(
      "bind", "spread", [](const std::string& name) { return kBindingNames.parse(name); });
  return launch;
}

int exec(const Arguments& arguments) {
  if (!arguments.has("placement")) {
    throw InputError("exec needs --placement, one of {}; 'numagauge advise' finds the best",
                     join(program_placements()));
  }
  const Mapping mapping = mapping_from(arguments);
  const Launch launch = launch_from(arguments, mapping);
  const std::string path =
      locate_program(arguments.operands, "numagauge exec --placement " + launch.placement);
  exec_program(launch, mapping, path, arguments.operands, warn);
}

}  // namespace

Command exec_command() {
  return {"exec",
          "Run a program under a placement, with its threads pinned",
          "PROGRAM [ARG...]",
          {{"placement", "PLACEMENT",
            join(program_placements()) + "; one-bank:2 and interleave:0/2 name banks"},
           kLayoutOption,
           {"threads", "N", "the threads to pin for; also sets OMP_NUM_THREADS"},
           {"bind", "HOW", "spread (the default) over the clusters, or close: fill them in turn"},
           kArmAfterOption,
           kSerialLimitOption},
          exec,
          true};
}

}  // namespace numagauge::cli
