#include "placement/pages/memory_budget.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "base/cgroup.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

constexpr Bytes kUnlimited = Bytes{1} << 50;

Bytes minus_or_zero(Bytes amount, Bytes taken) { return amount - std::min(amount, taken); }

// The rest is for page tables, the kernel's watermarks and the program itself.
Bytes with_margin(Bytes free) { return minus_or_zero(free, free / 10 + 16 * kMiB); }

struct NodeMemory {
  Bytes size = 0;
  Bytes free = 0;
  Bytes page_cache = 0;
};

std::optional<NodeMemory> read_node_memory(int node) {
  const auto table = read_setting(fmt::format("/sys/devices/system/node/node{}/meminfo", node));
  if (!table) return std::nullopt;
  const auto entry = [&](std::string_view key) {
    return table_value(*table, key).value_or(0) * kKiB;
  };
  return NodeMemory{.size = entry("MemTotal"),
                    .free = entry("MemFree"),
                    .page_cache = entry("Active(file)") + entry("Inactive(file)")};
}

Bytes available_on(const Node& node, const Machine& machine) {
  if (machine.is_host) {
    if (const auto memory = read_node_memory(node.id)) return memory->free + memory->page_cache;
  }
  return node.size == 0 ? kUnlimited : node.size;
}

Bytes available_in(const Cgroup& group) {
  const auto number = [&](const char* file) { return to_integer(group.read(file).value_or("")); };
  const std::string stat = group.read("memory.stat").value_or("");
  const std::string prefix = group.unified ? "" : "total_";
  const Bytes page_cache = table_value(stat, prefix + "inactive_file").value_or(0) +
                           table_value(stat, prefix + "active_file").value_or(0);
  const Bytes charged =
      number(group.unified ? "memory.current" : "memory.usage_in_bytes").value_or(0);
  const Bytes in_use = minus_or_zero(charged, page_cache);

  Bytes available = kUnlimited;
  for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    if (const auto limit = number(file))
      available = std::min(available, minus_or_zero(*limit, in_use));
  }
  return available;
}

Bytes available_addresses() {
  rlimit limit{};
  const bool is_limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  if (!is_limited) return kUnlimited;
  const std::string usage = read_setting("/proc/self/statm").value_or("");
  const Bytes mapped_pages = to_integer(split(usage, ' ').front()).value_or(0);
  return minus_or_zero(limit.rlim_cur, mapped_pages * base_page_size());
}

void tighten(MemoryBudget& budget, Bytes available, std::string_view cause) {
  if (available >= budget.whole) return;
  budget.whole = available;
  budget.limited_by = cause;
}

std::string describe_shortage(Bytes needed, std::string_view place, Bytes available) {
  return fmt::format("it needs {}, but {} has {} to spare", format_size(needed), place,
                     format_size(available));
}

// The kernel turns to another node at a watermark well above zero. This is more than that
// watermark: up to 5% of a small node, and under a gigabyte of a large one.
Bytes watermark_allowance(const NodeMemory& memory) { return std::min(memory.size / 10, kGiB); }

}  // namespace

void add_demand(Demand& demand, const NodeWeights& nodes, Bytes size) {
  const Bytes all_weights = total_weight(nodes);
  for (const auto& [node, weight] : nodes) demand[node] += size * weight / all_weights;
}

MemoryBudget MemoryBudget::overall() {
  MemoryBudget budget{.whole = kUnlimited};
  if (const auto kib = table_value(read_setting("/proc/meminfo").value_or(""), "MemAvailable"))
    budget.whole = *kib * kKiB;
  for (const Cgroup& group : own_cgroups("memory"))
    tighten(budget, available_in(group), "the memory cgroup");
  tighten(budget, available_addresses(), "ulimit -v");
  budget.whole = with_margin(budget.whole);
  return budget;
}

MemoryBudget MemoryBudget::of(const Machine& machine) {
  MemoryBudget budget = machine.is_host ? overall() : MemoryBudget{.whole = kUnlimited};
  for (const Node& node : machine.nodes)
    budget.nodes[node.id] = with_margin(available_on(node, machine));
  tighten(budget, total(budget.nodes), "the machine");
  return budget;
}

std::optional<std::string> MemoryBudget::refusal(const Demand& demand) const {
  if (total(demand) > whole) return describe_shortage(total(demand), limited_by, whole);
  for (const auto& [node, needed] : demand) {
    if (nodes.contains(node) && needed > nodes.at(node))
      return describe_shortage(needed, fmt::format("node {}", node), nodes.at(node));
  }
  return std::nullopt;
}

// Pages that `hold` moves to a node do push its cache out, and once unmapped they leave it free.
void displace_page_cache(const Machine& machine, const Demand& demand, PageKind pages) {
  if (!machine.is_host || sole_node() || placement_refusal()) return;
  for (const auto& [node, needed] : demand) {
    if (node == kNowhere || needed == 0) continue;
    const auto memory = read_node_memory(node);
    if (!memory) continue;
    const Bytes wanted = needed + watermark_allowance(*memory);
    if (memory->free >= wanted) continue;

    const Bytes size = std::min(
        {wanted, with_margin(memory->free + memory->page_cache), MemoryBudget::overall().whole});
    const bool would_displace_any = size + watermark_allowance(*memory) > memory->free;
    if (!would_displace_any || memory->page_cache < kMiB) continue;
    const Buffer placeholder(size, pages);
    const NodeWeights only_this_node{{node, 1}};
    steer(placeholder.bytes(), only_this_node, pages);
    touch(placeholder.bytes());
    hold(placeholder.bytes(), only_this_node);
  }
}

}  // namespace numagauge
