#include "topology/hwloc_view.hpp"

#include <span>

#include "base/error.hpp"
#include "base/files.hpp"

// The API's version stayed at 2.1 in hwloc 2.2.
#if HWLOC_API_VERSION < 0x00020100
#error "numagauge needs hwloc 2.2 or later"
#endif

namespace numagauge::hwloc {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap empty_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

}  // namespace

Topology new_topology() {
  hwloc_topology_t topology = nullptr;
  const int status = hwloc_topology_init(&topology);
  if (status != 0) throw Error("hwloc did not start: {}", errno_text());
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_MEMCACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
  return {topology, hwloc_topology_destroy};
}

int id_of(hwloc_obj_t object) { return static_cast<int>(object->os_index); }

std::vector<int> members(hwloc_const_bitmap_t set) {
  std::vector<int> ids;
  // A set without an end has no last member, and so gives none.
  const int last = hwloc_bitmap_last(set);
  for (int id = hwloc_bitmap_first(set); id >= 0 && id <= last; id = hwloc_bitmap_next(set, id)) {
    ids.push_back(id);
  }
  return ids;
}

bool contains(hwloc_const_bitmap_t set, int id) { return hwloc_bitmap_isset(set, id) != 0; }

std::vector<int> parse_list(const std::string& list) {
  const Bitmap set = empty_bitmap();
  hwloc_bitmap_list_sscanf(set.get(), list.c_str());
  return members(set.get());
}

std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> all;
  hwloc_obj_t object = hwloc_get_next_obj_by_type(topology, type, nullptr);
  while (object != nullptr) {
    all.push_back(object);
    object = hwloc_get_next_obj_by_type(topology, type, object);
  }
  return all;
}

std::vector<CpuKind> cpu_kinds([[maybe_unused]] hwloc_topology_t topology) {
  std::vector<CpuKind> kinds;
#if HWLOC_API_VERSION >= 0x00020400
  for (int index = 0; index < hwloc_cpukinds_get_nr(topology, 0); ++index) {
    CpuKind kind;
    const Bitmap cpus = empty_bitmap();
#if HWLOC_API_VERSION >= 0x00030000
    hwloc_infos_s* infos = nullptr;
    hwloc_cpukinds_get_info(topology, index, cpus.get(), &kind.efficiency, &infos, 0);
    const std::span<const hwloc_info_s> pairs(infos->array, infos->count);
#else
    hwloc_info_s* infos = nullptr;
    unsigned count = 0;
    hwloc_cpukinds_get_info(topology, index, cpus.get(), &kind.efficiency, &count, &infos, 0);
    const std::span<const hwloc_info_s> pairs(infos, count);
#endif
    for (const hwloc_info_s& pair : pairs) kind.info[pair.name] = pair.value;
    kind.cpus = members(cpus.get());
    kinds.push_back(kind);
  }
#endif
  return kinds;
}

std::string read_xml(const std::string& path) {
  constexpr int kDeepest = 100;
  std::string xml = read_input(path);
  std::int64_t depth = 0;
  for (std::string_view rest = xml; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with('<') && !starts_with_any(rest, {"</", "<?", "<!"})) ++depth;
    if (starts_with_any(rest, {"</", "/>"})) --depth;
    if (depth > kDeepest) {
      throw InputError(
          "{}: its XML is nested more than {} levels deep; write it anew with 'lstopo FILE.xml'",
          path, kDeepest);
    }
  }
  return xml;
}

std::string export_xml(hwloc_topology_t topology) {
#if HWLOC_API_VERSION >= 0x00030000
  constexpr unsigned long kFormatTwo = HWLOC_TOPOLOGY_EXPORT_XML_FLAG_V2;
#else
  constexpr unsigned long kFormatTwo = 0;
#endif
  char* buffer = nullptr;
  int length = 0;
  const int status = hwloc_topology_export_xmlbuffer(topology, &buffer, &length, kFormatTwo);
  if (status != 0) return "";
  std::string xml = buffer;
  hwloc_free_xmlbuffer(topology, buffer);
  return xml;
}

}  // namespace numagauge::hwloc
