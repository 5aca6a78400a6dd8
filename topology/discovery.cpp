// Builds a Machine from hwloc. The topology is loaded whole and filtered here, because hwloc's own
// restriction drops memory-less nodes, and their distances with them.
#include "topology/discovery.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/files.hpp"
#include "topology/affinity.hpp"
#include "topology/core_kinds.hpp"
#include "topology/hwloc_view.hpp"
#include "topology/machine.hpp"
#include "topology/memory_policy.hpp"

namespace numagauge {
namespace {

using hwloc::id_of;

// Where the firmware gives no distances, these usual values stand in for them.
constexpr int kOwnNodeDistance = 10;
constexpr int kAttachedNodeDistance = 11;  // memory without CPUs, right beside these CPUs
constexpr int kSamePackageDistance = 12;
constexpr int kOtherPackageDistance = 20;

// Old processors of up to four cores had no shared cache. A larger one that shows none has it in
// its interconnect, where the firmware of many Arm servers does not report it.
constexpr int kMostCoresWithoutSharedCache = 4;

// The kind of memory by the firmware's or a driver's label, or "" for a node without one.
std::string labelled_kind(hwloc_obj_t node) {
  std::string subtype = node->subtype == nullptr ? "" : node->subtype;
  const bool on_cxl_device = hwloc_obj_get_info_by_name(node, "CXLDevice") != nullptr;
  if (subtype == "MCDRAM" || subtype == "HBM") return "HBM";
  if (subtype.starts_with("CXL") || on_cxl_device) return "CXL";
  if (subtype == "GPUMemory") return "GPU";
  if (subtype == "NVM" || subtype == "DRAM") return subtype;
  return "";
}

Bytes memory_of(hwloc_obj_t node) { return node->attr->numanode.local_memory; }

// hwloc puts a node's memory-side caches between the node and the object that it is attached to.
Bytes side_cache_of(hwloc_obj_t node) {
  Bytes largest = 0;
  for (hwloc_obj_t above = node->parent; above->type == HWLOC_OBJ_MEMCACHE; above = above->parent) {
    largest = std::max<Bytes>(largest, above->attr->cache.size);
  }
  return largest;
}

void keep_only(std::set<int>& ids, const std::vector<int>& kept) {
  const std::set<int> wanted(kept.begin(), kept.end());
  std::erase_if(ids, [&](int id) { return !wanted.contains(id); });
}

class MachineReader {
 public:
  // Only the host has an affinity mask.
  MachineReader(hwloc_topology_t topology, std::optional<std::vector<int>> mask)
      : topology_(topology),
        mask_(std::move(mask)),
        all_nodes_(hwloc::objects(topology, HWLOC_OBJ_NUMANODE)) {
    machine_.is_host = mask_.has_value();
    std::sort(all_nodes_.begin(), all_nodes_.end(),
              [](hwloc_obj_t a, hwloc_obj_t b) { return id_of(a) < id_of(b); });
  }

  Machine read() {
    find_what_is_granted();
    find_homes();
    number_sockets();
    count_nodes_per_package();
    read_cpus();
    read_caches();
    read_nodes();
    if (machine_.cpus.empty() || machine_.nodes.empty()) {
      throw InputError("the machine has no usable {}; widen the cpuset or the affinity mask",
                       machine_.cpus.empty() ? "CPU" : "memory node");
    }
    assign_core_kinds(machine_, hwloc::cpu_kinds(topology_));
    read_distances();
    read_domains();
    machine_.xml = hwloc::export_xml(topology_);
    return std::move(machine_);
  }

 private:
  void find_what_is_granted() {
    for (hwloc_obj_t cpu : hwloc::objects(topology_, HWLOC_OBJ_PU)) {
      const bool allowed =
          hwloc::contains(hwloc_topology_get_allowed_cpuset(topology_), id_of(cpu));
      if (allowed) granted_cpus_.insert(id_of(cpu));
    }
    for (hwloc_obj_t node : all_nodes_) {
      const bool allowed =
          hwloc::contains(hwloc_topology_get_allowed_nodeset(topology_), id_of(node));
      if (allowed) granted_nodes_.insert(id_of(node));
    }
    if (!machine_.is_host) return;
    // hwloc honours cgroups, but neither taskset nor numactl --membind.
    keep_only(granted_cpus_, *mask_);
    const InheritedPolicy policy = inherited_memory_policy();
    if (policy.binds) keep_only(granted_nodes_, policy.nodes);
  }

  std::vector<int> cpus_claimed_by(hwloc_obj_t node) const {
    if (machine_.is_host) {
      const std::optional<std::string> list =
          read_setting(fmt::format("/sys/devices/system/node/node{}/cpulist", id_of(node)));
      if (list) return hwloc::parse_list(*list);
    }
    return hwloc::members(node->cpuset);
  }

  // hwloc lends a CPU-less node its neighbour's CPUs. The host's kernel says whose they are; in a
  // file they belong to the narrowest node of ordinary memory.
  void find_homes() {
    const auto weakness_of_claim = [](hwloc_obj_t node) {
      const std::string kind = labelled_kind(node);
      const bool special_memory = !kind.empty() && kind != "DRAM";
      return std::pair(special_memory, hwloc_bitmap_weight(node->cpuset));
    };
    std::vector<hwloc_obj_t> claimants = all_nodes_;
    std::stable_sort(claimants.begin(), claimants.end(), [&](hwloc_obj_t a, hwloc_obj_t b) {
      return weakness_of_claim(a) < weakness_of_claim(b);
    });
    for (hwloc_obj_t node : claimants) {
      for (const int cpu : cpus_claimed_by(node)) home_of_cpu_.try_emplace(cpu, id_of(node));
    }
  }

  // Sockets are counted in the order of their first CPUs, as lscpu counts them. hwloc's own order
  // follows the distances.
  void number_sockets() {
    const auto first_cpu = [](hwloc_obj_t package) {
      const int first = hwloc_bitmap_first(package->cpuset);
      return first >= 0 ? first : std::numeric_limits<int>::max();
    };
    std::vector<hwloc_obj_t> packages = hwloc::objects(topology_, HWLOC_OBJ_PACKAGE);
    std::stable_sort(packages.begin(), packages.end(),
                     [&](hwloc_obj_t a, hwloc_obj_t b) { return first_cpu(a) < first_cpu(b); });
    for (int socket = 0; socket < std::ssize(packages); ++socket) {
      socket_numbers_[packages[socket]] = socket;
    }
  }

  // Firmware that splits a socket, as NPS and SNC do, gives every socket the same number of nodes.
  void count_nodes_per_package() {
    machine_.all_packages = static_cast<int>(socket_numbers_.size());
    std::set<int> counts;
    std::set<int> seen_nodes;
    for (const auto& [package, socket] : socket_numbers_) {
      std::set<int> own_nodes;
      for (const int cpu : hwloc::members(package->cpuset)) {
        if (home_of_cpu_.contains(cpu)) own_nodes.insert(home_of_cpu_.at(cpu));
      }
      for (const int node : own_nodes) {
        const bool is_shared = !seen_nodes.insert(node).second;
        if (is_shared) return;
      }
      counts.insert(static_cast<int>(own_nodes.size()));
    }
    if (counts.size() == 1) machine_.nodes_per_package = *counts.begin();
  }

  // Null if the object lies in none of that type.
  hwloc_obj_t enclosing(hwloc_obj_type_t type, hwloc_obj_t object) const {
    return hwloc_get_ancestor_obj_by_type(topology_, type, object);
  }

  void read_cpus() {
    std::map<hwloc_obj_t, int> core_numbers;
    std::map<int, int> granted_of_core;
    for (hwloc_obj_t object : hwloc::objects(topology_, HWLOC_OBJ_PU)) {
      // A CPU that lies in no core counts as one.
      hwloc_obj_t core = enclosing(HWLOC_OBJ_CORE, object);
      if (core == nullptr) core = object;
      core_numbers.try_emplace(core, static_cast<int>(core_numbers.size()));
      if (!granted_cpus_.contains(id_of(object))) continue;

      Cpu cpu{.id = id_of(object), .core = core_numbers.at(core)};
      cpu.sibling = granted_of_core[cpu.core];
      ++granted_of_core[cpu.core];
      hwloc_obj_t package = enclosing(HWLOC_OBJ_PACKAGE, object);
      if (package != nullptr) {
        cpu.package = socket_numbers_.at(package);
        const char* model = hwloc_obj_get_info_by_name(package, "CPUModel");
        if (model != nullptr) machine_.model = trim(model);
        const char* vendor = hwloc_obj_get_info_by_name(package, "CPUVendor");
        if (vendor != nullptr) machine_.vendor = trim(vendor);
      }
      machine_.cpu_index[cpu.id] = machine_.cpus.size();
      machine_.cpus.push_back(cpu);
    }
    machine_.all_cores = static_cast<int>(core_numbers.size());
    if (machine_.model.empty()) machine_.model = "unknown processor";
  }

  int cores_in(hwloc_obj_t object) const {
    return hwloc_get_nbobjs_inside_cpuset_by_type(topology_, object->cpuset, HWLOC_OBJ_CORE);
  }

  // Whether a CPU's outermost reported cache can be the last one before memory.
  bool can_be_last_level(hwloc_obj_t cache) const {
    const unsigned level = cache->attr->cache.depth;
    if (level == 1) return false;
    if (level > 2 || cores_in(cache) > 1) return true;
    hwloc_obj_t package = enclosing(HWLOC_OBJ_PACKAGE, cache);
    return package == nullptr || cores_in(package) <= kMostCoresWithoutSharedCache;
  }

  // The levels are read from the inside out, so each CPU ends up with its outermost cache.
  void read_caches() {
    std::vector<hwloc_obj_t> cache_objects;
    for (const hwloc_obj_type_t level :
         {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE}) {
      for (hwloc_obj_t object : hwloc::objects(topology_, level)) {
        const auto& reported = object->attr->cache;
        if (reported.size == 0) continue;
        Cache cache{static_cast<int>(reported.depth), reported.size, {}};
        for (Cpu& cpu : machine_.cpus) {
          if (!hwloc::contains(object->cpuset, cpu.id)) continue;
          cache.cpus.push_back(cpu.id);
          cpu.last_cache = static_cast<int>(machine_.caches.size());
        }
        if (cache.cpus.empty()) continue;
        machine_.line_size = std::max<Bytes>(machine_.line_size, reported.linesize);
        machine_.caches.push_back(std::move(cache));
        cache_objects.push_back(object);
      }
    }
    for (const Cpu& cpu : machine_.cpus) {
      const bool known = cpu.last_cache >= 0 && can_be_last_level(cache_objects[cpu.last_cache]);
      if (!known) machine_.last_cache_known = false;
    }
  }

  void read_nodes() {
    std::set<int> nodes_with_cpus;
    for (const auto& [cpu, node] : home_of_cpu_) nodes_with_cpus.insert(node);
    // Some machine files give no sizes at all. Otherwise a size of 0 means no memory.
    const bool sizes_known = std::any_of(all_nodes_.begin(), all_nodes_.end(),
                                         [](hwloc_obj_t node) { return memory_of(node) > 0; });
    for (hwloc_obj_t object : all_nodes_) {
      if (sizes_known && memory_of(object) == 0) continue;
      ++machine_.all_nodes;
      if (!granted_nodes_.contains(id_of(object))) continue;

      Node node{id_of(object), memory_of(object), labelled_kind(object)};
      if (node.kind.empty()) node.kind = nodes_with_cpus.contains(node.id) ? "DRAM" : "unknown";
      node.side_cache = side_cache_of(object);
      hwloc_obj_t package = enclosing(HWLOC_OBJ_PACKAGE, object);
      if (package != nullptr) node.package = socket_numbers_.at(package);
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
        const std::pair path(id_of(matrix->objs[from]), id_of(matrix->objs[to]));
        firmware_distances_[path] = static_cast<int>(matrix->values[from * matrix->nbobjs + to]);
      }
    }
    hwloc_distances_release(topology_, matrix);
  }

  int distance(const Domain& from, const Node& to) const {
    const auto reported = firmware_distances_.find({from.node, to.id});
    if (reported != firmware_distances_.end()) return reported->second;
    if (from.node == to.id) return kOwnNodeDistance;
    const Cpu& cpu = machine_.cpu(from.cpus.front());
    hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(topology_, to.id);
    if (hwloc::contains(node->cpuset, cpu.id)) return kAttachedNodeDistance;
    return cpu.package == to.package ? kSamePackageDistance : kOtherPackageDistance;
  }

  // A domain is served by its own node, or else by the closest one that is not a GPU's. Of two that
  // are as close, ordinary memory wins.
  int nearest_node(const Domain& domain) const {
    const auto drawbacks = [&](const Node& node) {
      return std::tuple(node.id != domain.node, node.kind == "GPU", domain.distance.at(node.id),
                        node.kind != "DRAM");
    };
    const auto nearest =
        std::min_element(machine_.nodes.begin(), machine_.nodes.end(),
                         [&](const Node& a, const Node& b) { return drawbacks(a) < drawbacks(b); });
    return nearest->id;
  }

  void add_domain(int node_id, const std::vector<int>& cpus) {
    Domain domain{.node = node_id, .cpus = cpus};
    for (const Node& node : machine_.nodes) domain.distance[node.id] = distance(domain, node);
    domain.nearest = nearest_node(domain);
    for (const int cpu : cpus) {
      machine_.cpus[machine_.cpu_index.at(cpu)].domain = static_cast<int>(machine_.domains.size());
    }
    machine_.domains.push_back(std::move(domain));
  }

  // CPUs that lie in no node are grouped by package, and come after the others.
  void read_domains() {
    std::map<int, std::vector<int>> by_node;
    std::map<int, std::vector<int>> homeless_by_package;
    for (const Cpu& cpu : machine_.cpus) {
      if (home_of_cpu_.contains(cpu.id)) {
        by_node[home_of_cpu_.at(cpu.id)].push_back(cpu.id);
      } else {
        homeless_by_package[cpu.package].push_back(cpu.id);
      }
    }
    for (const auto& [node, cpus] : by_node) add_domain(node, cpus);
    for (const auto& [package, cpus] : homeless_by_package) add_domain(-1, cpus);
  }

  hwloc_topology_t topology_;
  std::optional<std::vector<int>> mask_;
  std::vector<hwloc_obj_t> all_nodes_;  // by id, with or without memory, granted or not
  std::set<int> granted_cpus_;
  std::set<int> granted_nodes_;
  std::map<int, int> home_of_cpu_;
  std::map<hwloc_obj_t, int> socket_numbers_;
  std::map<std::pair<int, int>, int> firmware_distances_;
  Machine machine_;
};

// With these variables hwloc describes another machine, or this one if their file is unreadable.
void refuse_another_machine() {
  if (environment("HWLOC_THISSYSTEM") == "1") return;
  for (const char* variable : {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_FSROOT"}) {
    if (!environment(variable)) continue;
    throw InputError(
        "{} is set, so hwloc may not describe this machine; unset it, and use --machine FILE.xml "
        "to inspect another",
        variable);
  }
}

std::string_view why_unreadable(const std::string& xml) {
  constexpr bool kIsHwlocThree = HWLOC_API_VERSION >= 0x00030000;
  const auto has = [&](const char* tag) { return xml.find(tag) != std::string::npos; };
  if (!kIsHwlocThree && has("<topology version=\"3")) {
    return "XML format 3 is newer than this hwloc; export it with 'lstopo --export-xml-flags v2 "
           "FILE.xml'";
  }
  if (kIsHwlocThree && has("<topology>")) {
    return "hwloc 3 no longer reads XML format 1; convert it with hwloc 2's 'lstopo --input "
           "OLD.xml NEW.xml'";
  }
  return "not a whole hwloc XML file; write one with 'lstopo FILE.xml'";
}

}  // namespace

Machine Machine::host() { return host_with_cpus(granted_cpus()); }

Machine host_with_cpus(const std::vector<int>& cpus) {
  refuse_another_machine();
  const hwloc::Topology topology = hwloc::new_topology();
  const int status = hwloc_topology_load(topology.get());
  if (status != 0) throw Error("hwloc cannot read this machine: {}", errno_text());
  if (hwloc_topology_is_thissystem(topology.get()) == 0) {
    throw InputError("hwloc does not describe this machine; unset the HWLOC_ variables");
  }
  return MachineReader(topology.get(), cpus).read();
}

Machine Machine::from_xml(const std::string& path) {
  const std::string xml = hwloc::read_xml(path);
  const int length_with_null = static_cast<int>(xml.size()) + 1;
  const hwloc::Topology topology = hwloc::new_topology();
  int status = hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), length_with_null);
  if (status == 0) status = hwloc_topology_load(topology.get());
  if (status != 0) throw InputError("{}: {}", path, why_unreadable(xml));
  return MachineReader(topology.get(), std::nullopt).read();
}

Machine Machine::synthetic(const std::string& description) {
  const hwloc::Topology topology = hwloc::new_topology();
  int status = hwloc_topology_set_synthetic(topology.get(), description.c_str());
  if (status == 0) status = hwloc_topology_load(topology.get());
  if (status != 0) {
    throw InputError("'{}' is not a synthetic topology; see hwloc's manual", description);
  }
  return MachineReader(topology.get(), std::nullopt).read();
}

}  // namespace numagauge
