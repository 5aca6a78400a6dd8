#include "launch/exec/placements.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "placement/placement.hpp"

namespace numagauge {
namespace {

std::string without_banks(const std::string& placement) {
  return placement.substr(0, placement.find(':'));
}

// What follows the colon, if there is one.
std::optional<std::string> argument_of(const std::string& placement) {
  const std::size_t colon = placement.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return placement.substr(colon + 1);
}

const PolicyEntry& entry_with(ProcessPolicy policy) {
  return *std::ranges::find(PagePolicies::all(), policy, &PolicyEntry::process_policy);
}

// `preferred` names its bank as the policy that binds to one does.
PagePolicy pages_of(const std::string& placement, const Mapping& mapping) {
  const std::string name = without_banks(placement);
  if (name == kAutoNextTouch || name == kOneSocket) return {};
  std::string text = placement;
  if (name == kPreferred) text.replace(0, name.size(), entry_with(ProcessPolicy::bind).name);
  return Placement::parse(text, mapping, WorkKind::known).pages;
}

MemoryMode mode_of(const std::string& placement) {
  const std::string name = without_banks(placement);
  if (name == kOneSocket) return MemoryMode::bind;
  if (name == kPreferred) return MemoryMode::preferred;
  if (name == kAutoNextTouch) return MemoryMode::local;
  static const std::map<ProcessPolicy, MemoryMode> kModes{
      {ProcessPolicy::kernel_default, MemoryMode::kernel_default},
      {ProcessPolicy::local, MemoryMode::local},
      {ProcessPolicy::bind, MemoryMode::bind},
      {ProcessPolicy::interleave, MemoryMode::interleave}};
  return kModes.at(PagePolicies::named("placement", name).process_policy);
}

int parse_socket(const std::string& text, const Machine& machine) {
  std::set<int> sockets;
  for (const Cpu& cpu : machine.cpus) sockets.insert(cpu.package);
  for (const int socket : sockets) {
    if (to_integer(text) == socket) return socket;
  }
  throw InputError("this process has no CPU on socket '{}'; choose from {}, as in {}:{}", text,
                   format_ids({sockets.begin(), sockets.end()}), kOneSocket, *sockets.begin());
}

std::vector<int> cpus_near_device(const Launch& launch, const Machine& machine, int local_rank) {
  const IoDevice& device = find_device(launch.devices, launch.near, local_rank);
  if (!device.has_home) {
    throw InputError("the firmware does not say which node {} is near; leave --near out",
                     device.names.front());
  }
  std::vector<int> cpus = machine.cpu_ids();
  std::erase_if(cpus, [&](int cpu) { return !std::ranges::binary_search(device.cpus, cpu); });
  if (cpus.empty()) {
    throw InputError(
        "{} is near CPUs {}, but this process may use only {}; grant it those, or start ranks "
        "unbound (mpirun --bind-to none, srun --cpu-bind=none)",
        device.names.front(), format_ids(device.cpus), format_ids(machine.cpu_ids()));
  }
  return cpus;
}

std::vector<int> cpus_of_launch(const Launch& launch, const Machine& machine, int local_rank) {
  std::vector<int> cpus = machine.cpu_ids();
  if (!launch.near.empty()) cpus = cpus_near_device(launch, machine, local_rank);
  if (without_banks(launch.placement) != kOneSocket) return cpus;
  const auto named = argument_of(launch.placement);
  int socket = machine.cpu(std::ranges::min(cpus)).package;
  if (named) socket = parse_socket(*named, machine);
  std::erase_if(cpus, [&](int cpu) { return machine.cpu(cpu).package != socket; });
  if (cpus.empty()) {
    throw InputError("{} is not on socket {}; write {} without a number", launch.near, socket,
                     kOneSocket);
  }
  return cpus;
}

// Banks that share a node add their weights. The result is in lowest terms.
NodeWeights weights_by_node(const BankShares& banks, const Mapping& mapping) {
  const bool has_weights = std::ranges::any_of(
      banks, [&](const BankShare& share) { return share.weight != banks.front().weight; });
  NodeWeights nodes;
  for (const BankShare& share : banks) {
    int& weight = nodes[mapping.node_of_bank(share.bank)];
    weight = has_weights ? weight + share.weight : 1;
  }
  int divisor = 0;
  for (const auto& [node, weight] : nodes) divisor = std::gcd(divisor, weight);
  for (auto& [node, weight] : nodes) weight /= divisor;
  return nodes;
}

// A placement of the benchmarks is no misspelling, so the nearest name would be the wrong remedy.
[[noreturn]] void refuse_placement(const std::string& name, const std::vector<std::string>& known) {
  if ("auto-" + name == kAutoNextTouch) {
    throw InputError("{} is for the benchmarks and the library; for a whole program it is {}", name,
                     kAutoNextTouch);
  }
  if (std::ranges::count(PagePolicies::names(), name) > 0) {
    throw InputError(
        "{} has to know the program's arrays; use numagauge's library in the program, or choose "
        "from {}",
        name, join(known));
  }
  throw InputError("{}", unknown_name("placement for a program", name, known));
}

}  // namespace

std::vector<std::string> program_placements() {
  // A program that does as well on one socket leaves the others free, so that is the simplest.
  std::vector<std::string> names{kOneSocket};
  // Next come the policies that name no nodes, since they ask the least of a user.
  for (const bool takes_banks : {false, true}) {
    for (const PolicyEntry& entry : PagePolicies::all()) {
      if (entry.process_policy != ProcessPolicy::none && entry.takes_banks == takes_banks)
        names.push_back(entry.name);
    }
  }
  names.insert(names.end(), {kPreferred, kAutoNextTouch});
  return names;
}

std::string local_placement() { return entry_with(ProcessPolicy::local).name; }

void check_placement(const std::string& placement, const Mapping& mapping) {
  const std::vector<std::string> known = program_placements();
  const std::string name =
      placement.starts_with(kAutoNextTouch) ? placement : without_banks(placement);
  if (std::ranges::count(known, name) == 0) refuse_placement(name, known);
  if (placement.find('+') != std::string::npos) {
    throw InputError(
        "a whole process takes no schedule; leave it out, or use numagauge::Placer in the program");
  }
  const auto argument = argument_of(placement);
  if (argument && name == kOneSocket) parse_socket(*argument, mapping.machine());
  if (argument && name == kPreferred && !to_integer(*argument))
    throw InputError("{0} takes one bank, as in {0}:1", kPreferred);
  pages_of(placement, mapping);
}

int placement_effort(const std::string& placement) {
  const std::vector<std::string> names = program_placements();
  return static_cast<int>(std::ranges::find(names, without_banks(placement)) - names.begin()) + 1;
}

std::vector<int> nodes_near(const std::vector<int>& cpus, const Machine& machine) {
  std::set<int> nodes;
  for (const int cpu : cpus) nodes.insert(machine.domain_of(cpu).nearest);
  return {nodes.begin(), nodes.end()};
}

Confinement confine(const Launch& launch, const Mapping& mapping, int local_rank) {
  const std::string& placement = launch.placement;
  Confinement confined{cpus_of_launch(launch, mapping.machine(), local_rank), {mode_of(placement)}};
  MemoryPolicy& memory = confined.memory;
  if (!memory.names_nodes()) return confined;

  const bool is_one_socket = without_banks(placement) == kOneSocket;
  const bool follows_cpus = is_one_socket || (!launch.near.empty() && !argument_of(placement));
  if (!follows_cpus) {
    memory.nodes = weights_by_node(pages_of(placement, mapping).banks(0), mapping);
    return confined;
  }
  std::vector<int> nodes = nodes_near(confined.cpus, mapping.machine());
  if (!is_one_socket && memory.mode != MemoryMode::interleave) nodes.resize(1);
  for (const int node : nodes) memory.nodes[node] = 1;
  return confined;
}

std::optional<std::string> mover_refusal(const std::string& placement, const Mapping& mapping) {
  const PagePolicy pages = pages_of(placement, mapping);
  if (!pages.mover) return std::nullopt;
  return pages.mover->refusal();
}

std::optional<std::string> host_obstacle(const Launch& launch, const Mapping& mapping,
                                         const MemoryPolicy& memory) {
  if (!mapping.machine().is_host) return std::nullopt;
  if (launch.pages == PageKind::huge) {
    if (auto refusal = program_huge_page_refusal()) return refusal;
  }
  // On one node every placement holds without the kernel's help.
  if (sole_node()) return std::nullopt;
  if (auto refusal = placement_refusal()) return refusal;
  if (auto refusal = mover_refusal(launch.placement, mapping)) return refusal;
  return weights_refusal(memory);
}

}  // namespace numagauge
