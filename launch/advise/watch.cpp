#include "launch/advise/watch.hpp"

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/stop.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {
namespace {

// The pause between two samples doubles from the first to the longest.
constexpr double kFirstPauseSeconds = 0.05;
constexpr double kLongestPauseSeconds = 1;
// Reading numa_maps walks the program's page tables, which slows the program down.
constexpr double kLargestShareOfTime = 0.01;
constexpr double kStopCheckSeconds = 0.2;
// Sizes that differ by less than this count as the same phase of the program.
constexpr double kSameSize = 0.1;

double total_of(const std::map<int, double>& by_node) {
  double total = 0;
  for (const auto& [node, amount] : by_node) total += amount;
  return total;
}

double amount_on(const std::map<int, double>& by_node, int node) {
  return by_node.contains(node) ? by_node.at(node) : 0;
}

std::vector<std::string> pieces_of_file(const std::string& path, char separator) {
  return split(read_setting(path).value_or(""), separator);
}

double value_of_field(const std::string& field) {
  return to_number(split(field, '=').back()).value_or(0);
}

// A line of numa_maps: "7f00 default anon=12 dirty=12 N0=4 N2=8 kernelpagesize_kB=4".
void add_anonymous_bytes(const std::string& line, std::map<int, double>& by_node) {
  if (line.find(" anon=") == std::string::npos) return;
  const std::vector<std::string> fields = split(line, ' ');
  const double page_size = value_of_field(fields.back()) * kKiB;
  for (const std::string& field : fields) {
    if (!field.starts_with('N')) continue;
    const auto node = to_integer(split(field.substr(1), '=').front());
    if (node) by_node[static_cast<int>(*node)] += page_size * value_of_field(field);
  }
}

// The CPU on which a thread last ran, or -1 if the thread has gone.
int last_cpu_of(const std::filesystem::path& task) {
  // The thread's name may hold spaces, so the fields are counted from the bracket that ends it.
  constexpr std::size_t kCpuField = 37;
  const std::string stat = read_setting(task / "stat").value_or("");
  const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= kCpuField) return -1;
  return static_cast<int>(to_integer(fields[kCpuField]).value_or(-1));
}

std::optional<int> wait_unless_stopped(Process& process, double seconds) {
  const Stopwatch waited;
  while (waited.seconds() < seconds) {
    const auto status = process.wait_for(std::min(seconds, kStopCheckSeconds));
    if (status) return status;
    check_stop();
  }
  return std::nullopt;
}

}  // namespace

void Watch::add_process(const std::string& id, Sample& sample) {
  const std::string folder = "/proc/" + id;
  for (const std::string& line : pieces_of_file(folder + "/numa_maps", '\n'))
    add_anonymous_bytes(line, sample.bytes_by_node);

  std::error_code gone;
  std::filesystem::directory_iterator task(folder + "/task", gone);
  for (; !gone && task != std::filesystem::directory_iterator(); task.increment(gone)) {
    const int cpu = last_cpu_of(task->path());
    if (machine_.has_cpu(cpu)) {
      ++sample.threads_by_node[machine_.domain_of(cpu).nearest];
      cpus_.insert(cpu);
    }
    for (const std::string& child : pieces_of_file(task->path() / "children", ' ')) {
      if (!child.empty()) add_process(child, sample);
    }
  }
}

// A serial end must not replace the picture of the parallel part.
void Watch::keep_if_fullest(const Sample& sample) {
  const double size = total_of(sample.bytes_by_node);
  const double fullest_size = total_of(fullest_.bytes_by_node);
  const bool is_larger = size > (1 + kSameSize) * fullest_size;
  const bool is_as_large = size >= (1 - kSameSize) * fullest_size;
  const bool is_as_busy = total_of(sample.threads_by_node) >= total_of(fullest_.threads_by_node);
  if (is_larger || (is_as_large && is_as_busy)) fullest_ = sample;
}

int Watch::follow(Process& process) {
  double pause = kFirstPauseSeconds;
  while (true) {
    const auto status = wait_unless_stopped(process, pause);
    if (status) return *status;
    const Stopwatch sampling;
    Sample sample;
    add_process(std::to_string(process.id()), sample);
    keep_if_fullest(sample);
    pause = std::min(2 * pause, kLongestPauseSeconds);
    pause = std::max(pause, sampling.seconds() / kLargestShareOfTime);
  }
}

void Watch::report(Trial& trial) const {
  if (total_of(fullest_.bytes_by_node) == 0) return;
  for (const int node : machine_.node_ids())
    trial.report(metric::kMemoryNode, node, amount_on(fullest_.bytes_by_node, node));
  for (const int node : machine_.node_ids())
    trial.report(metric::kThreadsNode, node, amount_on(fullest_.threads_by_node, node));
  trial.report(metric::kCpusUsed, static_cast<double>(cpus_.size()));
}

}  // namespace numagauge
