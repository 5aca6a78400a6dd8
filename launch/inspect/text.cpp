#include "launch/inspect/text.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <tuple>

#include "base/table.hpp"

namespace numagauge::inspection {
namespace {

// With more threads than this, those that are alike share a row.
constexpr std::size_t kMostSingleThreads = 16;
constexpr std::size_t kMostThreadRows = 64;
// Smaller areas are not listed, nor nodes that hold less than this part of one.
constexpr Bytes kLeastListedArea = kMiB;
constexpr double kLeastListedShare = 0.005;

// Names of threads and files may hold anything, also a terminal's commands.
std::string without_controls(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return std::iscntrl(letter); }, '?');
  return text;
}

using ThreadGroup = std::vector<const ThreadState*>;

// Threads are alike if they are equally busy, have masks of one size, and are on the same node.
std::vector<ThreadGroup> group_threads(const ProcessState& process, const Host& host) {
  const bool lists_each = process.threads.size() <= kMostSingleThreads;
  std::map<std::tuple<bool, int, std::size_t, int>, ThreadGroup> alike;
  for (const ThreadState& thread : process.threads) {
    const int own_row = lists_each ? thread.id : 0;
    alike[{!thread.is_busy, own_row, thread.cpus.size(), host.node_of(thread.cpu)}].push_back(
        &thread);
  }
  std::vector<ThreadGroup> groups;
  for (const auto& [key, group] : alike) groups.push_back(group);
  return groups;
}

Table::Row thread_row(const ThreadGroup& group, const Host& host) {
  const ThreadState& first = *group.front();
  std::set<int> cpus;
  std::set<std::string> names;
  double shares = 0;
  for (const ThreadState* thread : group) {
    cpus.insert(thread->cpus.begin(), thread->cpus.end());
    names.insert(thread->name);
    shares += thread->cpu_share;
  }
  std::string mask = format_ids({cpus.begin(), cpus.end()});
  if (cpus.size() > first.cpus.size()) mask = fmt::format("{} each of {}", first.cpus.size(), mask);
  return {group.size() == 1 ? std::to_string(first.id) : count_of(group.size(), "thread"),
          without_controls(first.name) + (names.size() > 1 ? ", ..." : ""), mask,
          std::to_string(host.node_of(first.cpu)),
          fmt::format("{:.0f}%", 100 * shares / static_cast<double>(group.size()))};
}

std::string threads_text(const ProcessState& process, const Host& host) {
  Table table{.header = {"thread", "name", "may run on", "node", "running"}, .labels = 3};
  std::size_t left_out = 0;
  for (const ThreadGroup& group : group_threads(process, host)) {
    if (table.rows.size() < kMostThreadRows) {
      table.rows.push_back(thread_row(group, host));
    } else {
      left_out += group.size();
    }
  }
  if (left_out == 0) return table.text();
  return table.text() + fmt::format("  and {} more, which --json lists\n", left_out);
}

std::string nodes_text(const ProcessState& process, const Host& host) {
  Table table{.header = {"node"}};
  std::vector<BytesByNode> columns;
  for (const std::string& kind : kMemoryKindNames.names) {
    table.header.push_back(kind);
    columns.push_back(process.memory_of_kind(kMemoryKindNames.parse(kind)));
  }
  table.header.emplace_back("available on the node");
  for (const auto& [node, memory] : host.memory) {
    Table::Row& row = table.rows.emplace_back(Table::Row{std::to_string(node)});
    for (BytesByNode& column : columns)
      row.push_back(column[node] == 0 ? "-" : format_size(column[node]));
    row.push_back(fmt::format("{} of {}", format_size(memory.available), format_size(memory.size)));
  }
  return table.text();
}

// "0: 75%, 1: 25%", or "0-7: 12% each"
std::string shares_text(const BytesByNode& bytes) {
  const auto total = static_cast<double>(total_of(bytes));
  std::map<int, std::vector<int>, std::greater<>> nodes_by_percent;
  for (const auto& [node, on_node] : bytes) {
    const double share = static_cast<double>(on_node) / total;
    if (share >= kLeastListedShare)
      nodes_by_percent[static_cast<int>(std::lround(100 * share))].push_back(node);
  }
  std::vector<std::string> pieces;
  for (const auto& [percent, nodes] : nodes_by_percent) {
    pieces.push_back(
        fmt::format("{}: {}%{}", format_ids(nodes), percent, nodes.size() > 1 ? " each" : ""));
  }
  return join(pieces, "; ");
}

std::string areas_text(const ProcessState& process) {
  Table table{.header = {"largest mappings", "kind", "policy", "nodes", "resident"}, .labels = 4};
  for (const Area& area : process.areas) {
    const Bytes size = total_of(area.bytes);
    if (table.rows.size() == kListedAreas || size < kLeastListedArea) break;
    table.rows.push_back(
        {area.name.empty() ? fmt::format("at {:#x}", area.address) : without_controls(area.name),
         kMemoryKindNames(area.kind), area.policy, shares_text(area.bytes), format_size(size)});
  }
  return table.rows.empty() ? "" : "\n" + table.text();
}

std::string devices_text(const ProcessState& process) {
  if (process.devices.empty()) return "";
  Table table{.header = {"open device", "kind", "node"}, .labels = 2};
  for (const OpenDevice& device : process.devices)
    table.rows.push_back(
        {device.name, device.kind, device.node ? std::to_string(*device.node) : "-"});
  return "\n" + table.text();
}

std::string findings_text(const ProcessState& process, const Snapshot& snapshot) {
  const std::vector<Finding> findings = findings_of(process, snapshot);
  std::string text;
  for (const Finding& finding : findings) {
    text += wrap(finding.kind + ": " + without_controls(finding.text), "  ") + "\n  " +
            wrap(without_controls(finding.remedy), "  ") + "\n";
  }
  if (findings.empty()) text += "No findings.\n";
  if (process.busy_threads().empty())
    text += "No thread was busy, so its placement was not judged; inspect it again under load.\n";
  if (process.areas.empty())
    text += "This kernel has no NUMA, and does not tell where memory lies.\n";
  return text;
}

}  // namespace

std::string process_text(const ProcessState& process, const Snapshot& snapshot) {
  return fmt::format("Process {}, {}: {}, {} busy during {}\n\n{}\n{}{}{}\n{}", process.id,
                     without_controls(process.name), count_of(process.threads.size(), "thread"),
                     process.busy_threads().size(), format_seconds(snapshot.seconds),
                     threads_text(process, snapshot.host), nodes_text(process, snapshot.host),
                     areas_text(process), devices_text(process), findings_text(process, snapshot));
}

}  // namespace numagauge::inspection
