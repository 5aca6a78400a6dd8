#include "topology/devices.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/files.hpp"
#include "topology/hwloc_view.hpp"

namespace numagauge {
namespace {

constexpr unsigned kVgaClass = 0x0300;
// 3D controllers, other display controllers and processing accelerators.
constexpr unsigned kComputeClasses[] = {0x0302, 0x0380, 0x1200};
// NVIDIA, AMD and Intel. Any other maker's VGA is the console of a management controller.
constexpr unsigned kGpuMakers[] = {0x10de, 0x1002, 0x8086};
constexpr unsigned kAtiConsoleChip = 0x515e;
constexpr unsigned kStorageClasses = 0x01;
constexpr unsigned kNetworkClasses = 0x02;
constexpr unsigned kInfiniBandClass = 0x0c06;

std::optional<IoDevice::Kind> kind_of_device(hwloc_obj_t object) {
  const auto& pci = object->attr->pcidev;
  const bool is_graphics_card = pci.class_id == kVgaClass && pci.device_id != kAtiConsoleChip &&
                                std::ranges::count(kGpuMakers, pci.vendor_id) > 0;
  if (is_graphics_card || std::ranges::count(kComputeClasses, pci.class_id) > 0)
    return IoDevice::Kind::gpu;
  const unsigned group = pci.class_id >> 8;
  if (group == kNetworkClasses || pci.class_id == kInfiniBandClass) return IoDevice::Kind::nic;
  if (group == kStorageClasses) return IoDevice::Kind::disk;
  return std::nullopt;
}

// hwloc lends a CPU-less node its neighbour's CPUs, so each set of CPUs counts for its first node.
std::vector<int> nodes_with_cpus_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  std::vector<hwloc_obj_t> nodes = hwloc::objects(topology, HWLOC_OBJ_NUMANODE);
  std::ranges::sort(nodes, {}, hwloc::id_of);
  std::set<int> unclaimed;
  for (const int cpu : hwloc::members(cpus)) unclaimed.insert(cpu);
  std::vector<int> ids;
  for (hwloc_obj_t node : nodes) {
    const auto claimed =
        std::erase_if(unclaimed, [&](int cpu) { return hwloc::contains(node->cpuset, cpu); });
    if (claimed > 0) ids.push_back(hwloc::id_of(node));
  }
  return ids;
}

IoDevice read_device(hwloc_topology_t topology, hwloc_obj_t object, IoDevice::Kind kind) {
  const auto& pci = object->attr->pcidev;
  IoDevice device{.kind = kind};
  device.pci = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func);
  const char* model = hwloc_obj_get_info_by_name(object, "PCIDevice");
  if (model != nullptr) device.model = model;
  for (hwloc_obj_t child = object->io_first_child; child != nullptr; child = child->next_sibling) {
    if (child->type == HWLOC_OBJ_OS_DEVICE && child->name != nullptr)
      device.names.emplace_back(child->name);
  }
  hwloc_const_cpuset_t cpus = hwloc_get_non_io_ancestor_obj(topology, object)->cpuset;
  device.cpus = hwloc::members(cpus);
  device.nodes = nodes_with_cpus_in(topology, cpus);
  const bool is_near_all = hwloc_bitmap_isequal(cpus, hwloc_get_root_obj(topology)->cpuset) != 0;
  device.has_home = !is_near_all || device.nodes.size() == 1;
  return device;
}

std::optional<std::int64_t> number_after(std::string_view prefix, const IoDevice& device) {
  for (const std::string& name : device.names) {
    if (name.starts_with(prefix)) return to_integer(name.substr(prefix.size()));
  }
  return std::nullopt;
}

// A runtime's numbers need not follow the PCI addresses, so its own names decide where all have
// one.
void number_gpus(IoDevices& gpus) {
  for (const std::string_view prefix : {"cuda", "rsmi", "nvml", "renderD"}) {
    const auto number = [&](const IoDevice& gpu) { return number_after(prefix, gpu); };
    if (!std::ranges::all_of(gpus, [&](const IoDevice& gpu) { return number(gpu).has_value(); }))
      continue;
    std::ranges::stable_sort(gpus, {}, number);
    break;
  }
  for (std::size_t index = 0; index < gpus.size(); ++index)
    gpus[index].names.insert(gpus[index].names.begin(), fmt::format("gpu{}", index));
}

IoDevices load_devices(hwloc_topology_t topology) {
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_load(topology) != 0)
    throw Error("hwloc cannot read the machine's devices: {}", errno_text());
  IoDevices gpus;
  IoDevices others;
  for (hwloc_obj_t object : hwloc::objects(topology, HWLOC_OBJ_PCI_DEVICE)) {
    const auto kind = kind_of_device(object);
    if (!kind) continue;
    const IoDevice device = read_device(topology, object, *kind);
    // A controller without a disk, or a card without a driver, is of no use to a program.
    if (kind == IoDevice::Kind::gpu) {
      gpus.push_back(device);
    } else if (!device.names.empty()) {
      others.push_back(device);
    }
  }
  std::ranges::stable_sort(gpus, {}, &IoDevice::pci);
  number_gpus(gpus);
  std::ranges::stable_sort(others, {}, &IoDevice::kind);
  gpus.insert(gpus.end(), others.begin(), others.end());
  return gpus;
}

// ROCm's list comes first, since CUDA's and HIP's count within what it leaves.
std::vector<std::size_t> visible_gpus(std::size_t gpus) {
  std::vector<std::size_t> visible;
  for (std::size_t index = 0; index < gpus; ++index) visible.push_back(index);
  const char* runtime =
      environment("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
  // Slurm sets all of these variables to the same list.
  const bool is_repeated = environment(runtime) == environment("ROCR_VISIBLE_DEVICES");
  std::vector<const char*> variables{"ROCR_VISIBLE_DEVICES"};
  if (!is_repeated) variables.push_back(runtime);
  for (const char* variable : variables) {
    const auto list = environment(variable);
    if (!list) continue;
    std::vector<std::size_t> kept;
    for (const std::string& entry : split(*list, ',')) {
      const auto index = to_integer(entry);
      if (!index || *index < 0 || *index >= std::ssize(visible)) {
        throw InputError(
            "{} holds '{}', which is not the number of one of {}; name the GPU as "
            "'numagauge topo' does, as in --near gpu0",
            variable, entry, count_of(visible.size(), "GPU"));
      }
      kept.push_back(visible[*index]);
    }
    visible = kept;
  }
  return visible;
}

const IoDevice& gpu_of_rank(const IoDevices& devices, int local_rank) {
  const auto gpus = std::ranges::count(devices, IoDevice::Kind::gpu, &IoDevice::kind);
  if (gpus == 0) throw InputError("this machine has no GPU; 'numagauge topo' lists its devices");
  // Slurm may hide the other GPUs from a task, and then numbers the visible ones from zero.
  const auto granted = environment("SLURM_STEP_GPUS") ? environment("SLURM_STEP_GPUS")
                                                      : environment("SLURM_JOB_GPUS");
  const std::vector<std::string> of_job = split(granted.value_or(""), ',');
  const std::vector<std::size_t> visible = visible_gpus(gpus);
  const bool is_renumbered = granted && std::ranges::none_of(visible, [&](std::size_t index) {
                               return index >= of_job.size();
                             });
  const std::size_t index = visible[local_rank % visible.size()];
  if (!is_renumbered) return devices[index];
  const auto physical = to_integer(of_job[index]).value_or(-1);
  return physical >= 0 && physical < gpus ? devices[physical] : devices[index];
}

}  // namespace

IoDevices host_devices() { return load_devices(hwloc::new_topology().get()); }

IoDevices devices_in_xml(const std::string& path) {
  const std::string xml = hwloc::read_xml(path);
  const hwloc::Topology topology = hwloc::new_topology();
  const int length_with_null = static_cast<int>(xml.size()) + 1;
  if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), length_with_null) != 0)
    throw InputError("{}: not a whole hwloc XML file; write one with 'lstopo FILE.xml'", path);
  return load_devices(topology.get());
}

const IoDevice& find_device(const IoDevices& devices, const std::string& name, int local_rank) {
  if (lower_case(name) == "gpu") return gpu_of_rank(devices, local_rank);
  const std::string wanted = name.starts_with("/dev/") ? file_name(name) : name;
  std::vector<std::string> known;
  for (const IoDevice& device : devices) {
    const bool is_address =
        device.pci == lower_case(wanted) || device.pci == "0000:" + lower_case(wanted);
    if (is_address || std::ranges::count(device.names, wanted) > 0) return device;
    known.push_back(device.names.front());
  }
  if (known.empty())
    throw InputError("hwloc finds no GPU, network card or disk on this machine; leave --near out");
  throw InputError("{}; 'numagauge topo' lists them by node", unknown_name("device", name, known));
}

std::string describe_devices(const IoDevices& devices) {
  if (devices.empty()) return "";
  std::map<std::vector<int>, std::string> by_nodes;
  for (const IoDevice& device : devices) {
    std::string line = fmt::format("    {:<4} {}  {}", kIoKindNames(device.kind), device.pci,
                                   join(device.names, " "));
    if (!device.model.empty()) line += fmt::format(" ({})", device.model);
    by_nodes[device.has_home ? device.nodes : std::vector<int>{}] += line + '\n';
  }
  std::string text = "\nDevices, for --near:\n";
  for (const auto& [nodes, lines] : by_nodes) {
    const std::string place =
        fmt::format("{} {}", nodes.size() == 1 ? "node" : "nodes", format_ids(nodes));
    text += fmt::format("  {}\n{}", nodes.empty() ? "on no particular node" : place, lines);
  }
  return text;
}

}  // namespace numagauge
