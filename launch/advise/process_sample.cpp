#include "launch/advise/process_sample.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "base/files.hpp"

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

// The kernel writes a space, a tab, a newline and "=" as a backslash and three octal digits.
std::string unescaped_path(std::string text) {
  for (const char letter : {' ', '\t', '\n', '='}) {
    const std::string code = fmt::format("\\{:03o}", static_cast<int>(letter));
    for (std::size_t at = text.find(code); at != std::string::npos; at = text.find(code, at))
      text.replace(at, code.size(), 1, letter);
  }
  return text;
}

// A line of numa_maps: "7f00 default file=/data mapped=12 mapmax=2 N0=4 N2=8 kernelpagesize_kB=4".
struct MappedRange {
  std::string file;
  double most_mappers = 1;
  double private_bytes = 0;
  std::map<int, double> bytes_by_node;

  explicit MappedRange(const std::string& line) {
    const std::vector<std::string> fields = split(line, ' ');
    const double page_size = to_number(split(fields.back(), '=').back()).value_or(0) * kKiB;
    for (const std::string& field : fields) {
      const std::size_t sign = field.find('=');
      if (sign == std::string::npos) continue;
      const std::string key = field.substr(0, sign);
      const double number = to_number(field.substr(sign + 1)).value_or(0);
      const auto node = key.starts_with('N') ? to_integer(key.substr(1)) : std::nullopt;
      if (key == "file") file = unescaped_path(field.substr(sign + 1));
      if (key == "mapmax") most_mappers = number;
      if (key == "anon") private_bytes = number * page_size;
      if (node) bytes_by_node[static_cast<int>(*node)] = number * page_size;
    }
  }
};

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
  std::vector<MappedRange> ranges;
  std::map<std::string, std::set<std::size_t>> mappers;
  for (std::size_t process = 0; process < numa_maps.size(); ++process) {
    for (const std::string& line : split(numa_maps[process], '\n')) {
      ranges.emplace_back(line);
      mappers[ranges.back().file].insert(process);
    }
  }
  MemorySample sample;
  for (const MappedRange& range : ranges) {
    const auto ours = static_cast<double>(mappers.at(range.file).size());
    const double sharers = std::min(range.most_mappers, ours);
    sample.private_bytes += range.private_bytes / sharers;
    for (const auto& [node, bytes] : range.bytes_by_node) {
      sample.bytes_by_node[node] += bytes / sharers;
      if (!range.file.empty()) sample.bytes_by_file[range.file] += bytes / sharers;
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
