// What this folder's sources share of hwloc: owners for its handles, and the few calls that differ
// between its versions 2.2 and 3. No other folder includes this.
#pragma once

#include <hwloc.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace numagauge::hwloc {

// Owns a topology. Its objects live as long as it does.
using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// A topology that is yet to be loaded. It will keep memory-side caches, and the CPUs and nodes that
// a cgroup forbids. Throws Error if hwloc cannot start.
Topology new_topology();

// The operating system's id of a CPU or node.
int id_of(hwloc_obj_t object);
// The ids in a set of CPUs or nodes, in ascending order.
std::vector<int> members(hwloc_const_bitmap_t set);
bool contains(hwloc_const_bitmap_t set, int id);
// Reads a list of ids as the kernel writes it, such as "0-3,8".
std::vector<int> parse_list(const std::string& list);

// All objects of a type, in hwloc's order.
std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type);

// CPUs that hwloc finds alike in every respect.
struct CpuKind {
  std::vector<int> cpus;
  int efficiency = 0;                       // a rank, in which higher is faster; -1 if unknown
  std::map<std::string, std::string> info;  // such as CoreType and FrequencyMaxMHz
};
// hwloc knows no kinds before version 2.4.
std::vector<CpuKind> cpu_kinds(hwloc_topology_t topology);

// The text of an XML file, for hwloc to parse. Throws InputError if its elements are nested more
// than 100 levels deep, since hwloc reads them by recursion. Real machines have under twenty.
std::string read_xml(const std::string& path);
// The topology in XML format 2, which every supported hwloc reads. Empty if the export fails.
std::string export_xml(hwloc_topology_t topology);

}  // namespace numagauge::hwloc
