#include "cli/program_options.hpp"
#include "launch/exec/exec_program.hpp"
#include "launch/exec/recipe.hpp"

namespace numagauge::cli {
namespace {

Launch launch_from(const Arguments& arguments, const Mapping& mapping) {
  Launch launch = shared_launch_options(arguments);
  launch.placement = plain_spelling(arguments.get("placement", local_placement()));
  check_placement(launch.placement, mapping);
  const bool tunes_next_touch =
      arguments.has(kArmAfterOption.name) || arguments.has(kSerialLimitOption.name);
  if (tunes_next_touch && launch.placement != kAutoNextTouch) {
    throw InputError(
        "--arm-after and --serial-limit are for --placement auto-next-touch; leave them out");
  }
  if (arguments.has("threads"))
    launch.threads = arguments.parsed("threads", "", ThreadCount::parse);
  launch.binding = arguments.parsed(
      "bind", "spread", [](const std::string& name) { return kBindingNames.parse(name); });
  if (arguments.has("pages")) {
    launch.pages = arguments.parsed(
        "pages", "", [](const std::string& name) { return kPageKindNames.parse(name); });
  }
  return launch;
}

// A shell can run the whole text, so the line for srun is a comment.
std::string recipe_text(const Launch& launch, const Mapping& mapping, const Arguments& arguments) {
  const MemoryPolicy memory = confine(launch, mapping, 0).memory;
  if (const auto obstacle = host_obstacle(launch, mapping, memory))
    warn(fmt::format("this cannot run here as it is: {}", *obstacle));
  Words command = placing_words(launch, mapping, arguments.get("layout"));
  append(command, arguments.operands);
  return fmt::format("# In a Slurm job, put this before the last command: {}\n{}{}\n",
                     shell_command(srun_for_one_task(mapping.machine())),
                     preparing_lines(launch, memory), shell_command(command));
}

int exec(const Arguments& arguments) {
  if (!arguments.has("placement") && !arguments.has("near") && !arguments.has("pages")) {
    throw InputError("exec needs --placement, one of {}; 'numagauge advise' finds the best",
                     join(program_placements()));
  }
  const Mapping mapping = mapping_from(arguments);
  const Launch launch = launch_from(arguments, mapping);
  const std::string own_command = "numagauge exec --placement " + launch.placement;
  if (arguments.has("dry-run")) {
    refuse_launcher(arguments.operands.front(), own_command);
    print(recipe_text(launch, mapping, arguments));
    return kDone;
  }
  exec_program(launch, mapping, locate_program(arguments.operands, own_command), arguments.operands,
               warn);
}

}  // namespace

Command exec_command() {
  return {"exec",
          "Run a program under a placement, with its threads pinned",
          "PROGRAM [ARG...]",
          {{"placement", "PLACEMENT",
            join(program_placements()) +
                "; one-socket:1 names a socket, and one-bank:2, preferred:2, interleave:0/2 and "
                "interleave:0=3/2=1 name banks"},
           kLayoutOption,
           {"threads", "N",
            "the threads to pin for, or cores or cpus for one on each; also sets OMP_NUM_THREADS"},
           {"bind", "HOW", "spread (the default) over the clusters, or close: fill them in turn"},
           {"pages", "SIZE", "base or huge"},
           kNearOption,
           {"files", "FILE...", "files that the program maps: place their cached pages too"},
           {"dry-run", "", "print the same launch as shell commands, and run nothing"},
           kDryMachineOption,
           kArmAfterOption,
           kSerialLimitOption},
          exec,
          true};
}

}  // namespace numagauge::cli
