#include "launch/advise/watch.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "base/stop.hpp"

namespace numagauge {

double Watch::Sample::thread_count() const {
  double sum = 0;
  for (const auto& [node, count] : threads) sum += count;
  return sum;
}

void Watch::look_at(const std::string& process, Sample& sample) {
  for (const std::string& line :
       split(read_setting("/proc/" + process + "/numa_maps").value_or(""), '\n')) {
    const std::vector<std::string> fields = split(line, ' ');
    const double page = to_number(split(fields.back(), '=').back()).value_or(0) * 1024;
    for (const std::string& field :
         line.find(" anon=") == std::string::npos ? std::vector<std::string>{} : fields) {
      const auto node =
          field.starts_with('N') ? to_integer(split(field.substr(1), '=').front()) : std::nullopt;
      if (!node) continue;
      const double bytes = page * to_number(split(field, '=').back()).value_or(0);
      sample.bytes[static_cast<int>(*node)] += bytes;
      sample.size += bytes;
    }
  }
  std::error_code gone;
  for (std::filesystem::directory_iterator task("/proc/" + process + "/task", gone), end;
       !gone && task != end; task.increment(gone)) {
    // The last CPU is the 39th field, and the name before it may hold spaces.
    const std::string stat = read_setting(task->path() / "stat").value_or("");
    const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
    const auto cpu =
        static_cast<int>(fields.size() > 37 ? to_integer(fields[37]).value_or(-1) : -1);
    if (machine_.has_cpu(cpu)) {
      ++sample.threads[machine_.domain_of(cpu).nearest];
      cpus_.insert(cpu);
    }
    for (const std::string& child :
         split(read_setting(task->path() / "children").value_or(""), ' ')) {
      if (!child.empty()) look_at(child, sample);
    }
  }
}

int Watch::follow(Process& process) {
  // Reading numa_maps walks the program's page tables, so it gets at most 1% of the time.
  for (double pause = 0.05;;) {
    for (const Stopwatch waited; waited.seconds() < pause; check_stop()) {
      if (const auto status = process.wait_for(std::min(pause, 0.2))) return *status;
    }
    const Stopwatch looking;
    Sample sample;
    look_at(std::to_string(process.id()), sample);
    // A serial end must not replace the picture of the parallel part.
    const bool as_busy =
        sample.size >= 0.9 * fullest_.size && sample.thread_count() >= fullest_.thread_count();
    if (as_busy || sample.size > 1.1 * fullest_.size) fullest_ = sample;
    pause = std::max(std::min(2 * pause, 1.0), 100 * looking.seconds());
  }
}

void Watch::report(Trial& trial) const {
  if (fullest_.size == 0) return;
  const auto on = [](const std::map<int, double>& amounts, int node) {
    return amounts.contains(node) ? amounts.at(node) : 0;
  };
  for (const int node : machine_.node_ids())
    trial.report(metric::kMemoryNode, node, on(fullest_.bytes, node));
  for (const int node : machine_.node_ids())
    trial.report(metric::kThreadsNode, node, on(fullest_.threads, node));
  trial.report(metric::kCpusUsed, static_cast<double>(cpus_.size()));
}

}  // namespace numagauge
