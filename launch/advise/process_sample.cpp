#include "launch/advise/process_sample.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "base/files.hpp"
#include "base/numa_maps.hpp"

namespace numagauge {
namespace {

std::string proc_file(int process, std::string_view name) {
  return read_setting(fmt::format("/proc/{}/{}", process, name)).value_or("");
}

std::optional<ThreadSample> read_thread(const std::filesystem::path& task) {
  // The thread's name may hold spaces, so the fields are counted from the bracket that ends it.
  constexpr std::size_t kStateField = 0;
  constexpr std::size_t kUserTimeField = 11;
  constexpr std::size_t kSystemTimeField = 12;
  constexpr std::size_t kCpuField = 36;
  const std::string stat = read_setting(task / "stat").value_or("");
  const std::vector<std::string> fields = split(trim(stat.substr(stat.rfind(')') + 1)), ' ');
  if (fields.size() <= kCpuField) return std::nullopt;
  const auto number = [&](std::size_t field) { return to_number(fields[field]).value_or(0); };
  const double ticks = number(kUserTimeField) + number(kSystemTimeField);
  return ThreadSample{static_cast<int>(number(kCpuField)), fields[kStateField] == "R",
                      ticks / static_cast<double>(sysconf(_SC_CLK_TCK))};
}

}  // namespace

FamilySample sample_family(const std::vector<int>& ancestors) {
  FamilySample family{.processes = ancestors};
  for (std::size_t next = 0; next < family.processes.size(); ++next) {
    std::error_code gone;
    std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", family.processes[next]),
                                             gone);
    for (; !gone && task != std::filesystem::directory_iterator(); task.increment(gone)) {
      const auto id = to_integer(task->path().filename().string());
      const auto thread = read_thread(task->path());
      if (id && thread) family.threads[static_cast<int>(*id)] = *thread;
      for (const std::string& word :
           split(read_setting(task->path() / "children").value_or(""), ' ')) {
        if (const auto child = to_integer(word))
          family.processes.push_back(static_cast<int>(*child));
      }
    }
  }
  return family;
}

// The kernel says how many processes map a range's most shared page, but not which. So a range is
// divided by that number, or by the number of our processes that map its file if that is smaller.
MemorySample MemorySample::parse(const std::vector<std::string>& numa_maps) {
  std::vector<NumaMapsLine> ranges;
  std::map<std::string, std::set<std::size_t>> mappers;
  for (std::size_t process = 0; process < numa_maps.size(); ++process) {
    for (NumaMapsLine& range : parse_numa_maps(numa_maps[process])) {
      mappers[range.file].insert(process);
      ranges.push_back(std::move(range));
    }
  }
  MemorySample sample;
  for (const NumaMapsLine& range : ranges) {
    const std::uint64_t ours = mappers.at(range.file).size();
    const auto sharers = static_cast<double>(std::min(range.most_mappers, ours));
    sample.private_bytes += static_cast<double>(range.anonymous) / sharers;
    for (const auto& [node, bytes] : range.bytes) {
      const double share = static_cast<double>(bytes) / sharers;
      sample.bytes_by_node[node] += share;
      if (!range.file.empty()) sample.bytes_by_file[range.file] += share;
    }
  }
  return sample;
}

double MemorySample::total() const {
  double sum = 0;
  for (const auto& [node, bytes] : bytes_by_node) sum += bytes;
  return sum;
}

MemorySample sample_memory(const std::vector<int>& processes) {
  std::vector<std::string> texts;
  for (const int process : processes) texts.push_back(proc_file(process, "numa_maps"));
  return MemorySample::parse(texts);
}

double huge_page_share(const std::vector<int>& processes) {
  double huge = 0;
  double anonymous = 0;
  for (const int process : processes) {
    const std::string sums = proc_file(process, "smaps_rollup");
    huge += static_cast<double>(table_value(sums, "AnonHugePages").value_or(0));
    anonymous += static_cast<double>(table_value(sums, "Anonymous").value_or(0));
  }
  return anonymous > 0 ? huge / anonymous : 0;
}

}  // namespace numagauge
