#include "launch/exec/recipe.hpp"

#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/process.hpp"
#include "launch/exec/cached_file.hpp"
#include "launch/exec/thread_plan.hpp"

namespace numagauge {
namespace {

bool has_weighted_numactl() {
  // Without arguments, numactl prints its options.
  static const bool has_option =
      output_of({"numactl"}).find("--weighted-interleave") != std::string::npos;
  return has_option;
}

std::string policy_option(const MemoryPolicy& memory) {
  const std::string nodes = format_ids(memory.node_ids());
  switch (memory.mode) {
    case MemoryMode::kernel_default:
      return "";
    case MemoryMode::local:
      return "--localalloc";
    case MemoryMode::bind:
      return "--membind=" + nodes;
    case MemoryMode::preferred:
      return "--preferred=" + nodes;
    case MemoryMode::interleave:
      break;
  }
  return (memory.has_weights() ? "--weighted-interleave=" : "--interleave=") + nodes;
}

// --cpunodebind reads better, but would hand out CPUs that the job was not granted.
std::string cpu_option(const std::vector<int>& cpus, const Machine& machine) {
  if (cpus.size() == machine.cpus.size()) return "";
  std::vector<int> nodes;
  std::size_t cpus_of_nodes = 0;
  for (const Domain& domain : machine.domains) {
    if (!domain.has_memory() || std::ranges::count(cpus, domain.cpus.front()) == 0) continue;
    nodes.push_back(domain.node);
    cpus_of_nodes += domain.cpus.size();
  }
  const bool are_whole_nodes = is_wholly_granted(machine) && cpus_of_nodes == cpus.size() &&
                               nodes == nodes_near(cpus, machine);
  return are_whole_nodes ? "--cpunodebind=" + format_ids(nodes)
                         : "--physcpubind=" + format_ids(cpus);
}

// libgomp orders its places by CPU id. Where ids alternate between nodes, "spread" would put all of
// a few threads on one.
bool do_ids_follow_nodes(const Machine& machine, std::vector<int> cpus) {
  std::erase_if(cpus, [&](int cpu) { return machine.cpu(cpu).sibling > 0; });
  std::ranges::sort(cpus);
  std::vector<int> domains;
  for (const int cpu : cpus) domains.push_back(machine.cpu(cpu).domain);
  const auto repeats = std::ranges::unique(domains);
  domains.erase(repeats.begin(), repeats.end());
  std::ranges::sort(domains);
  return std::ranges::adjacent_find(domains) == domains.end();
}

Words binding_variables(const Launch& launch, const Mapping& mapping, const std::vector<int>& cpus,
                        std::optional<int> threads, bool is_rank) {
  const Machine& machine = mapping.machine();
  const bool has_own_layout = mapping.layout().name != "auto";
  if (!is_rank && (has_own_layout || !do_ids_follow_nodes(machine, cpus))) {
    ThreadPlan plan = plan_threads(mapping, cpus, threads, launch.binding);
    if (threads) plan.places.resize(std::min<std::size_t>(plan.places.size(), *threads));
    if (!plan.places.empty()) {
      return {fmt::format("OMP_PLACES={{{}}}", fmt::join(plan.places, "},{")),
              "OMP_PROC_BIND=" + plan.openmp_binding};
    }
  }
  const bool uses_siblings = threads > machine.count_cores(cpus);
  return {uses_siblings ? "OMP_PLACES=threads" : "OMP_PLACES=cores",
          "OMP_PROC_BIND=" + kBindingNames(launch.binding)};
}

// No common tool has an option for this prctl, but Perl can make the call.
Words without_huge_pages() {
  return {"perl", "-e",
          fmt::format("syscall({}, {}, 1, 0, 0, 0) == 0 and exec {{$ARGV[0]}} @ARGV; die $!",
                      SYS_prctl, PR_SET_THP_DISABLE)};
}

std::string lines_for_file(const std::string& path, const MemoryPolicy& memory) {
  const std::string file = shell_word(path);
  const bool is_in_memory = CachedFile(path).is_in_memory();
  const std::string drop =
      fmt::format("sync {0} && dd if={0} iflag=nocache count=0 status=none", file);
  if (!memory.names_nodes()) {
    if (is_in_memory) return "";
    return drop + "  # once: the next run reads it to its threads' nodes\n";
  }
  const std::string placed = "numactl " + policy_option({MemoryMode::interleave, memory.nodes});
  if (!is_in_memory) return fmt::format("{} && {} cat {} >/dev/null\n", drop, placed, file);
  return fmt::format("{0} cp -p {1} {2} && mv {2} {1}  # while nothing else uses it\n", placed,
                     file, shell_word(path + ".placed"));
}

}  // namespace

std::optional<std::string> need_for_numagauge(const Launch& launch, const MemoryPolicy& memory) {
  if (launch.placement == kAutoNextTouch) return kAutoNextTouch + " is numagauge's own";
  if (!find_program("numactl")) return "numactl is not installed";
  if (memory.has_weights() && !has_weighted_numactl())
    return "this numactl has no --weighted-interleave";
  if (launch.pages == PageKind::base && !find_program("perl"))
    return "perl, which would turn huge pages off, is not installed";
  return std::nullopt;
}

Words exec_words(const Launch& launch, const std::string& layout) {
  Words words{std::filesystem::read_symlink("/proc/self/exe"), "exec", "--placement",
              launch.placement};
  if (!layout.empty()) append(words, {"--layout", layout});
  if (launch.threads) append(words, {"--threads", launch.threads->text()});
  if (launch.binding != Binding::spread) append(words, {"--bind", kBindingNames(launch.binding)});
  if (launch.pages) append(words, {"--pages", kPageKindNames(*launch.pages)});
  if (!launch.near.empty()) append(words, {"--near", launch.near});
  if (launch.placement == kAutoNextTouch && launch.arm_after_seconds > 0)
    append(words, {"--arm-after", fmt::format("{}", launch.arm_after_seconds)});
  if (launch.placement == kAutoNextTouch && launch.serial_limit > 0)
    append(words, {"--serial-limit", exact_size(launch.serial_limit)});
  words.emplace_back("--");
  return words;
}

Words variable_words(const Launch& launch, const Mapping& mapping, const std::vector<int>& cpus,
                     bool is_rank) {
  Words words{"env"};
  // These would overrule OMP_PLACES.
  for (const char* name : {"GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
    if (environment(name)) append(words, {"-u", name});
  }
  const std::optional<int> threads = threads_on(launch, mapping.machine(), cpus);
  if (threads) words.push_back(fmt::format("OMP_NUM_THREADS={}", *threads));
  append(words, binding_variables(launch, mapping, cpus, threads, is_rank));
  if (launch.pages == PageKind::huge)
    words.push_back("GLIBC_TUNABLES=" + tunables_for_huge_pages());
  if (launch.pages == PageKind::base) append(words, without_huge_pages());
  return words;
}

Words numactl_words(const Confinement& confined, const Machine& machine) {
  // A container may refuse every memory policy, which on one node loses nothing.
  const bool takes_policy = !machine.is_host || !placement_refusal();
  Words words{cpu_option(confined.cpus, machine),
              takes_policy ? policy_option(confined.memory) : ""};
  std::erase(words, "");
  if (!words.empty()) words.insert(words.begin(), "numactl");
  return words;
}

Words placing_words(const Launch& launch, const Mapping& mapping, const std::string& layout) {
  const Confinement confined = confine(launch, mapping, 0);
  if (need_for_numagauge(launch, confined.memory)) return exec_words(launch, layout);
  Words words = variable_words(launch, mapping, confined.cpus, false);
  append(words, numactl_words(confined, mapping.machine()));
  return words;
}

bool is_wholly_granted(const Machine& machine) {
  if (!machine.is_host) return machine.cores() == machine.all_cores;
  return std::ssize(machine.cpus) == sysconf(_SC_NPROCESSORS_ONLN);
}

int slurm_cpus(const Machine& machine) {
  const auto granted = static_cast<int>(machine.cpus.size());
  const auto counted = to_integer(environment("SLURM_CPUS_ON_NODE").value_or(""));
  return counted == machine.cores() ? machine.cores() : granted;
}

Words srun_for_one_task(const Machine& machine) {
  return {"srun", "--nodes=1", "--ntasks=1", fmt::format("--cpus-per-task={}", slurm_cpus(machine)),
          "--cpu-bind=none"};
}

std::string preparing_lines(const Launch& launch, const MemoryPolicy& memory) {
  std::string lines;
  const auto need = need_for_numagauge(launch, memory);
  if (need && launch.placement != kAutoNextTouch)
    lines += fmt::format("# This needs numagauge, since {}.\n", *need);
  if (memory.has_weights())
    lines += fmt::format("# Once, as root: {}\n", command_for_weights(memory));
  if (memory.mode == MemoryMode::kernel_default) return lines;
  for (const std::string& path : launch.files) {
    if (!need || !memory.names_nodes()) {
      lines += lines_for_file(path, memory);
      continue;
    }
    Words words = exec_words({.placement = launch.placement, .near = launch.near}, "");
    words.insert(words.end() - 1, {"--files", path});
    lines += shell_command(words) + " true\n";
  }
  return lines;
}

Recipe make_recipe(const std::string& preparation, const Words& shell, const Words& slurm,
                   bool needs_numagauge) {
  return {preparation + shell_command(shell), preparation + shell_command(slurm), needs_numagauge};
}

}  // namespace numagauge
