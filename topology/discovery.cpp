// Builds a Machine from hwloc. The topology is loaded whole and filtered here: hwloc's own
// restriction drops memory-less nodes, and their distances with them.
#include <hwloc.h>

#include <algorithm>
#include <memory>
#include <tuple>

#include "base/error.hpp"
#include "base/files.hpp"
#include "topology/affinity.hpp"
#include "topology/machine.hpp"

namespace numagauge {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap empty_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }
Bitmap copy_of(hwloc_const_bitmap_t bits) { return {hwloc_bitmap_dup(bits), hwloc_bitmap_free}; }
bool holds(hwloc_const_bitmap_t bits, int id) { return hwloc_bitmap_isset(bits, id) != 0; }
int id_of(hwloc_obj_t object) { return static_cast<int>(object->os_index); }

Topology new_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw Error("hwloc did not start: {}", errno_text());
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  return {topology, hwloc_topology_destroy};
}

std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> all;
  for (hwloc_obj_t object = nullptr;
       (object = hwloc_get_next_obj_by_type(topology, type, object)) != nullptr;) {
    all.push_back(object);
  }
  return all;
}

std::string labelled_kind(hwloc_obj_t node) {
  const std::string subtype = node->subtype == nullptr ? "" : node->subtype;
  if (subtype == "MCDRAM" || subtype == "HBM") return "HBM";
  if (subtype.starts_with("CXL") || hwloc_obj_get_info_by_name(node, "CXLDevice") != nullptr)
    return "CXL";
  if (subtype == "GPUMemory") return "GPU";
  return subtype == "NVM" || subtype == "DRAM" ? subtype : "";
}

class Reader {
 public:
  Reader(hwloc_topology_t topology, bool is_host)
      : topology_(topology),
        all_nodes_(objects(topology, HWLOC_OBJ_NUMANODE)),
        cpus_(copy_of(hwloc_topology_get_allowed_cpuset(topology))),
        nodes_(copy_of(hwloc_topology_get_allowed_nodeset(topology))) {
    machine_.is_host = is_host;
    std::sort(all_nodes_.begin(), all_nodes_.end(),
              [](auto a, auto b) { return id_of(a) < id_of(b); });
  }

  Machine read() {
    if (machine_.is_host) restrict_to_process();
    find_homes();
    number_sockets();
    read_cpus();
    read_caches();
    read_nodes();
    if (machine_.cpus.empty() || machine_.nodes.empty()) {
      throw InputError("the machine has no usable {}; widen the cpuset or the affinity mask",
                       machine_.cpus.empty() ? "CPU" : "memory node");
    }
    read_distances();
    read_domains();
    char* xml = nullptr;
    int length = 0;
    if (hwloc_topology_export_xmlbuffer(topology_, &xml, &length, 0) == 0) {
      machine_.xml = xml;
      hwloc_free_xmlbuffer(topology_, xml);
    }
    return std::move(machine_);
  }

 private:
  // hwloc honours cgroups, but neither taskset nor numactl --membind.
  void restrict_to_process() {
    const Bitmap mask = empty_bitmap();
    for (const int cpu : granted_cpus()) hwloc_bitmap_set(mask.get(), cpu);
    hwloc_bitmap_and(cpus_.get(), cpus_.get(), mask.get());
    hwloc_membind_policy_t policy{};
    const int flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET;
    if (hwloc_get_membind(topology_, mask.get(), &policy, flags) == 0 &&
        policy == HWLOC_MEMBIND_BIND) {
      hwloc_bitmap_and(nodes_.get(), nodes_.get(), mask.get());
    }
  }

  // hwloc lends a CPU-less node its neighbour's CPUs. The host's kernel says whose they are; in a
  // file they belong to the narrowest node of ordinary memory.
  void find_homes() {
    std::vector<hwloc_obj_t> claimants = all_nodes_;
    const auto rank = [](hwloc_obj_t node) {
      const std::string kind = labelled_kind(node);
      return std::pair(!kind.empty() && kind != "DRAM", hwloc_bitmap_weight(node->cpuset));
    };
    std::stable_sort(claimants.begin(), claimants.end(),
                     [&](auto a, auto b) { return rank(a) < rank(b); });
    for (hwloc_obj_t node : claimants) {
      const Bitmap own = copy_of(node->cpuset);
      const std::string list = fmt::format("/sys/devices/system/node/node{}/cpulist", id_of(node));
      if (const auto listed = machine_.is_host ? read_setting(list) : std::nullopt) {
        hwloc_bitmap_list_sscanf(own.get(), listed->c_str());
      }
      for (int cpu = hwloc_bitmap_first(own.get()); cpu >= 0;
           cpu = hwloc_bitmap_next(own.get(), cpu)) {
        home_.emplace(cpu, id_of(node));
      }
    }
  }

  // In the order of their first CPUs, as lscpu counts them. hwloc's own order follows the
  // distances.
  void number_sockets() {
    std::vector<hwloc_obj_t> packages = objects(topology_, HWLOC_OBJ_PACKAGE);
    // As unsigned, a package without CPUs comes last.
    std::stable_sort(packages.begin(), packages.end(), [](hwloc_obj_t a, hwloc_obj_t b) {
      return static_cast<unsigned>(hwloc_bitmap_first(a->cpuset)) <
             static_cast<unsigned>(hwloc_bitmap_first(b->cpuset));
    });
    for (hwloc_obj_t package : packages) sockets_.emplace(package, sockets_.size());
  }

  void read_cpus() {
    std::map<hwloc_obj_t, int> core_numbers;
    std::map<int, int> siblings;
    for (hwloc_obj_t pu : objects(topology_, HWLOC_OBJ_PU)) {
      hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology_, HWLOC_OBJ_CORE, pu);
      Cpu cpu{.id = id_of(pu)};
      cpu.core =
          core_numbers.emplace(core != nullptr ? core : pu, core_numbers.size()).first->second;
      if (!holds(cpus_.get(), cpu.id)) continue;
      cpu.sibling = siblings[cpu.core]++;
      if (hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology_, HWLOC_OBJ_PACKAGE, pu)) {
        cpu.package = sockets_.at(package);
        const char* model = hwloc_obj_get_info_by_name(package, "CPUModel");
        if (model != nullptr) machine_.model = trim(model);
      }
      if (const int kind = hwloc_cpukinds_get_by_cpuset(topology_, pu->cpuset, 0); kind >= 0) {
        hwloc_cpukinds_get_info(topology_, kind, nullptr, &cpu.speed, nullptr, nullptr, 0);
      }
      machine_.cpu_index[cpu.id] = machine_.cpus.size();
      machine_.cpus.push_back(cpu);
    }
    machine_.all_cores = static_cast<int>(core_numbers.size());
    if (machine_.model.empty()) machine_.model = "unknown processor";
  }

  void read_caches() {
    for (const auto type :
         {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE}) {
      for (hwloc_obj_t object : objects(topology_, type)) {
        const auto& found = object->attr->cache;
        if (found.size == 0) continue;
        Cache cache{static_cast<int>(found.depth), found.size, {}};
        for (Cpu& cpu : machine_.cpus) {
          if (!holds(object->cpuset, cpu.id)) continue;
          cache.cpus.push_back(cpu.id);
          cpu.last_cache = static_cast<int>(machine_.caches.size());
        }
        if (cache.cpus.empty()) continue;
        machine_.line_size = std::max<Bytes>(machine_.line_size, found.linesize);
        machine_.caches.push_back(std::move(cache));
      }
    }
  }

  void read_nodes() {
    const auto size_of = [](hwloc_obj_t node) { return node->attr->numanode.local_memory; };
    const bool sizes_known = std::any_of(all_nodes_.begin(), all_nodes_.end(), size_of);
    for (hwloc_obj_t object : all_nodes_) {
      if (sizes_known && size_of(object) == 0) continue;
      ++machine_.all_nodes;
      if (!holds(nodes_.get(), id_of(object))) continue;
      Node node{id_of(object), size_of(object), labelled_kind(object)};
      const bool has_cpus = std::any_of(home_.begin(), home_.end(),
                                        [&](auto home) { return home.second == node.id; });
      if (node.kind.empty()) node.kind = has_cpus ? "DRAM" : "unknown";
      if (hwloc_obj_t package =
              hwloc_get_ancestor_obj_by_type(topology_, HWLOC_OBJ_PACKAGE, object)) {
        node.package = sockets_.at(package);
      }
      machine_.nodes.push_back(node);
    }
  }

  void read_distances() {
    unsigned count = 1;
    hwloc_distances_s* matrix = nullptr;
    hwloc_distances_get_by_type(topology_, HWLOC_OBJ_NUMANODE, &count, &matrix,
                                HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
    machine_.distances_known = matrix != nullptr || all_nodes_.size() == 1;
    if (matrix == nullptr) return;
    for (unsigned from = 0; from < matrix->nbobjs; ++from) {
      for (unsigned to = 0; to < matrix->nbobjs; ++to) {
        reported_[{id_of(matrix->objs[from]), id_of(matrix->objs[to])}] =
            static_cast<int>(matrix->values[from * matrix->nbobjs + to]);
      }
    }
    hwloc_distances_release(topology_, matrix);
  }

  // Without the firmware's table, the usual values for a node, its package and beyond.
  int distance(const Domain& from, const Node& to) const {
    if (const auto found = reported_.find({from.node, to.id}); found != reported_.end())
      return found->second;
    if (from.node == to.id) return 10;
    const Cpu& cpu = machine_.cpu(from.cpus.front());
    if (holds(hwloc_get_numanode_obj_by_os_index(topology_, to.id)->cpuset, cpu.id)) return 11;
    return cpu.package == to.package ? 12 : 20;
  }

  void read_domains() {
    // CPUs that lie in no node are grouped by package, after the others.
    std::map<std::pair<bool, int>, Domain> found;
    for (const Cpu& cpu : machine_.cpus) {
      const bool homeless = !home_.contains(cpu.id);
      Domain& domain = found[{homeless, homeless ? cpu.package : home_.at(cpu.id)}];
      domain.node = homeless ? -1 : home_.at(cpu.id);
      domain.cpus.push_back(cpu.id);
    }
    for (auto& entry : found) {
      Domain& domain = entry.second;
      for (const Node& node : machine_.nodes) domain.distance[node.id] = distance(domain, node);
      const auto rank = [&](const Node& node) {
        return std::tuple(node.id != domain.node, node.kind == "GPU", domain.distance.at(node.id),
                          node.kind != "DRAM");
      };
      domain.nearest =
          std::min_element(machine_.nodes.begin(), machine_.nodes.end(),
                           [&](const Node& a, const Node& b) { return rank(a) < rank(b); })
              ->id;
      for (const int cpu : domain.cpus) {
        machine_.cpus[machine_.cpu_index.at(cpu)].domain =
            static_cast<int>(machine_.domains.size());
      }
      machine_.domains.push_back(std::move(domain));
    }
  }

  hwloc_topology_t topology_;
  std::vector<hwloc_obj_t> all_nodes_;
  Bitmap cpus_;
  Bitmap nodes_;
  std::map<int, int> home_;
  std::map<hwloc_obj_t, int> sockets_;
  std::map<std::pair<int, int>, int> reported_;
  Machine machine_;
};

}  // namespace

Machine Machine::host() {
  // With these hwloc describes another machine, or this one if the file is unreadable.
  for (const char* variable : {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_FSROOT"}) {
    if (environment(variable) && environment("HWLOC_THISSYSTEM") != "1") {
      throw InputError(
          "{} is set, so hwloc may not describe this machine; unset it, and use --machine FILE.xml "
          "to inspect another",
          variable);
    }
  }
  const Topology topology = new_topology();
  if (hwloc_topology_load(topology.get()) != 0)
    throw Error("hwloc cannot read this machine: {}", errno_text());
  if (hwloc_topology_is_thissystem(topology.get()) == 0) {
    throw InputError("hwloc does not describe this machine; unset the HWLOC_ variables");
  }
  return Reader(topology.get(), true).read();
}

Machine Machine::from_xml(const std::string& path) {
  const std::string xml = read_input(path);
  const Topology topology = new_topology();
  if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), static_cast<int>(xml.size()) + 1) !=
          0 ||
      hwloc_topology_load(topology.get()) != 0) {
    const bool newer = xml.find("<topology version=\"3") != std::string::npos;
    throw InputError("{}: {}", path,
                     newer ? "XML format 3 is newer than this hwloc; export it with 'lstopo "
                             "--export-xml-flags v2 FILE.xml'"
                           : "not a whole hwloc XML file; write one with 'lstopo FILE.xml'");
  }
  return Reader(topology.get(), false).read();
}

Machine Machine::synthetic(const std::string& description) {
  const Topology topology = new_topology();
  if (hwloc_topology_set_synthetic(topology.get(), description.c_str()) != 0 ||
      hwloc_topology_load(topology.get()) != 0) {
    throw InputError("'{}' is not a synthetic topology; see hwloc's manual", description);
  }
  return Reader(topology.get(), false).read();
}

}  // namespace numagauge
